#include "support/meshes.hpp"

#include <numeric>

namespace bellwether::testing {

Mesh random_mesh(Random& random, int dimension, Index splits, std::vector<double>* vertices) {
  const Count corners = dimension + 1;
  std::vector<double> points(corners * dimension);
  for (Count a = 0; a < dimension; ++a) points[(a + 1) * dimension + a] = dimension;
  std::vector<Index> simplices(corners);
  std::iota(simplices.begin(), simplices.end(), 0);
  for (Index split = 0; split < splits; ++split) {
    const Count first =
        corners * random.integer(0, static_cast<Index>(std::ssize(simplices) / corners - 1));
    const std::vector<Index> parent(simplices.begin() + first, simplices.begin() + first + corners);
    simplices.erase(simplices.begin() + first, simplices.begin() + first + corners);
    Eigen::VectorXd centre = Eigen::VectorXd::Zero(dimension);
    double total = 0;
    for (Count k = 0; k < corners; ++k) {
      const double weight = random.uniform(0.5, 1);
      centre +=
          weight * Eigen::Map<Eigen::VectorXd>(&points[Count{parent[k]} * dimension], dimension);
      total += weight;
      simplices.insert(simplices.end(), parent.begin(), parent.end());
      simplices[simplices.size() - corners + k] = static_cast<Index>(corners + split);
    }
    for (const double x : centre) points.push_back(x / total);
  }
  if (vertices != nullptr) *vertices = points;
  return {dimension, std::move(points), std::move(simplices)};
}

}  // namespace bellwether::testing
