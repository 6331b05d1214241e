#include <algorithm>
#include <cmath>
#include <utility>

#include "base/fail.hpp"
#include "base/job.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "problem/example.hpp"

namespace bellwether {
namespace {

constexpr double left_wall = -1.2;
constexpr double right_wall = 0.6;
constexpr double goal = 0.5;
constexpr double top_speed = 0.07;
constexpr int time_limit = 200;

struct CarRun {
  Index transitions;
  /// The default Kuhn grid has one vertex for this many transitions.
  double per_vertex;
  /// The chance of a random action, where the car would push along its velocity.
  double randomness;
  /// Whether the car drives from rest in the valley. Otherwise each start is drawn uniformly.
  bool episodes;
};

Example drive(const Spec& spec, std::uint64_t seed, const CarRun& run) {
  const Count size = example_size(spec, run.transitions, 1);
  const std::pair share = example_share(size);
  const Count first = share.first;
  const Count rows = share.second;
  require_memory(50.0 * static_cast<double>(rows),
                 fmt::format("an example of {} transitions", size));
  Buffer<double> from(2 * rows), to(2 * rows), rewards(rows), actions(rows);
  Buffer<std::uint8_t> terminated(rows), truncated(rows);

  // Each stretch has its own random numbers, and cuts short its last episode.
  constexpr Count stretch = 65'536;
  const Count skipped = first / stretch;
  parallel_tasks(
      (first + rows + stretch - 1) / stretch - skipped, threads_for(rows), [&](Count task) {
        checkpoint("generating the example", task * stretch, rows);
        const Count part = skipped + task;
        Random random(seed, part);
        const Count end = std::min(size, (part + 1) * stretch) - first;
        Car car;
        int steps = 0;
        for (Count i = part * stretch - first; i < std::min(end, rows); ++i) {
          if (steps == 0) {
            car.position =
                run.episodes ? random.uniform(-0.6, -0.4) : random.uniform(left_wall, goal);
            car.velocity = run.episodes ? 0 : random.uniform(-top_speed, top_speed);
          }
          const int action = random.uniform() < run.randomness ? random.below(3)
                             : car.velocity < 0                ? 0
                                                               : 2;
          const Car start = std::exchange(car, car.step(action));
          const bool stops =
              car.arrived() || !run.episodes || steps + 1 == time_limit || i + 1 == end;
          steps = stops ? 0 : steps + 1;
          if (i < 0) continue;
          from[2 * i] = start.position;
          from[2 * i + 1] = start.velocity;
          to[2 * i] = car.position;
          to[2 * i + 1] = car.velocity;
          actions[i] = action;
          rewards[i] = -1;
          terminated[i] = car.arrived() ? 1 : 0;
          truncated[i] = stops && !car.arrived() ? 1 : 0;
        }
      });
  const Count side =
      std::max<Count>(2, std::lround(std::sqrt(static_cast<double>(size) / run.per_vertex)));
  return {Log{.dimension = 2,
              .states = std::move(from),
              .next_states = std::move(to),
              .rewards = std::move(rewards),
              .terminated = std::move(terminated),
              .truncated = std::move(truncated),
              .actions = std::move(actions),
              .axis_names = {"position", "velocity"}},
          {.text = fmt::format("kuhn:{0}x{0}", side)}};
}

const Registry<ExampleKind> car_kind(
    {{"mountain-car", "mountain-car[:TRANSITIONS]",
      "10^7 steps from uniform points, pushing along the velocity"},
     [](const Spec& spec, std::uint64_t seed) {
       return drive(spec, seed, {10'000'000, 10, 0, false});
     },
     true});
const Registry<ExampleKind> medium_car_kind(
    {{"mountain-car-medium", "mountain-car-medium[:TRANSITIONS]",
      "10^6 steps from uniform points, with 30% random actions"},
     [](const Spec& spec, std::uint64_t seed) {
       return drive(spec, seed, {1'000'000, 25, 0.3, false});
     },
     true});
const Registry<ExampleKind> episodic_car_kind(
    {{"mountain-car-episodes", "mountain-car-episodes[:TRANSITIONS]",
      "10^6 steps in episodes, with 30% random actions"},
     [](const Spec& spec, std::uint64_t seed) {
       return drive(spec, seed, {1'000'000, 25, 0.3, true});
     },
     true});
const Registry<ExampleKind> random_car_kind(
    {{"mountain-car-random", "mountain-car-random[:TRANSITIONS]",
      "10^5 random actions from uniform points, for control"},
     [](const Spec& spec, std::uint64_t seed) {
       return drive(spec, seed, {100'000, 100, 1, false});
     },
     true});

}  // namespace

Car Car::step(int action) const {
  const double force = 0.001 * (action - 1) - 0.0025 * std::cos(3 * position);
  const double speed = std::clamp(velocity + force, -top_speed, top_speed);
  const double place = std::clamp(position + speed, left_wall, right_wall);
  return {place, place == left_wall ? std::max(speed, 0.0) : speed};
}

bool Car::arrived() const { return position >= goal && velocity >= 0; }

}  // namespace bellwether
