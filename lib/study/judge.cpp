#include "study/judge.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "study/true_values.hpp"

namespace bellwether {
namespace {

/// Errors closer than this, relative to the values, differ by no more than two solves can.
constexpr double same_error = 1e-5;
constexpr double standard_errors = 2;
/// One episode that is far worse swells the noise as much as the mean, so this ratio is enough.
constexpr double plainly_worse = 1.25;

}  // namespace

bool clearly_worse(const Score& score, const Score& best) {
  if (!(score.error > best.error + best.slack)) return false;
  if (score.shares.empty() || score.error > plainly_worse * best.error) return true;
  const auto count = static_cast<double>(score.shares.size());
  double total = 0;
  double squares = 0;
  for (std::size_t i = 0; i < score.shares.size(); ++i) {
    const double excess = score.shares[i] - best.shares[i];
    total += excess;
    squares += excess * excess;
  }
  const double variance = std::max(squares - total * total / count, 0.0) * count / (count - 1);
  return total > standard_errors * std::sqrt(variance);
}

Judge::Judge(const Problem& problem, const StudyOptions& options, double gamma)
    : problem_(problem),
      gamma_(gamma),
      truth_(options.truth.empty() ? true_values(problem, gamma) : options.truth) {
  if (!truth_.empty()) {
    ground_ = Ground::true_values;
  } else if (problem.log() == nullptr) {
    objection_ = "the model's true values could not be found";
  } else if (options.holdout == 0) {
    objection_ = "there are no true values, and no episodes were held out";
  } else if (const std::string why = holdout_.emplace(problem, options.holdout).objection(gamma);
             !why.empty()) {
    objection_ = "there are no true values, and " + why;
    holdout_.reset();
  } else {
    ground_ = Ground::held_out_returns;
  }
}

std::optional<std::string> Judge::finding() const {
  if (!holdout_) return std::nullopt;
  return fmt::format(
      "The held-out errors come from {} of the {} episodes, and weights fitted to the others.",
      holdout_->held_episodes(), holdout_->episodes());
}

Score Judge::score(const Vector& values) const {
  const double slack = same_error * weighted_distance(problem_, values, {});
  if (!holdout_) return {weighted_distance(problem_, values, truth_), slack};
  std::vector<double> shares = holdout_->squared_errors(values, gamma_);
  return {std::sqrt(std::accumulate(shares.begin(), shares.end(), 0.0)), slack, std::move(shares)};
}

}  // namespace bellwether
