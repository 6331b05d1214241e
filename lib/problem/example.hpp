#pragma once

#include <cstdint>

#include "bellwether/examples.hpp"
#include "features/spec.hpp"

namespace bellwether {

/// How an example is made from its name. It has at most one field, its size.
struct ExampleKind {
  Choice choice;
  Example (*make)(const Spec& spec, std::uint64_t seed);
  /// Where ranks run in step: whether each makes its own share. Otherwise the first makes it all.
  bool divides = false;
};

/// The first of this rank's share of `count` things, and how many it has.
[[nodiscard]] std::pair<Count, Count> example_share(Count count);

/// An example's size, which is at least `least`.
[[nodiscard]] Index example_size(const Spec& spec, Index usual, Index least);

/// SplitMix64. Its numbers are the same with every standard library, and a stream is cheap enough
/// to start one for each state, so that examples do not depend on the number of threads.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) : state_(seed) {
    state_ = next() ^ stream;
    state_ = next();
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  Index below(Index count) { return static_cast<Index>(uniform() * count); }

 private:
  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

/// The mountain car of Moore, and of Sutton and Barto.
struct Car {
  double position = 0, velocity = 0;

  /// Action 0 pushes left, 1 coasts, and 2 pushes right.
  [[nodiscard]] Car step(int action) const;
  [[nodiscard]] bool arrived() const;
};

}  // namespace bellwether
