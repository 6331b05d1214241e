#pragma once

#include <memory>
#include <string>
#include <variant>

#include "bellwether/features.hpp"
#include "bellwether/log.hpp"
#include "bellwether/model.hpp"

namespace bellwether {

using Data = std::variant<Log, Model, ImplicitModel>;

/// What a report says of a problem's data.
struct ProblemCounts {
  Count transitions = 0;    ///< A log's rows, or the nonzero probabilities of a chain.
  Index states = 0;         ///< The ids of a log or the states of a model; 0 for points.
  Count start_states = 0;   ///< The distinct ones of a log, or a model's states of nonzero weight.
  Count rescaled_rows = 0;  ///< The rows of a model or policy that were rescaled to sum to 1.
  Count clamped = 0;        ///< The start and next states outside the features' bounds.
  Count short_rows = 0;     ///< The rows of a model that sum to more than 0 but less than 1.
  double largest_shortfall = 0;  ///< The most that one of those lacks, and so terminates.
};

/// Data with features: the rows (phi, mean next phi, mean reward, weight), one per distinct start
/// state. It is immutable and cheap to copy, and shares the arrays of its data.
///
/// A problem *lists* states: those of a model, every id of a log in ascending order, or the start
/// of each transition between points.
class BELLWETHER_API Problem {
 public:
  /// Throws Error if the data is faulty or the features do not fit it.
  Problem(Data data, const Features& features, const Execution& execution = {});
  explicit Problem(Data data, const FeatureSpec& features = {}, const Execution& execution = {});

  /// The same data, without checking or ordering it again.
  [[nodiscard]] Problem with_features(const Features& features) const;
  /// These transitions of a log, with the same features and the same ids.
  [[nodiscard]] Problem subset(std::span<const Index> transitions) const;

  [[nodiscard]] const Features& features() const;
  [[nodiscard]] const Domain& domain() const;
  [[nodiscard]] ProblemCounts counts() const;
  /// Null unless the data is a log.
  [[nodiscard]] const Log* log() const;
  /// Null unless the data is a Model. It is the chain under the policy, with its rows rescaled.
  [[nodiscard]] const Model* model() const;

  /// Phi w at each listed state.
  [[nodiscard]] Vector values(const Vector& weights, const Execution& execution = {}) const;
  /// Phi w at any states: row-major coordinates, or ids as the data has them. Features with a row
  /// per state take a model's state numbers, and refuse a state that they have no row for.
  [[nodiscard]] Vector values_at(const Vector& weights, const Vector& states,
                                 const Execution& execution = {}) const;
  /// Phi, with a row for each listed state.
  [[nodiscard]] Matrix feature_matrix(const Execution& execution = {}) const;
  /// Each listed state's weight: a model's distribution, or how often an id starts a transition.
  /// Empty stands for all ones.
  [[nodiscard]] const Vector& visits() const;
  /// The row-major coordinates of the listed states; for a log over ids, the ids as it holds them.
  [[nodiscard]] const Vector& coordinates() const;
  /// A listed state as a person knows it: its id, or its coordinates.
  [[nodiscard]] std::string state_name(Count state) const;
  /// A feature as a person knows it, such as "state 17" or "the vertex at (0.5, -0.07)".
  [[nodiscard]] std::string describe(Index feature) const;

  /// The library's own view of the problem.
  struct Parts;
  explicit Problem(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}
  [[nodiscard]] const Parts& parts() const { return *parts_; }

 private:
  std::shared_ptr<const Parts> parts_;
};

}  // namespace bellwether
