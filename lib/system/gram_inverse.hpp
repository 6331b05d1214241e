#pragma once

#include "sparse/factorization.hpp"

namespace bellwether {

/// A generalised inverse of a Gram matrix G, which is often singular. It is linear and symmetric to
/// rounding, and gives some x with G x = b for each b in the range of G. It factors G, unless G is
/// large and so well conditioned that conjugate gradients do as well without the fill.
class GramInverse {
 public:
  /// Throws Error if G needs factors that cannot fit in memory.
  explicit GramInverse(const Matrix& gram);

  void operator()(ConstSpan b, Span x) const;
  /// The same to about 1%, for far less work. On entry, x is a guess at a multiple of the answer.
  void approximate(ConstSpan b, Span x) const;

 private:
  /// Conjugate gradients from x, scaled by the diagonal. Returns the relative residual.
  double improve(ConstSpan b, Span x, int steps, double tolerance) const;
  /// The same from zero. Says whether they converged within these steps.
  bool descend(ConstSpan b, Span x, int steps) const;

  Matrix gram_;
  Buffer<double> diagonal_;
  std::unique_ptr<const Factorization> factors_;
};

/// The diagonal of a Gram matrix, with 1 for a zero row.
[[nodiscard]] Buffer<double> gram_diagonal(const CsrView& gram);

}  // namespace bellwether
