#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bellwether/study.hpp"

namespace bellwether {

/// A feature map, and what a report calls it.
struct Candidate {
  std::string name;
  Features features;
};

/// The features that `spec` names. Unless it has bounds, they take the bounds and periodic axes of
/// the problem's own features.
[[nodiscard]] BELLWETHER_API Candidate make_candidate(const Problem& problem,
                                                      const FeatureSpec& spec);

/// A candidate at its best beta.
struct Standing {
  Candidate candidate;
  std::optional<double> beta{};  ///< It is empty, as `error` is, if no beta was solved.
  std::optional<double> error{};
  bool as_good = false;   ///< Whether the ground cannot tell it from the best.
  std::string failure{};  ///< Why no beta was solved.
};

struct Comparison {
  std::vector<Standing> standings{};  ///< In the order of the candidates.
  std::size_t best = 0;               ///< The place of the one with the least error.
  Ground ground = Ground::true_values;
  std::vector<std::string> findings{};  ///< Sentences for a person.
};

/// Which features and beta give the best values on the problem's data, at one gamma. All are judged
/// by the same true values or held-out episodes, as in `study`. Throws Error if there are neither,
/// or if no candidate can be solved. It computes no verdicts: `study` the best for those.
[[nodiscard]] BELLWETHER_API Comparison compare(const Problem& problem,
                                                const std::vector<Candidate>& candidates,
                                                const StudyOptions& options);

}  // namespace bellwether
