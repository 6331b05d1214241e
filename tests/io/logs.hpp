#pragma once

#include "io/files.hpp"

namespace bellwether::testing {

inline Log log_of(std::string_view text, const ReadOptions& options = {}) {
  return read_transitions(file_with("log.csv", text), options);
}

inline void check_log_refusal(std::string_view text, const Names& parts,
                              const ReadOptions& options = {}) {
  check_refusal([&] { log_of(text, options); }, parts);
}

inline void check_log(const Log& log, const Numbers& states, const Numbers& rewards,
                      const Numbers& next_states, const Numbers& terminated) {
  check_numbers(numbers(log.states), states);
  check_numbers(numbers(log.rewards), rewards);
  check_numbers(numbers(log.next_states), next_states);
  check_numbers(numbers(log.terminated), terminated);
}

}  // namespace bellwether::testing
