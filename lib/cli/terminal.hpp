#pragma once

#include <chrono>

#include "bellwether/core.hpp"

namespace bellwether::cli {

/// From now on Ctrl-C or SIGTERM asks the work to stop. Another, a second or more later, ends the
/// process.
void catch_interrupts();
[[nodiscard]] bool interrupted();

/// One line of progress on standard error, if that is a terminal. Quick work shows none.
class ProgressLine {
 public:
  explicit ProgressLine(bool wanted);
  /// Erases the line.
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;
  bool visible_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_ = start_;
};

}  // namespace bellwether::cli
