#include "features/simplex.hpp"

#include <algorithm>
#include <numeric>

namespace bellwether {

// Each edge in turn is added to the pseudo-inverse of those before it, as in Greville's method.
bool SimplexGeometry::dual_basis(std::span<const Index> corners, double* dual) {
  // The squared sine of the least angle between an edge and the span of the others.
  constexpr double flat = 1e-24;
  const int d = dimension_;
  const auto count = static_cast<Count>(corners.size() - 1);
  const auto dot_of = [d](const double* x, const double* y) {
    return std::inner_product(x, x + d, y, 0.0);
  };
  const auto subtract = [d](double factor, const double* x, double* y) {
    for (int a = 0; a < d; ++a) y[a] -= factor * x[a];
  };
  edges_.resize(count * d);
  for (Count k = 0; k < count; ++k) {
    double* edge = edges_.data() + k * d;
    double* normal = dual + k * d;
    for (int a = 0; a < d; ++a)
      normal[a] = edge[a] = vertex(corners[k + 1])[a] - vertex(corners[0])[a];
    for (int pass = 0; pass < 2; ++pass) {
      for (Count j = 0; j < k; ++j)
        subtract(dot_of(dual + j * d, normal), edges_.data() + j * d, normal);
    }
    const double height = dot_of(normal, normal);
    if (!(height > flat * dot_of(edge, edge))) return false;
    for (int a = 0; a < d; ++a) normal[a] /= height;
    for (Count j = 0; j < k; ++j) subtract(dot_of(dual + j * d, edge), normal, dual + j * d);
  }
  return true;
}

// The nearest point is the projection, or else lies on a face opposite a negative weight.
void SimplexGeometry::approach(const std::vector<Index>& corners, const double* x, Nearest& best) {
  std::vector<double> dual((corners.size() - 1) * dimension_), weights(corners.size());
  if (!dual_basis(corners, dual.data())) return;
  weigh(corners, dual.data(), x, weights.data());
  double distance = 0;
  for (int a = 0; a < dimension_; ++a) {
    double gap = x[a];
    for (std::size_t k = 0; k < corners.size(); ++k) gap -= weights[k] * vertex(corners[k])[a];
    distance += gap * gap;
  }
  if (!(distance < best.distance)) return;
  if (*std::min_element(weights.begin(), weights.end()) >= 0) {
    best = {distance, corners, weights};
    return;
  }
  for (std::size_t k = 0; k < corners.size(); ++k) {
    if (weights[k] >= 0) continue;
    std::vector<Index> face = corners;
    face.erase(face.begin() + static_cast<Count>(k));
    approach(face, x, best);
  }
}

}  // namespace bellwether
