#pragma once

#include <string_view>

#include "base/serial_blas.hpp"
#include "bellwether/core.hpp"

namespace bellwether {

/// Puts an Execution in force on this thread until the end of the scope. Every public entry point
/// opens one. What an inner Job leaves at its default, it takes from the one around it.
class Job {
 public:
  explicit Job(const Execution& execution);
  ~Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

 private:
  SerialBlas blas_;
  int outer_threads_;
  const Execution* outer_;
};

/// Reports progress to this thread's Job, and throws Cancelled if its callback says to stop. It
/// does nothing on a worker thread.
void checkpoint(std::string_view stage, Count done = 0, Count total = 0);

}  // namespace bellwether
