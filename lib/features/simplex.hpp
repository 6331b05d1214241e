#pragma once

#include <span>
#include <vector>

#include "bellwether/core.hpp"

namespace bellwether {

/// The geometry of simplices that share an array of row-major vertices. It keeps scratch memory,
/// so a thread needs its own.
class SimplexGeometry {
 public:
  SimplexGeometry(int dimension, const double* vertices)
      : dimension_(dimension), vertices_(vertices) {}

  /// Fills `dual` with a row for each corner but the first, such that a point's barycentric weight
  /// is that row times the point less the first corner. Returns false if the corners are flat.
  bool dual_basis(std::span<const Index> corners, double* dual);

  /// The weight of each corner at the projection of x on their affine hull.
  void weigh(std::span<const Index> corners, const double* dual, const double* x,
             double* weights) const {
    const double* origin = vertex(corners[0]);
    double rest = 1;
    for (std::size_t k = 1; k < corners.size(); ++k) {
      double weight = 0;
      for (int a = 0; a < dimension_; ++a) weight += *dual++ * (x[a] - origin[a]);
      weights[k] = weight;
      rest -= weight;
    }
    weights[0] = rest;
  }

  /// A point of a face, and its squared distance from somewhere.
  struct Nearest {
    double distance;
    std::vector<Index> corners{};
    std::vector<double> weights{};
  };

  /// Replaces `best` if the simplex has a point nearer to x.
  void approach(const std::vector<Index>& corners, const double* x, Nearest& best);

  [[nodiscard]] const double* vertex(Index v) const { return vertices_ + Count{v} * dimension_; }

 private:
  int dimension_;
  const double* vertices_;
  std::vector<double> edges_;
};

}  // namespace bellwether
