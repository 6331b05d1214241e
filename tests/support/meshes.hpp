#pragma once

#include "bellwether/features.hpp"
#include "support/random.hpp"

namespace bellwether::testing {

/// An irregular triangulation that covers the unit box: one large simplex, split at random points.
[[nodiscard]] Mesh random_mesh(Random& random, int dimension, Index splits,
                               std::vector<double>* vertices = nullptr);

}  // namespace bellwether::testing
