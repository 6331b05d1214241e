// Times the reading of one file: bench_reading log|matrix FILE. Prints a JSON object with the
// seconds, and a count and a sum by which bench/peers/reading.py checks what was read.

#include <fmt/core.h>

#include <chrono>
#include <numeric>

#include "bellwether/io.hpp"

int main(int argc, char** argv) try {
  namespace bw = bellwether;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() != 2 || (arguments[0] != "log" && arguments[0] != "matrix")) {
    throw bw::Error("usage: bench_reading log|matrix FILE");
  }
  const auto start = std::chrono::steady_clock::now();
  const auto report = [&](const double* values, bw::Count count) {
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    fmt::print("{{\"seconds\": {}, \"count\": {}, \"sum\": {}}}\n", took.count(), count,
               std::accumulate(values, values + count, 0.0));
  };
  if (arguments[0] == "log") {
    const bw::Log log = bw::read_transitions(arguments[1]);
    report(log.next_states.data(), log.next_states.size());
  } else {
    const bw::Matrix matrix = bw::read_matrix(arguments[1]);
    report(matrix.view().values, matrix.entries());
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
