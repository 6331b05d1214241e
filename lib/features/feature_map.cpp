#include "features/feature_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "base/fail.hpp"
#include "base/job.hpp"
#include "base/parallel.hpp"

namespace bellwether {
namespace {

/// Copies scattered points. A `Dimension` of 0 is one that is not known at compile time.
template <int Dimension>
void gather_points(const States& source, std::span<const Index> positions, double* points) {
  constexpr std::size_t prefetch_distance = 48;
  const int dimension = Dimension > 0 ? Dimension : source.dimension;
  for (std::size_t i = 0; i < positions.size(); ++i, points += dimension) {
    __builtin_prefetch(
        source.point(positions[std::min(i + prefetch_distance, positions.size() - 1)]));
    const double* point = source.point(positions[i]);
    for (int a = 0; a < dimension; ++a) points[a] = point[a];
  }
}

/// Calls `visit(first, rows)` for the blocks of the states from `begin` to `end`.
void each_block(const FeatureMap& map, const States& states, Count begin, Count end,
                const RowsVisitor& visit) {
  Featurizer featurize;
  std::vector<Index> positions;
  for (Count first = begin; first < end; first += map.block_size()) {
    checkpoint("evaluating features", first - begin, end - begin);
    positions.resize(std::min<Count>(map.block_size(), end - first));
    std::iota(positions.begin(), positions.end(), static_cast<Index>(first));
    visit(first, featurize(map, states, positions));
  }
}

}  // namespace

Index FeatureMap::block_size() const {
  constexpr Index entries = 65'536;
  // Below 512 rows, a dense block's product costs less than storing it.
  return std::clamp(entries / std::max(traits_.width, 1), 512, 4096);
}

std::string FeatureMap::describe(Index feature) const { return fmt::format("feature {}", feature); }

double* make_full(Csr& rows, Index count, Index cols) {
  const Count entries = Count{count} * cols;
  rows.cols = cols;
  rows.offsets.resize(Count{count} + 1);
  for (Count i = 0; i <= count; ++i) rows.offsets[i] = i * cols;
  rows.columns.resize(entries);
  Index* columns = rows.columns.data();
  std::iota(columns, columns + std::min<Count>(cols, entries), 0);
  for (Count done = cols; done < entries; done *= 2)
    std::copy_n(columns, std::min(done, entries - done), columns + done);
  rows.values.resize(entries);
  return rows.values.data();
}

CsrView Featurizer::operator()(const FeatureMap& map, const States& source,
                               std::span<const Index> positions) {
  States block{static_cast<Index>(positions.size()), source.dimension};
  if (!map.reads_ids()) {
    coordinates_.resize(positions.size() * source.dimension);
    const auto gather = source.dimension == 2 ? gather_points<2> : gather_points<0>;
    gather(source, positions, coordinates_.data());
    block.coordinates = coordinates_.data();
  } else if (source.ids == nullptr) {
    block.ids = positions.data();
  } else {
    ids_.resize(positions.size());
    for (Index i = 0; i < block.count; ++i) ids_[i] = source.ids[positions[i]];
    block.ids = ids_.data();
  }
  map.evaluate(block, rows_);
  return rows_.view();
}

States checked_states(const FeatureMap& map, const Vector& states, Buffer<Index>& ids) {
  const int dimension = std::max(map.traits().dimension, 1);
  if (states.size() % dimension != 0) {
    fail("{} numbers are not a whole number of states with {} coordinates each.", states.size(),
         dimension);
  }
  const Index count = to_index(states.size() / dimension, "states");
  for (Count k = 0; k < states.size(); ++k) {
    const double x = states[k];
    if (!std::isfinite(x))
      fail("state {} has the coordinate {}. It must be finite.", k / dimension, x);
    if (!map.reads_ids()) continue;
    if (x < 0 || x >= map.traits().states || x != std::floor(x)) {
      fail("the features have no row for state {}. They know the states 0 to {}.", x,
           map.traits().states - 1);
    }
    ids.push_back(static_cast<Index>(x));
  }
  return {count, dimension, states.data(), ids.data()};
}

void for_each_block(const FeatureMap& map, const States& states, const RowsVisitor& visit) {
  parallel_ranges(states.count, Count{states.count} * map.traits().width,
                  [&](Count begin, Count end) { each_block(map, states, begin, end, visit); });
}

Vector values_at(const FeatureMap& map, const States& states, const Vector& weights) {
  if (weights.size() != map.size()) {
    fail("there are {} weights for {} features. Give one per feature.", weights.size(), map.size());
  }
  Buffer<double> values(states.count);
  for_each_block(map, states, [&](Count first, const CsrView& rows) {
    multiply(rows, weights, std::span(values).subspan(first, rows.rows));
  });
  return values;
}

Matrix rows_at(const FeatureMap& map, const States& states) {
  require_memory(12.0 * states.count * map.traits().width, "the feature matrix");
  Csr phi{map.size()};
  each_block(map, states, 0, states.count,
             [&](Count /*first*/, const CsrView& rows) { append_nonzeros(rows, phi); });
  return adopt(std::move(phi));
}

Count count_outside(const FeatureMap& map, const States& states) {
  if (map.reads_ids()) return 0;
  return parallel_reduce(states.count, states.count, [&](Count begin, Count end) {
    return map.outside({static_cast<Index>(end - begin), states.dimension, states.point(begin)});
  });
}

void append_nonzeros(const CsrView& from, Csr& rows) {
  for (Index i = 0; i < from.rows; ++i) {
    for (Count k = from.offsets[i]; k < from.offsets[i + 1]; ++k) {
      if (from.values[k] != 0) rows.push(from.columns[k], from.values[k]);
    }
    rows.end_row();
  }
}

void append_checked(SparseRow& row, std::string_view source, Csr& rows) {
  const auto by_column = [](const Entry& a, const Entry& b) { return a.column < b.column; };
  if (!std::is_sorted(row.begin(), row.end(), by_column))
    std::sort(row.begin(), row.end(), by_column);
  Index previous = -1;
  for (const Entry& entry : row) {
    if (entry.column < 0 || entry.column >= rows.cols) {
      fail("{} gave the column {}. Columns run from 0 to {}.", source, entry.column, rows.cols - 1);
    }
    if (!std::isfinite(entry.value)) {
      fail("{} gave {} in column {}. Values must be finite.", source, entry.value, entry.column);
    }
    if (entry.column == previous) {
      rows.values.back() += entry.value;
    } else {
      rows.push(entry.column, entry.value);
    }
    previous = entry.column;
  }
  rows.end_row();
}

std::string point_text(std::span<const double> point) {
  const std::string list = fmt::format("{:.6g}", fmt::join(point, ", "));
  return point.size() == 1 ? list : "(" + list + ")";
}

Index Features::size() const { return map_->size(); }

int Features::dimension() const { return map_->traits().dimension; }

std::string Features::name() const { return std::string(map_->traits().name); }

Matrix Features::rows(const Vector& states, const Execution& execution) const {
  const Job job(execution);
  Buffer<Index> ids;
  return rows_at(*map_, checked_states(*map_, states, ids));
}

Vector Features::values(const Vector& weights, const Vector& states,
                        const Execution& execution) const {
  const Job job(execution);
  Buffer<Index> ids;
  return values_at(*map_, checked_states(*map_, states, ids), weights);
}

Count Features::clamped(const Vector& states) const {
  Buffer<Index> ids;
  return count_outside(*map_, checked_states(*map_, states, ids));
}

}  // namespace bellwether
