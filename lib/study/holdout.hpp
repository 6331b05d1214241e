#pragma once

#include <string>
#include <vector>

#include "bellwether/problem.hpp"
#include "problem/log.hpp"

namespace bellwether {

/// A log's episodes, split into those that weights are fitted to and those that judge them.
class Holdout {
 public:
  /// Holds out every (1 / share)-th episode.
  Holdout(Problem problem, double share);

  /// Why the returns are no ground at this gamma, or nothing if they are one.
  [[nodiscard]] std::string objection(double gamma) const;

  /// The other episodes, with the same features.
  [[nodiscard]] Problem training() const { return problem_.subset(kept_); }

  /// Each held-out episode's share of the mean squared difference between return and value. An
  /// episode that was cut short is completed by the value of its last start state. The values are
  /// those of the listed states.
  [[nodiscard]] std::vector<double> squared_errors(const Vector& values, double gamma) const;

  [[nodiscard]] Count held_episodes() const { return std::ssize(held_); }
  [[nodiscard]] Count episodes() const { return episodes_; }

 private:
  using Episode = std::span<const Index>;  ///< A run of `order_`.

  [[nodiscard]] bool terminates(Episode episode) const;

  Problem problem_;
  Order order_;
  Count episodes_ = 0;
  std::vector<Episode> held_;
  Buffer<Index> kept_;  ///< The transitions of the other episodes.
  Numbering ids_;
};

}  // namespace bellwether
