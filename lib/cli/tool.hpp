#pragma once

#include <string>

#include "cli/engine.hpp"

namespace bellwether::cli {

/// Parses the command line, runs one of the commands, prints its outcome and returns the exit code.
int run_tool(const std::string& name, Engine& engine, int argc, char** argv);

}  // namespace bellwether::cli
