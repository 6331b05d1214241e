#include <boost/test/unit_test.hpp>

#include "base/job.hpp"
#include "solve/krylov.hpp"
#include "sparse/csr.hpp"
#include "sparse/incomplete_lu.hpp"
#include "sparse/relaxation.hpp"
#include "sparse/sweeper.hpp"
#include "support/dense.hpp"
#include "support/random.hpp"

namespace bellwether::testing {
namespace {

/// A discounted chain whose successors lie within `reach`, with rows of very different sizes. A
/// share of the rows is zero.
Matrix scaled_chain(Random& random, Index n, Index reach, double zero_share) {
  Entries entries(n);
  for (Index i = 0; i < n; ++i) {
    if (random.uniform() < zero_share) continue;
    const double scale = std::pow(10.0, random.uniform(-60, 60));
    const Index successors = random.integer(3, 9);
    entries.add(i, i, -scale);
    for (Index k = 0; k < successors; ++k) {
      entries.add(i, (i + n + random.integer(-reach, reach)) % n, 0.98 * scale / successors);
    }
  }
  return entries.matrix();
}

/// Checks that `improve(goal, a, w)` finds a solution that was planted, and leaves the weight of a
/// zero row as it was.
template <class Improve>
void check_planted(unsigned seed, Index n, Index reach, const Improve& improve) {
  Random random(seed);
  const Matrix a = scaled_chain(random, n, reach, seed % 2 == 0 ? 0 : 0.002);
  const Buffer<double> want = gaussian(n, seed);
  Buffer<double> b(n);
  multiply(a.view(), want, b);
  scale_by(-1, b);
  Buffer<double> w = zeros(n);
  for (Index i = 0; i < n; ++i) w[i] = is_zero_row(a.view(), i) ? want[i] : 0;
  const Execution execution{.threads = static_cast<int>(1 + seed % 5)};
  const Job job(execution);
  const StoppingTest test(System(a, std::move(b)), {}, 1e-12);
  BOOST_TEST(improve(goal_of(test), a.view(), w).error <= 1e-12, "seed " << seed);
  add_scaled(-1, want, w);
  BOOST_TEST(norm(w) < 1e-9 * norm(want), "seed " << seed);
  for (Index i = 0; i < n; ++i) {
    if (is_zero_row(a.view(), i)) BOOST_TEST(w[i] == 0);
  }
}

bool recovers(const Matrix& a) {
  return recovers_random_vector(a.view(), KrylovMethod::bicgstab, tuned_product(a),
                                incomplete_inverse(a, false), 500);
}

}  // namespace

BOOST_AUTO_TEST_CASE(relaxation_solves_a_chain_that_mixes_fast) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const Index n = seed < 5 ? 203 : 60'001;
    check_planted(seed, n, n, improve_by_relaxation);
  }
}

BOOST_AUTO_TEST_CASE(single_precision_steps_reach_double_precision_at_any_scale) {
  for (unsigned seed = 0; seed < 15; ++seed) {
    const Index n = seed < 5 ? 1 + 7 * static_cast<Index>(seed) : 60'001;
    check_planted(seed, n, seed < 10 ? std::min(n, 20) : n,
                  [](const Goal& goal, const CsrView& a, Span w) {
                    return improve_by_splitting(goal, a, 500, w);
                  });
  }
}

BOOST_AUTO_TEST_CASE(incomplete_factors_of_a_full_band_are_exact_at_every_row_length) {
  constexpr Index n = 60;
  for (Index below = 0; below < 12; ++below) {
    for (Index above = 0; above < 12; ++above) {
      Random random(12 * below + above);
      Entries entries(n);
      for (Index i = 0; i < n; ++i) {
        for (Index j = std::max(i - below, 0); j <= std::min(i + above, n - 1); ++j) {
          entries.add(i, j, i == j ? -1.0 - below - above : random.uniform());
        }
      }
      const Matrix a = entries.matrix();
      const Eigen::VectorXd want = random.normal(n, 1);
      Buffer<double> x(n);
      IncompleteLu(a, false).solve(vector_of(dense(a) * want), x);
      BOOST_TEST(relative_error(dense(Vector(x)), want) < 1e-6, below << " and " << above);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_random_vector_is_recovered_only_from_a_nonsingular_matrix) {
  for (const Index side : {12, 20, 30}) {
    BOOST_TEST(recovers(grid_walk(side, 0.99, 0.6)));
    BOOST_TEST(!recovers(grid_walk(side, 1, 0.6)));
  }
}

}  // namespace bellwether::testing
