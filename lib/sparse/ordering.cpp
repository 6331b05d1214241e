#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "base/parallel.hpp"
#include "sparse/csr.hpp"
#include "sparse/graph.hpp"

namespace bellwether {
namespace {

/// Below this many rows, any order runs from the caches.
constexpr Index min_rows_to_order = 4096;
constexpr Index sampled_rows = 256;

/// The mean distance of an entry from the diagonal, over evenly spaced rows. `place` renumbers.
template <class Place>
double mean_distance(const CsrView& a, const Place& place) {
  double sum = 0;
  double count = 0;
  for (Count s = 0; s < sampled_rows; ++s) {
    const auto i = static_cast<Index>(s * a.rows / sampled_rows);
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k, ++count) {
      sum += std::abs(place(a.columns[k]) - place(i));
    }
  }
  return count > 0 ? sum / count : 0;
}

/// The share of entries that continue a diagonal from the row above, over evenly spaced rows.
double diagonal_share(const CsrView& a) {
  double continued = 0;
  double count = 0;
  for (Count s = 1; s < sampled_rows; ++s) {
    const Count i = s * a.rows / sampled_rows;
    const Index* above = a.columns + a.offsets[i - 1];
    const Index* own = a.columns + a.offsets[i];
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k, ++count) {
      continued += std::binary_search(above, own, a.columns[k] - 1) ? 1 : 0;
    }
  }
  return count > 0 ? continued / count : 0;
}

/// Whether every entry of the sampled rows has its mirror image.
bool looks_symmetric(const CsrView& a) {
  for (Count s = 0; s < sampled_rows; ++s) {
    const Count i = s * a.rows / sampled_rows;
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      const Count* row = a.offsets + a.columns[k];
      if (!std::binary_search(a.columns + row[0], a.columns + row[1], i)) return false;
    }
  }
  return true;
}

/// Appends the rows that `start` reaches along the graphs' entries, breadth first, and gives them
/// this mark. It passes only through rows with a lower one.
void breadth_first(std::span<const CsrView> graphs, Index start, std::uint8_t mark,
                   Buffer<std::uint8_t>& marks, Buffer<Index>& order) {
  constexpr std::size_t lookahead = 8;
  marks[start] = mark;
  order.push_back(start);
  for (std::size_t next = order.size() - 1; next < order.size(); ++next) {
    for (const CsrView& graph : graphs) {
      if (next + 2 * lookahead < order.size()) {
        __builtin_prefetch(graph.offsets + order[next + 2 * lookahead]);
        __builtin_prefetch(graph.columns + graph.offsets[order[next + lookahead]]);
      }
      for (Count k = graph.offsets[order[next]]; k < graph.offsets[order[next] + 1]; ++k) {
        const Index j = graph.columns[k];
        if (marks[j] >= mark) continue;
        marks[j] = mark;
        order.push_back(j);
      }
    }
  }
}

/// Where a walk along the entries, in proportion to their sizes, ends after crossing a mesh of
/// `rows`.
Index downstream(const CsrView& a, Index state, std::size_t rows) {
  std::minstd_rand engine;
  const auto steps = static_cast<Count>(16 * std::sqrt(static_cast<double>(rows)));
  for (Count step = 0; step < steps; ++step) {
    double total = 0;
    Index next = state;
    for (Count k = a.offsets[state]; k < a.offsets[state + 1]; ++k) {
      if (a.columns[k] == state) continue;
      total += std::abs(a.values[k]);
      if (std::generate_canonical<double, 30>(engine) * total < std::abs(a.values[k]))
        next = a.columns[k];
    }
    state = next;
  }
  return state;
}

}  // namespace

bool branches_freely(const CsrView& a) {
  const auto enough = static_cast<std::size_t>(std::clamp(a.rows / 16, 16, 1024));
  std::vector<Index> queue = {a.rows / 2};
  Buffer<std::uint8_t> reached(a.rows, 0);
  reached[a.rows / 2] = 1;
  double steps = 0;
  std::size_t next = 0;
  for (; next < queue.size() && queue.size() < enough; ++next) {
    const Index i = queue[next];
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      steps += a.columns[k] != i ? 1 : 0;
      if (std::exchange(reached[a.columns[k]], 1) == 0) queue.push_back(a.columns[k]);
    }
  }
  const auto found = static_cast<double>(queue.size());
  return queue.size() >= enough && found > 0.8 * steps && found > 1.5 * static_cast<double>(next);
}

Index bandwidth(const CsrView& a) {
  const auto widest = [&](Count begin, Count end) {
    Count width = 0;
    for (Count i = begin; i < end; ++i) {
      if (a.offsets[i] == a.offsets[i + 1]) continue;
      width = std::max({width, i - a.columns[a.offsets[i]], a.columns[a.offsets[i + 1] - 1] - i});
    }
    return static_cast<Index>(width);
  };
  return parallel_reduce(a.rows, a.rows, widest, larger);
}

Buffer<Index> locality_order(const CsrView& a) {
  if (a.rows < min_rows_to_order) return {};
  // A random order puts an entry a third of the size from the diagonal.
  const double given = mean_distance(a, [](Index i) { return i; });
  // Far diagonals, as between the layers of tiles, are read in streams.
  if (given < a.rows / 12.0 || diagonal_share(a) > 0.6 || branches_freely(a)) return {};

  // Cuthill and McKee's order, from the far end of a first search, or from where the matrix's flow
  // leads from there: an incomplete LU works best along the flow.
  std::vector<CsrView> graphs = {a};
  Matrix flipped;
  if (!looks_symmetric(a)) graphs.push_back((flipped = transpose(a)).view());
  constexpr std::uint8_t seen = 1;
  constexpr std::uint8_t placed = 2;
  Buffer<std::uint8_t> marks(a.rows, 0);
  Buffer<Index> order;
  order.reserve(a.rows);
  for (Index start = 0; start < a.rows; ++start) {
    if (marks[start] == 0) {
      const std::size_t done = order.size();
      breadth_first(graphs, start, seen, marks, order);
      const Index far_end = downstream(a, order.back(), order.size() - done);
      order.resize(done);
      if (marks[far_end] != placed) breadth_first(graphs, far_end, placed, marks, order);
    }
    // The samples can miss an entry that goes only one way.
    if (marks[start] != placed) breadth_first(graphs, start, placed, marks, order);
  }
  Buffer<Index> place(a.rows);
  for (Index i = 0; i < a.rows; ++i) place[order[i]] = i;
  if (mean_distance(a, [&](Index i) { return place[i]; }) > given / 3) return {};
  return order;
}

}  // namespace bellwether
