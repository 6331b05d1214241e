#include "support/random.hpp"

#include <algorithm>
#include <numeric>

#include "sparse/csr.hpp"

namespace bellwether::testing {

Matrix Entries::matrix() const { return from_triplets(size_, size_, rows_, columns_, values_); }

Matrix grid_walk(Index side, double gamma, double forward, Random* shuffle) {
  std::vector<Index> number(Count{side} * side);
  std::iota(number.begin(), number.end(), 0);
  if (shuffle != nullptr) std::shuffle(number.begin(), number.end(), shuffle->engine());
  const auto state = [&](Index i, Index j) {
    return number[std::clamp(i, 0, side - 1) * side + std::clamp(j, 0, side - 1)];
  };
  Entries a(side * side);
  for (Index i = 0; i < side; ++i) {
    for (Index j = 0; j < side; ++j) {
      a.add(state(i, j), state(i, j), -1);
      for (const Index step : {1, -1}) {
        const double weight = gamma * (step > 0 ? forward : 1 - forward) / 2;
        a.add(state(i, j), state(i + step, j), weight);
        a.add(state(i, j), state(i, j + step), weight);
      }
    }
  }
  return a.matrix();
}

}  // namespace bellwether::testing
