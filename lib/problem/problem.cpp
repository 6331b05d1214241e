#include "bellwether/problem.hpp"

#include "base/fail.hpp"
#include "base/job.hpp"
#include "problem/dataset.hpp"
#include "problem/log.hpp"

namespace bellwether {
namespace {

/// A map of ids, for a log that holds only some of them.
class RelabelledMap final : public FeatureMap {
 public:
  RelabelledMap(Features features, Array<Index> rows)
      : FeatureMap(on_subset(features.map().traits(), rows)),
        features_(std::move(features)),
        rows_(std::move(rows)) {}

  void evaluate(const States& states, Csr& rows) const override {
    Buffer<Index> ids(states.count);
    for (Index i = 0; i < states.count; ++i) ids[i] = rows_[states.ids[i]];
    features_.map().evaluate({.count = states.count, .ids = ids.data()}, rows);
  }

 private:
  static FeatureTraits on_subset(FeatureTraits traits, const Array<Index>& rows) {
    traits.states = static_cast<Index>(rows.size());
    traits.identity = false;
    return traits;
  }

  Features features_;
  Array<Index> rows_;
};

/// A table with more rows than the log has ids is numbered by the ids themselves, counted from 0 or
/// from 1, whichever the log shows.
Index first_id(const Domain& ids, Index rows) {
  const double low = ids.bounds.low[0];
  const double high = ids.bounds.high[0];
  if (low < 0 || high > rows || (low == 0 && high == rows)) {
    fail(
        "the features have {} rows, but the log has {} ids, from {} to {}. Give a row for each id "
        "in ascending order.",
        rows, ids.states, low, high);
  }
  if (low > 0 && high < rows) {
    fail(
        "the features have {} rows, and the log's {} ids run from {} to {}, so they could count "
        "from 0 or from 1. Give a row for each id in the log alone, in ascending order.",
        rows, ids.states, low, high);
  }
  return low == 0 ? 0 : 1;
}

std::shared_ptr<const Dataset> checked_data(Data data) {
  return std::visit([](auto& held) { return make_dataset(std::move(held)); }, data);
}

std::shared_ptr<const Problem::Parts> join(const std::shared_ptr<const Dataset>& data,
                                           const Features& features) {
  // The weights, b, the masses and A's offsets; and one dense block of A as wide as a row of Phi.
  const double width = features.map().traits().width;
  require_memory(32.0 * features.size() + 12 * width * width,
                 fmt::format("a system of {} features", features.size()));
  return std::make_shared<Problem::Parts>(Problem::Parts{data, features, data->fit(features)});
}

}  // namespace

std::shared_ptr<const RowSource> Dataset::episodes() const {
  fail("eligibility traces need a log of episodes, and a model has none. Leave lambda out.");
}

Features relabelled(Features features, Array<Index> rows) {
  return Features(std::make_shared<RelabelledMap>(std::move(features), std::move(rows)));
}

Features Dataset::fit(const Features& features) const {
  const FeatureTraits& traits = features.map().traits();
  if (!features.map().reads_ids()) {
    if (traits.dimension == dimension) return features;
    fail("the features take states of {} coordinates, but these states have {}.", traits.dimension,
         dimension);
  }
  const std::optional<Index> first = first_row_id(traits);
  return first ? relabelled(features, rows_from(*first)) : features;
}

Array<Index> Dataset::rows_from(Index first_id) const {
  Buffer<Index> rows;
  for (const double id : coordinates) rows.push_back(static_cast<Index>(id) - first_id);
  return rows;
}

std::optional<Index> Dataset::first_row_id(const FeatureTraits& traits) const {
  if (domain.states == 0) {
    fail(
        "{} features have a row per state, but the log's states are points. Choose features on a "
        "grid, such as kuhn:40.",
        traits.name);
  }
  if (traits.states == domain.states) return std::nullopt;
  if (log() != nullptr && !domain.bounds.low.empty() && traits.states > domain.states) {
    return first_id(domain, traits.states);
  }
  fail("the features have {} rows, but there are {} states. {}", traits.states, domain.states,
       traits.size == domain.states ? "Rows must be states: transpose the matrix."
                                    : "Give one row per state.");
}

Problem::Problem(Data data, const Features& features, const Execution& execution) {
  const Job job(execution);
  parts_ = join(checked_data(std::move(data)), features);
}

Problem::Problem(Data data, const FeatureSpec& features, const Execution& execution) {
  const Job job(execution);
  const std::shared_ptr<const Dataset> checked = checked_data(std::move(data));
  parts_ = join(checked, make_features(features, checked->domain));
}

Problem Problem::with_features(const Features& features) const {
  Problem other = *this;
  other.parts_ = join(parts_->data, features);
  return other;
}

Problem Problem::subset(std::span<const Index> transitions) const {
  if (log() == nullptr) fail("only a log has a subset of its transitions.");
  Problem other = *this;
  const Vector ids = log()->discrete ? coordinates() : Vector();
  other.parts_ = join(make_dataset(select_transitions(*log(), transitions), ids), features());
  return other;
}

Vector Problem::Parts::inputs_for(const Vector& states) const {
  if (!map().reads_ids() || data->log() == nullptr) return states;
  const Vector& ids = data->coordinates;
  std::vector<double> rows;
  for (const double id : states) {
    if (given.map().traits().states > ids.size()) {
      rows.push_back(id - first_id(data->domain, given.map().traits().states));
      continue;
    }
    const double* found = std::lower_bound(ids.begin(), ids.end(), id);
    if (found == ids.end() || *found != id) {
      fail("the state {} is not in the log, and {} features have no row for it.", id, given.name());
    }
    rows.push_back(static_cast<double>(found - ids.begin()));
  }
  return rows;
}

Vector Problem::values_at(const Vector& weights, const Vector& states,
                          const Execution& execution) const {
  return features().values(weights, parts_->inputs_for(states), execution);
}

const Features& Problem::features() const { return parts_->given; }
const Domain& Problem::domain() const { return parts_->data->domain; }
const Log* Problem::log() const { return parts_->data->log(); }
const Model* Problem::model() const { return parts_->data->model(); }
const Vector& Problem::visits() const { return parts_->data->visits; }
const Vector& Problem::coordinates() const { return parts_->data->coordinates; }

Count Dataset::clamped(const FeatureMap& map) const {
  const auto outside = [&](const Vector& points) {
    return count_outside(map,
                         {static_cast<Index>(points.size() / dimension), dimension, points.data()});
  };
  if (log() == nullptr) return outside(coordinates);
  return outside(log()->states) + outside(log()->next_states) + outside(log()->second_next_states);
}

ProblemCounts Problem::counts() const {
  ProblemCounts counts = parts_->data->counts;
  counts.clamped = parts_->data->clamped(parts_->map());
  return counts;
}

Vector Problem::values(const Vector& weights, const Execution& execution) const {
  const Job job(execution);
  return bellwether::values_at(parts_->map(), parts_->data->listed(), weights);
}

Matrix Problem::feature_matrix(const Execution& execution) const {
  const Job job(execution);
  return rows_at(parts_->map(), parts_->data->listed());
}

std::string Dataset::name_of(Count state) const {
  const States states = listed();
  if (state < 0 || state >= states.count) {
    fail("there is no state {}. The problem lists {}.", state, states.count);
  }
  if (!domain.ids.names.empty()) return domain.ids.names[state];
  if (log() == nullptr) return std::to_string(state);
  if (!log()->discrete) return point_text({states.point(state), states.point(state + 1)});
  return std::to_string(static_cast<Count>(coordinates[state]));
}

std::string Problem::state_name(Count state) const { return parts_->data->name_of(state); }

std::string Problem::describe(Index feature) const {
  const FeatureMap& map = parts_->map();
  if (feature < 0 || feature >= map.size()) {
    fail("there is no feature {}. The problem has {}.", feature, map.size());
  }
  return map.traits().identity ? "state " + state_name(feature) : map.describe(feature);
}

}  // namespace bellwether
