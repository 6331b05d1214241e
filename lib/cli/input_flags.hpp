#pragma once

#include <CLI/CLI.hpp>

#include "bellwether/io.hpp"

namespace bellwether::cli {

/// The flags that settle what a file leaves ambiguous.
void add_input_flags(CLI::App& app, ReadOptions& options);

}  // namespace bellwether::cli
