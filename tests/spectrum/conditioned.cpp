#include "spectrum/conditioned.hpp"

#include <boost/test/unit_test.hpp>

#include "support/random.hpp"

namespace bellwether::testing {

BOOST_AUTO_TEST_CASE(conditions_and_vectors_follow_without_a_full_eigensystem) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Index n = seed == 0 ? 200 : random.integer(1, 30);
    const MatrixXd a = random.normal(n, n);
    const Eigensystem full = eigensystem(a, true);
    const ConditionedValues found = conditioned_values(a, 1, MatrixXd::Zero(n, n));
    BOOST_REQUIRE(found.values.size() == n);
    for (Index j = 0; j < std::min(n, 10); ++j) {
      Eigen::Index same = 0;
      BOOST_TEST((full.values.array() - found.values[j]).abs().minCoeff(&same) < 1e-10);
      BOOST_TEST(std::abs(found.errors[j] / full.sensitivity[same] - 1) < 1e-8);
      const double overlap = std::abs(eigenvector_of(a, found.values[j]).dot(full.right.col(same)));
      BOOST_TEST(overlap > 1 - 1e-8, "seed " << seed);
    }
  }
}

BOOST_AUTO_TEST_CASE(noise_in_the_entries_moves_no_eigenvalue_beyond_its_error) {
  Random random(1);
  constexpr Index n = 12;
  const VectorXd scales = (8 * random.normal(n, 1)).array().exp();
  const MatrixXd a = scales.asDiagonal() * random.normal(n, n) * scales.cwiseInverse().asDiagonal();
  const MatrixXd noise = 1e-8 * a.cwiseAbs();
  const ConditionedValues found = conditioned_values(a, 0, noise);
  const ConditionedValues moved = conditioned_values(a + noise, 0, noise);
  for (Index j = 0; j < n; ++j) {
    BOOST_TEST((moved.values.array() - found.values[j]).abs().minCoeff() <= found.errors[j]);
    BOOST_TEST(found.errors[j] < 1e-4);
  }
}

}  // namespace bellwether::testing
