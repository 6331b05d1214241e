#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bellwether/study.hpp"
#include "study/holdout.hpp"

namespace bellwether {

/// How far some values are from what a Judge holds them to.
struct Score {
  double error = 0;
  double slack = 0;  ///< Two solves of one system can differ by this much.
  /// Each held-out episode's share of the squared error. It is empty for true values.
  std::vector<double> shares{};
};

/// Whether `score` exceeds `best` by more than rounding and the episodes' noise explain.
[[nodiscard]] bool clearly_worse(const Score& score, const Score& best);

/// Scores values at one gamma: by the true values, or else by the returns of held-out episodes.
class Judge {
 public:
  Judge(const Problem& problem, const StudyOptions& options, double gamma);

  /// It is empty if there is nothing to judge by.
  [[nodiscard]] std::optional<Ground> ground() const { return ground_; }
  /// Why there is no ground, as a clause.
  [[nodiscard]] const std::string& objection() const { return objection_; }
  /// The data that weights must be fitted to if they are to be scored.
  [[nodiscard]] Problem training() const { return holdout_ ? holdout_->training() : problem_; }
  /// A sentence on which episodes were held out, if any were.
  [[nodiscard]] std::optional<std::string> finding() const;

  /// There is a value for each state that the problem lists.
  [[nodiscard]] Score score(const Vector& values) const;

 private:
  Problem problem_;
  double gamma_;
  Vector truth_;
  std::optional<Holdout> holdout_;
  std::optional<Ground> ground_;
  std::string objection_;
};

}  // namespace bellwether
