#pragma once

#include "spectrum/knowledge.hpp"

namespace bellwether {

/// The rate below `limit` that minimises the largest |1 + alpha l|.
[[nodiscard]] double optimal_rate(const std::vector<Complex>& spectrum, double limit);

/// For a matrix whose rows are diagonally dominant: a rate with a margin, at which no error ever
/// grows in the maximum norm. `low` may raise the certified bound that the margin is kept from.
[[nodiscard]] std::optional<double> dominant_rate(const System& system, double low = 0);

struct Recommendation {
  double alpha = 0;
  double growth = 1;  ///< The most that a random error was seen to grow at it.
};

/// A rate with a margin below `knowledge.low`, and a transient that a lower rate would not reduce.
[[nodiscard]] Recommendation recommend_rate(const System& system, const Knowledge& knowledge);

/// About how many sweeps at this rate shrink the slowest mode by 1e-8.
[[nodiscard]] std::optional<double> sweeps_needed(const Knowledge& knowledge, double alpha);

}  // namespace bellwether
