#pragma once

#include "bellwether/matrix.hpp"
#include "sparse/vectors.hpp"

namespace bellwether {

/// Below this times the norm, a singular value of an equilibrated matrix counts as zero. Assembly
/// leaves rounding errors of up to about 1e-14 there.
inline constexpr double rank_tolerance = 1e-13;

/// Powers of two R and C such that each nonzero row and column of R A C has a largest entry near 1.
/// Rank is judged on R A C, so that a small feature is not mistaken for a dependent one.
struct Equilibration {
  explicit Equilibration(const CsrView& a);

  /// Where z is a null vector this is at most `rank_tolerance`: it is the norm of R A z, relative
  /// to those of C^-1 z and R A C. With Side::left, the same for the transpose.
  [[nodiscard]] double null_defect(const CsrView& a, ConstSpan z, Side side = Side::right) const;

  /// The norm of C^-1 x.
  [[nodiscard]] double length(ConstSpan x) const { return weighted_norm(inverse_columns, x); }

  Buffer<double> rows, columns, inverse_columns;
  /// The largest absolute row sum of R A C, and at least 1.
  double norm = 1;
};

}  // namespace bellwether
