#pragma once

// Timings as lines of JSON, which run.py gathers.

#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <string_view>
#include <vector>

namespace bellwether::bench {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Times `runs` runs. Work that is too short to time is repeated within each, and work that takes
/// many seconds is run once. `agree` turns one process's time into the one that all of them use.
template <class Work, class Agree = std::identity>
std::vector<double> time_runs(int runs, const Work& work, const Agree& agree = {}) {
  constexpr double too_short = 0.02;
  constexpr double too_long = 10;
  std::vector<double> times = {agree(seconds_of(work))};
  if (times[0] > too_long) return times;
  const int repeats = static_cast<int>(too_short / times[0]) + 1;
  if (repeats > 1) times.clear();
  while (std::ssize(times) < runs) {
    times.push_back(seconds_of([&] {
                      for (int k = 0; k < repeats; ++k) work();
                    }) /
                    repeats);
  }
  return times;
}

/// `details` is more members of the object, without a leading comma.
inline void report(std::string_view job, std::string_view tool, const std::vector<double>& seconds,
                   std::string_view details) {
  fmt::print("{{\"job\": \"{}\", \"tool\": \"{}\", \"seconds\": [{}], {}}}\n", job, tool,
             fmt::join(seconds, ", "), details);
  std::fflush(stdout);
}

/// JSON has no NaN or infinity.
inline double finite(double x) { return x >= -1e300 && x <= 1e300 ? x : 1e300; }

}  // namespace bellwether::bench
