#pragma once

#include "sparse/triangles.hpp"
#include "sparse/vectors.hpp"

namespace bellwether {

/// A x = r for a diagonally dominant A, in single precision, preconditioned from both sides by A's
/// own triangles. With each row divided by a pivot, A = L + K + U + E, where K is diagonal and E
/// joins the threads' blocks. The product with (I + L)^-1 A (I + U)^-1 then reads each entry once,
/// as a product with A would (Eisenstat's trick). On a stencil, this is the incomplete LU. One call
/// at a time.
class SplitSystem {
 public:
  /// Whether the rows are dominant by enough of a margin for single precision, judged by a sample.
  [[nodiscard]] static bool suits(const CsrView& a);

  explicit SplitSystem(const CsrView& a);

  /// The right side v that stands for r. It is scaled by the factor that is returned.
  double reduce(ConstSpan r, std::span<float> v);
  void multiply(std::span<const float> v, std::span<float> product);
  /// x = `factor` times the solution that v stands for. It is zero where A has a zero row.
  void restore(std::span<const float> v, double factor, Span x);

 private:
  struct Crossing {
    Index row, column;
    float value;
  };

  Buffer<Crossing> factor(const CsrView& a, TriangleBlock& block);

  std::vector<TriangleBlock> blocks_;
  std::vector<Buffer<Crossing>> crossings_;  ///< E, by block.
  Buffer<double> inverse_pivots_;            ///< Zero for a zero row.
  Buffer<float> middle_;                     ///< K - 2 I.
  Buffer<float> upper_solution_, lower_solution_;
};

}  // namespace bellwether
