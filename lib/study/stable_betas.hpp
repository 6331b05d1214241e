#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "bellwether/study.hpp"

namespace bellwether {

struct Stability {
  bool converges = false;  ///< Whether that was shown.
  /// If it converges and all eigenvalues l are known: the least -Re l / |l|.
  std::optional<double> damping{};
};

[[nodiscard]] Stability stability_of(const Analysis& analysis, bool whole_spectrum);

struct StabilitySearch {
  std::function<Stability(double beta)> stability;
  /// A real eigenvalue is zero at each of these, and usually changes its sign.
  std::vector<double> singular_betas;
  double resolution = 0;  ///< How closely an interval's ends are located.
  /// Besides the known betas and the gaps between the singular ones, try this many evenly spaced.
  Count extra_samples = 0;
};

/// The intervals of convergence, within the range of the betas whose verdicts are `known`. An end
/// is a beta that converges, or a singular one beside it. A complex pair that crosses the
/// imaginary axis and returns between two samples is found by the dip in the damping around it.
[[nodiscard]] std::vector<BetaInterval> find_stable_betas(std::map<double, Stability> known,
                                                          const StabilitySearch& search);

}  // namespace bellwether
