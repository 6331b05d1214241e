#pragma once

#include "mpi/links.hpp"
#include "problem/dataset.hpp"

namespace bellwether::mpi {

/// One rank's portion of a problem. As a Dataset it has the domain and the counts of the whole, and
/// no rows. Those are in `own`: a serial dataset with the ids that they mention, numbered from 0.
class Portion final : public Dataset {
 public:
  explicit Portion(Cluster ranks) : cluster(std::move(ranks)) {}

  Cluster cluster;
  std::shared_ptr<const Dataset> own{};  ///< Null if this rank has no rows.
  Array<Index> states{};                 ///< Where each of its ids stands among those of all ranks.
  /// The features of the states of `own`, with all columns.
  std::optional<Features> features{};
  Count outside = 0;  ///< The states that the features clamp, over all ranks.

  /// For a log: its dimension, kind and axes, without transitions.
  std::optional<Log> shape{};
  Division listing{};                ///< Of a model's states, or a log's ids or transitions.
  Vector ids{};                      ///< This rank's part of the listed ids.
  std::vector<std::string> names{};  ///< The same, if they are text.
  Array<Count> origins{};            ///< For points: which transition of the log each own one is.

  [[nodiscard]] const Log* log() const override { return shape ? &*shape : nullptr; }
  [[nodiscard]] std::string name_of(Count state) const override;
  [[nodiscard]] Count clamped(const FeatureMap& /*map*/) const override { return outside; }

  [[nodiscard]] Count units() const override { return 0; }
  [[nodiscard]] Count work() const override { return 0; }
  void read(const FeatureMap& /*map*/, bool /*second*/, Count /*begin*/, Count /*end*/,
            const BlockVisitor& /*visit*/) const override {}

  /// For features with a row per state: the row of each of the own dataset's ids.
  [[nodiscard]] Array<Index> own_rows(const FeatureTraits& traits) const;
  /// Features of the whole problem, made to read the own dataset's states.
  [[nodiscard]] Features fit_own(const Features& whole) const;

  /// Sums the counts of `own` over the ranks.
  void count_rows();
};

[[nodiscard]] inline const Portion& portion_of(const Problem& problem) {
  return static_cast<const Portion&>(*problem.summary().parts().data);
}

/// With features that already fit the data.
[[nodiscard]] bellwether::Problem problem_of(std::shared_ptr<const Dataset> data,
                                             const Features& features);

/// The least box that holds those of all ranks. One without points passes empty bounds.
[[nodiscard]] Bounds hull_over_ranks(Bounds own, int dimension);

/// Gives each start state's transitions to one rank, and fills all of the portion but its features.
void deal_log(Log part, Portion& portion);

/// Gives each rank equally many states, and likewise fills the portion. `reads_ids` is
/// called once the domain is known, and says whether the features can do without coordinates.
void deal_model(Data part, Portion& portion, const std::function<bool()>& reads_ids);

/// Features that take the own dataset's states to some of the columns, numbered from 0.
struct NarrowFeatures {
  Features features;
  Array<Index> columns;
};

/// With just the columns that the own rows use, where that saves memory.
[[nodiscard]] NarrowFeatures narrow_features(const Portion& portion, const Features& whole);

}  // namespace bellwether::mpi
