#pragma once

// The files that a command is asked to write.

#include "bellwether/io.hpp"
#include "cli/command.hpp"

namespace bellwether::cli {

/// A file that a flag asks for. The path is empty if the flag was not given.
struct Destination {
  std::string flag{};
  std::string path{};
  Output kind = Output::text;
  std::string renews{};  ///< A further input, which this file alone may replace.
};

/// Refuses, before any work is done, a file that cannot be written, that is named twice, or that
/// would replace one of the `inputs`.
void check_destinations(const std::vector<Destination>& destinations,
                        const std::vector<std::string>& inputs);

void save_report(const std::string& path, const std::string& html, Outcome& outcome);

}  // namespace bellwether::cli
