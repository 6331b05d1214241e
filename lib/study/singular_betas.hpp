#pragma once

#include <vector>

#include "bellwether/study.hpp"
#include "study/path.hpp"

namespace bellwether {

/// Two singular betas closer than this count as one.
inline constexpr double singular_resolution = 1e-6;

struct SingularBetas {
  std::vector<double> found;             ///< Ascending.
  std::vector<BetaInterval> unexamined;  ///< Where the budget ended first.
};

/// The real eigenvalues, within `range`, of the pencil (1 - beta) A_td + beta A_rg, beyond the null
/// space that it has at every beta. `budget` multiplies the work that may be done.
[[nodiscard]] SingularBetas find_singular_betas(const Path& path, BetaInterval range,
                                                double budget);

}  // namespace bellwether
