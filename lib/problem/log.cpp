#include "problem/log.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "base/fail.hpp"
#include "base/parallel.hpp"

namespace bellwether {
namespace {

/// Refuses an element that fails `valid`. `width` elements make a transition.
template <class Valid>
void check_elements(const Vector& array, int width, std::string_view thing, std::string_view remedy,
                    const Valid& valid) {
  parallel_ranges(array.size(), array.size(), [&](Count begin, Count end) {
    const double* bad = std::find_if_not(array.begin() + begin, array.begin() + end, valid);
    if (bad != array.begin() + end) {
      fail("transition {} of the log has the {} {}. {}", (bad - array.begin()) / width, thing, *bad,
           remedy);
    }
  });
}

void check_finite(const Vector& array, int width, std::string_view thing) {
  check_elements(array, width, thing, "It must be finite.",
                 [](double x) { return std::isfinite(x); });
}

Bounds hull(Bounds a, const Bounds& b) {
  for (std::size_t k = 0; k < a.low.size(); ++k) {
    a.low[k] = std::min(a.low[k], b.low[k]);
    a.high[k] = std::max(a.high[k], b.high[k]);
  }
  return a;
}

void check_sizes(const Log& log) {
  if (log.size() == 0) fail("the log has no transitions. It needs a reward for each.");
  to_index(log.size(), "transitions");
  if (log.dimension < 1 || (log.discrete && log.dimension != 1)) {
    fail("the log's dimension is {}. It must be 1 for ids, and at least 1 for points.",
         log.dimension);
  }
  const auto check = [&](std::string_view array, Count size, int width, bool optional) {
    if (size == log.size() * width || (optional && size == 0)) return;
    fail("the log has {} rewards, but its `{}` hold {} numbers. Give {} per transition.",
         log.size(), array, size, width);
  };
  check("states", log.states.size(), log.dimension, false);
  check("next_states", log.next_states.size(), log.dimension, false);
  check("second_next_states", log.second_next_states.size(), log.dimension,
        log.second_terminated.empty());
  check("terminated", log.terminated.size(), 1, true);
  check("second_terminated", log.second_terminated.size(), 1, true);
  check("truncated", log.truncated.size(), 1, true);
  check("episodes", log.episodes.size(), 1, true);
  check("actions", log.actions.size(), 1, true);
}

void check_ids(const Log& log) {
  constexpr double largest_whole = 0x1p53;
  const bool named = !log.state_names.empty();
  const double low = named ? 0 : -largest_whole;
  const double high = named ? static_cast<double>(log.state_names.size() - 1) : largest_whole;
  for (const Vector* ids : {&log.states, &log.next_states, &log.second_next_states}) {
    check_elements(*ids, 1, "id",
                   named ? "It must be a position in `state_names`."
                         : "Ids are whole numbers: mark other states as points.",
                   [&](double id) {
                     return id >= low && id <= high &&
                            id == static_cast<double>(static_cast<Count>(id));
                   });
  }
}

}  // namespace

Bounds range_of(const Vector& points, int dimension, std::string_view thing) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto of_part = [&](Count begin, Count end) {
    // Points are taken several at a time, which gives a vectorised loop in any dimension.
    const Count width = Count{16} * dimension;
    std::vector<double> low(width, infinity), high(width, -infinity), poison(width);
    for (Count first = begin * dimension; first < end * dimension; first += width) {
      const double* x = points.data() + first;
      const Count count = std::min(width, end * dimension - first);
      for (Count k = 0; k < count; ++k) {
        low[k] = x[k] < low[k] ? x[k] : low[k];
        high[k] = x[k] > high[k] ? x[k] : high[k];
        poison[k] += 0 * x[k];
      }
    }
    if (std::accumulate(poison.begin(), poison.end(), 0.0) != 0)
      check_finite(points, dimension, thing);
    for (Count k = dimension; k < width; ++k) {
      low[k % dimension] = std::min(low[k % dimension], low[k]);
      high[k % dimension] = std::max(high[k % dimension], high[k]);
    }
    return Bounds{{low.begin(), low.begin() + dimension}, {high.begin(), high.begin() + dimension}};
  };
  return parallel_reduce(points.size() / dimension, points.size(), of_part, hull);
}

Bounds Log::bounds() const {
  check_sizes(*this);
  return hull(range_of(states, dimension, "state"), range_of(next_states, dimension, "next state"));
}

Bounds check_log(const Log& log) {
  Bounds bounds = log.bounds();
  check_finite(log.rewards, 1, "reward");
  check_finite(log.second_next_states, log.dimension, "second next state");
  if (log.discrete) check_ids(log);
  const auto& ends = log.terminated;
  if (!log.second_next_states.empty() && log.second_terminated.empty() &&
      std::any_of(ends.begin(), ends.end(), [](std::uint8_t end) { return end != 0; })) {
    fail(
        "the log has terminal states and second successors, but does not say which of those are "
        "terminal. Add that, in a file as the column second_terminated.");
  }
  return bounds;
}

Log select_transitions(Log log, std::span<const Index> transitions) {
  const Count size = log.size();
  const auto select = [&]<class T>(Array<T>& array) {
    const Count width = array.size() / size;
    Buffer<T> chosen(transitions.size() * width);
    T* out = chosen.data();
    for (const Index i : transitions) {
      if (i < 0 || i >= size) fail("there is no transition {}. The log has {}.", i, size);
      out = std::copy_n(array.data() + i * width, width, out);
    }
    array = std::move(chosen);
  };
  for (Vector* array : {&log.states, &log.next_states, &log.second_next_states, &log.rewards,
                        &log.episodes, &log.actions})
    select(*array);
  for (auto* array : {&log.terminated, &log.truncated, &log.second_terminated}) select(*array);
  return log;
}

}  // namespace bellwether
