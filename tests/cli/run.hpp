#pragma once

// Runs the built tool as a user would, in a folder of its own.

#include <sys/types.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace bellwether::testing {

struct Finished {
  int exit = -1;  ///< -1 if a signal ended it.
  std::string out{}, err{};

  [[nodiscard]] bool says(const std::string& text) const {
    return out.find(text) != std::string::npos;
  }
  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// A fixture. Arguments are words for the shell, and file names are relative to the folder.
class Tool {
 public:
  Tool();
  ~Tool();
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;

  [[nodiscard]] Finished run(const std::string& arguments) const;
  /// Runs with --json, and requires this exit code.
  nlohmann::json json(const std::string& arguments, int exit = 0) const;
  /// Requires exit code 2, nothing on standard output, and `cause` in the message.
  void refuses(const std::string& arguments, const std::string& cause) const;
  /// Runs with standard error on a terminal, and sends Ctrl-C once the terminal shows progress.
  [[nodiscard]] Finished interrupt(const std::string& arguments) const;
  /// Sends SIGTERM once the run has made `file`.
  [[nodiscard]] Finished terminate_after(const std::string& file,
                                         const std::string& arguments) const;
  /// Runs any command in the folder.
  [[nodiscard]] Finished shell(const std::string& command) const;

  void write(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  /// The numbers in the last column of a CSV file.
  [[nodiscard]] std::vector<double> last_column(const std::string& name) const;

  const std::filesystem::path folder;

 private:
  [[nodiscard]] pid_t start(const std::string& command) const;
  [[nodiscard]] Finished finish(pid_t process) const;
};

/// A log of three states. `loop_values` are its values at gamma 0.5.
inline const std::string loop_log =
    "state,reward,next_state,terminated\n10,1,20,False\n20,2,30,False\n30,4,10,False\n30,0,10,"
    "True\n";
inline const std::vector<double> loop_values = {8.0 / 3, 10.0 / 3, 8.0 / 3};

}  // namespace bellwether::testing
