#include "mpi/portion.hpp"

#include <mutex>

#include "mpi/columns.hpp"
#include "sparse/vectors.hpp"

namespace bellwether::mpi {
namespace {

/// Another map, on the columns of a set.
class NarrowMap final : public FeatureMap {
 public:
  NarrowMap(const FeatureTraits& traits, Features rows, std::shared_ptr<const ColumnSet> columns)
      : FeatureMap(traits), rows_(std::move(rows)), columns_(std::move(columns)) {}

  void evaluate(const States& states, Csr& rows) const override {
    rows_.map().evaluate(states, rows);
    rows.cols = size();
    for (Index& column : rows.columns) column = columns_->position(column);
  }

 private:
  Features rows_;
  std::shared_ptr<const ColumnSet> columns_;
};

/// Every state that the own rows mention.
std::vector<States> states_of(const Portion& portion) {
  const Dataset& own = *portion.own;
  if (own.domain.states > 0) return {{own.domain.states, own.dimension, own.coordinates.data()}};
  std::vector<States> all = {own.transition_states(StateRole::start),
                             own.transition_states(StateRole::next)};
  if (!own.log()->second_next_states.empty())
    all.push_back(own.transition_states(StateRole::second));
  return all;
}

}  // namespace

std::string Portion::name_of(Count state) const {
  if (!shape) return std::to_string(state);
  return result_of(cluster, {}, [&] {
    const Count i = state - listing.first();
    std::vector<std::string> held;
    if (i >= 0 && i < ids.size())
      held = {names.empty() ? std::to_string(static_cast<Count>(ids[i])) : names[i]};
    return from_each_rank(held).at(0);
  });
}

Array<Index> Portion::own_rows(const FeatureTraits& traits) const {
  const std::optional<Index> first = first_row_id(traits);
  return first && own ? own->rows_from(*first) : states;
}

Features Portion::fit_own(const Features& whole) const {
  return whole.map().reads_ids() ? relabelled(whole, own_rows(whole.map().traits())) : fit(whole);
}

void Portion::count_rows() {
  counts.transitions = sum_over_ranks(own ? own->counts.transitions : 0);
  counts.start_states = sum_over_ranks(own ? own->counts.start_states : 0);
  total_weight = sum_over_ranks(own ? own->total_weight : 0);
}

bellwether::Problem problem_of(std::shared_ptr<const Dataset> data, const Features& features) {
  using Parts = bellwether::Problem::Parts;
  return bellwether::Problem(std::make_shared<Parts>(Parts{std::move(data), features, features}));
}

Bounds hull_over_ranks(Bounds own, int dimension) {
  own.low.resize(dimension, infinity);
  own.high.resize(dimension, -infinity);
  team().reduce(own.low, Fold::min);
  team().reduce(own.high, Fold::max);
  return own;
}

NarrowFeatures narrow_features(const Portion& portion, const Features& whole) {
  const Dataset& own = *portion.own;
  if (whole.map().traits().identity && whole.size() == portion.domain.states)
    return {Tabular(own.domain.states), portion.states};
  const Features& features = portion.features.value();
  // Assembly takes about as many bytes for each feature as the data does for each state.
  constexpr Count states_per_feature = 16;
  if (features.size() <= own.work() / states_per_feature)
    return {features, consecutive(0, features.size())};

  const auto used = std::make_shared<ColumnSet>(features.size());
  // No assembly has a place for zero features.
  used->add(0);
  std::mutex adding;
  for (const States& states : states_of(portion)) {
    for_each_block(features.map(), states, [&](Count /*first*/, const CsrView& rows) {
      const std::lock_guard lock(adding);
      used->add(rows);
    });
  }
  const Array<Index> columns = used->seal();
  if (columns.size() == features.size()) return {features, columns};
  FeatureTraits traits = features.map().traits();
  traits.size = static_cast<Index>(columns.size());
  return {Features(std::make_shared<NarrowMap>(traits, features, used)), columns};
}

}  // namespace bellwether::mpi
