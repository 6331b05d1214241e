#pragma once

#include "sparse/triangles.hpp"
#include "sparse/vectors.hpp"

namespace bellwether {

/// An incomplete LU factorization without fill, of one diagonal block of A for each thread.
class IncompleteLu {
 public:
  /// A symmetric matrix gets symmetric factors.
  IncompleteLu(const Matrix& a, bool symmetric);

  /// x = (L U)^-1 b. It is zero where A has a zero row.
  void solve(ConstSpan b, Span x) const;

 private:
  std::vector<TriangleBlock> blocks_;
  Buffer<double> inverse_pivots_;
};

/// Solving with such factors, as a preconditioner.
[[nodiscard]] LinearMap incomplete_inverse(const Matrix& a, bool symmetric);

}  // namespace bellwether
