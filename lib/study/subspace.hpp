#pragma once

#include <vector>

#include "study/path.hpp"

namespace bellwether {

/// The span of the solutions at some betas. The solution is a smooth, rational function of beta, so
/// a few of them hold most of its digits at any other.
class SolutionSubspace {
 public:
  /// A residual's rows are multiplied by `weights`.
  SolutionSubspace(const Path& path, Buffer<double> weights);

  /// It does nothing once the subspace is full, or if it already holds w.
  void add(ConstSpan w);

  /// The weights in the subspace whose residual at this beta is least.
  [[nodiscard]] Buffer<double> best_at(double beta) const;

 private:
  using Coordinates = std::vector<double>;
  /// The coordinates in `images_` of something at beta 0, and at beta 1.
  struct Ends {
    Coordinates td, rg;
  };

  [[nodiscard]] Coordinates add_image(Buffer<double> x);

  const Path& path_;
  Buffer<double> weights_;
  std::size_t capacity_;
  /// Orthonormal bases: of the solutions, and of b and their products with A at both ends. In the
  /// second, every beta's least-squares problem is a tiny one.
  std::vector<Buffer<double>> solutions_, images_;
  Ends rhs_;
  std::vector<Ends> products_;
};

}  // namespace bellwether
