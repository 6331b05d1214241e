// Large seeded chains with tabular features.

#include <numeric>

#include "base/fail.hpp"
#include "base/job.hpp"
#include "base/parallel.hpp"
#include "problem/example.hpp"
#include "sparse/csr.hpp"

namespace bellwether {
namespace {

/// What a chain's generator fills for one state. Successors may repeat.
struct ChainRow {
  Index* successors;
  double* probabilities;
  double* coordinates;
};

void require_chain(Count states, int width, int dimension) {
  require_memory(
      static_cast<double>(example_share(states).second) * (12.0 * width + 8.0 * dimension + 24),
      fmt::format("an example of {} states", states));
}

/// `fill(state, row)` gives `width` successors and `dimension` coordinates, and returns the reward.
template <class Fill>
Example generate_chain(Index states, int width, int dimension, const Fill& fill) {
  require_chain(states, width, dimension);
  const auto [first, rows] = example_share(states);
  const Count entries = rows * width;
  Csr p{states, Buffer<Count>(rows + 1, 0), Buffer<Index>(entries), Buffer<double>(entries)};
  Buffer<double> rewards(rows), coordinates(rows * dimension);
  parallel_ranges(rows, entries, [&, start = first](Count begin, Count end) {
    for (Count s = begin; s < end; ++s) {
      if (s % 65'536 == 0) checkpoint("generating the example", s - begin, end - begin);
      p.offsets[s + 1] = (s + 1) * width;
      rewards[s] =
          fill(static_cast<Index>(start + s), ChainRow{&p.columns[s * width], &p.values[s * width],
                                                       coordinates.data() + s * dimension});
    }
  });
  return {Model{.transitions = adopt_unsorted(std::move(p)),
                .rewards = std::move(rewards),
                .coordinates = std::move(coordinates)}};
}

/// Each state prefers right or down, with probability 0.7, and goes each other way with 0.1.
template <bool Shuffled>
Example gridworld(const Spec& spec, std::uint64_t seed) {
  const std::vector<Index> sides = spec.has(0) ? spec.sizes(0) : std::vector<Index>{1000};
  const Index height = sides.front();
  const Index width = sides.back();
  if (sides.size() > 2 || height < 1 || width < 1)
    spec.refuse("it has one or two sides of at least 1");
  const Index states = to_index(Count{height} * width, "states");
  require_chain(states, 4, 2);

  std::vector<Index> cell_of(Shuffled ? states : 0);
  std::vector<Index> state_of(cell_of.size());
  std::iota(cell_of.begin(), cell_of.end(), 0);
  Random shuffle(seed, states);
  for (auto s = static_cast<Index>(cell_of.size()); s-- > 0;) {
    std::swap(cell_of[s], cell_of[shuffle.below(s + 1)]);
    state_of[cell_of[s]] = s;
  }

  return generate_chain(states, 4, 2, [&](Index state, const ChainRow& row) {
    const Index cell = Shuffled ? cell_of[state] : state;
    const Index y = cell / width;
    const Index x = cell % width;
    const Index moves[] = {y > 0 ? -width : 0, x > 0 ? -1 : 0, x + 1 < width ? 1 : 0,
                           y + 1 < height ? width : 0};
    Random random(seed, cell);
    const Index preferred = 2 + random.below(2);
    for (int k = 0; k < 4; ++k) {
      row.successors[k] = Shuffled ? state_of[cell + moves[k]] : cell + moves[k];
      row.probabilities[k] = k == preferred ? 0.7 : 0.1;
    }
    row.coordinates[0] = y;
    row.coordinates[1] = x;
    return random.uniform();
  });
}

/// Five distinct successors, whose probabilities are the gaps between uniform cuts of [0, 1].
Example garnet(const Spec& spec, std::uint64_t seed) {
  constexpr int branches = 5;
  const Index states = example_size(spec, 1'000'000, branches);
  return generate_chain(states, branches, 0, [&](Index state, const ChainRow& row) {
    Random random(seed, state);
    for (int k = 0; k < branches;) {
      row.successors[k] = random.below(states);
      row.probabilities[k] = k + 1 < branches ? random.uniform() : 1;
      k += std::count(row.successors, row.successors + k, row.successors[k]) == 0 ? 1 : 0;
    }
    std::sort(row.successors, row.successors + branches);
    std::sort(row.probabilities, row.probabilities + branches);
    std::adjacent_difference(row.probabilities, row.probabilities + branches, row.probabilities);
    return random.uniform();
  });
}

/// Queues in tandem, uniformised: jobs arrive at rate 0.8, each server works at rate 1, and a full
/// queue blocks whatever feeds it. The reward is minus the number of jobs.
Example queue(const Spec& spec, std::uint64_t /*seed*/) {
  constexpr double arrival_rate = 0.8;
  std::vector<Index> levels = spec.has(0) ? spec.sizes(0) : std::vector<Index>{30};
  if (levels.size() == 1) levels.resize(3, levels.front());
  const auto queues = static_cast<int>(levels.size());
  std::vector<Index> strides(queues);
  Index states = 1;
  for (int q = queues - 1; q >= 0; --q) {
    if (levels[q] < 2) spec.refuse("each queue needs at least 2 levels");
    strides[q] = states;
    states = to_index(Count{states} * levels[q], "or more states");
  }
  const double total_rate = arrival_rate + queues;
  return generate_chain(states, queues + 1, queues, [&](Index state, const ChainRow& row) {
    double* const jobs = row.coordinates;
    for (int q = 0; q < queues; ++q) {
      const Index level = state / strides[q] % levels[q];
      jobs[q] = level;
    }
    // Event e moves a job from queue e - 1, or from outside, to queue e, or out.
    for (int e = 0; e <= queues; ++e) {
      const bool possible = (e == 0 || jobs[e - 1] > 0) && (e == queues || jobs[e] + 1 < levels[e]);
      const Index move = (e < queues ? strides[e] : 0) - (e > 0 ? strides[e - 1] : 0);
      row.successors[e] = possible ? state + move : state;
      row.probabilities[e] = (e == 0 ? arrival_rate : 1) / total_rate;
    }
    return 0 - std::accumulate(jobs, jobs + queues, 0.0);
  });
}

const Registry<ExampleKind> gridworld_kind({{"gridworld", "gridworld[:SIDE]",
                                             "a drifting walk on a grid of side 1000"},
                                            gridworld<false>,
                                            true});
const Registry<ExampleKind> shuffled_kind({{"gridworld-shuffled", "gridworld-shuffled[:SIDE]",
                                            "the gridworld with its states in random order"},
                                           gridworld<true>,
                                           true});
const Registry<ExampleKind> garnet_kind({{"garnet", "garnet[:STATES]",
                                          "1000000 states with five random successors each"},
                                         garnet,
                                         true});
const Registry<ExampleKind> queue_kind(
    {{"queue", "queue[:30x30x30]", "queues in tandem, with this many levels each"}, queue, true});

}  // namespace
}  // namespace bellwether
