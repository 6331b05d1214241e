#pragma once

// What the two papers say of fixed points, beyond finding one.

#include <memory>
#include <optional>

#include "bellwether/solve.hpp"

namespace bellwether {

/// The map whose fixed point is H2's: f(w) minimises, over u,
///
///   beta |T(Phi u) - Phi u|^2 + (1 - beta) |T(Phi w) - Phi u|^2.
///
/// Repeating it need not converge. It is immutable and cheap to copy.
class BELLWETHER_API HybridMap {
 public:
  /// Prepares solves with one matrix. Throws Error unless the system is that of TD(0), residual
  /// gradient or H2.
  explicit HybridMap(const System& system, const Execution& execution = {});

  [[nodiscard]] Vector operator()(const Vector& weights) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

/// Whether all fixed points have the same Bellman error, as those of a consistent method do: that
/// is, whether Theta is zero on the null space of A. It factors A. It is empty for a raw system,
/// where the factors do not fit in memory, and where rounding leaves the answer unclear.
[[nodiscard]] BELLWETHER_API std::optional<bool> same_bellman_error(
    const System& system, const Execution& execution = {});

/// Whether `solution` is one of many fixed points, and `same_bellman_error` costs next to nothing.
[[nodiscard]] BELLWETHER_API bool consistency_is_worth_asking(const System& system,
                                                              const Solution& solution);

}  // namespace bellwether
