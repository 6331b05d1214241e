#include <Eigen/QR>
#include <boost/test/unit_test.hpp>

#include "bellwether/analyze.hpp"
#include "bellwether/methods.hpp"
#include "bellwether/solve.hpp"
#include "support/dense.hpp"
#include "support/systems.hpp"

namespace bellwether::testing {
namespace {

Problem random_problem(Random& random, unsigned seed) {
  if (seed % 3 == 0) {
    const Log log = pendulum_log(random, random.integer(30, 600), random.integer(1, 40), 1);
    return {log, KuhnGrid(log.bounds(), {random.integer(2, 5), random.integer(2, 5)})};
  }
  const Index states = random.integer(4, 40);
  const Log log = id_log(random, states, Count{states} * random.integer(1, 10));
  if (seed % 6 == 1) return Problem(log);
  const Index features = random.integer(3, states);
  const Index seen = Problem(log).domain().states;
  return {log, sparse(random_features(random, seen, features, random.integer(0, 2)))};
}

double contraction(const Spectrum& spectrum, double alpha) {
  double largest = 0;
  for (const auto lambda : spectrum) largest = std::max(largest, std::abs(1.0 + alpha * lambda));
  return largest;
}

/// The fixed point in w0 + range(A): w0 + A y with A^2 y = -(A w0 + b).
Eigen::VectorXd dense_limit(const System& system, const Eigen::VectorXd& w0) {
  const Eigen::MatrixXd a = dense(system);
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr(a);
  qr.setThreshold(1e-12);
  const Eigen::MatrixXd range = Eigen::MatrixXd(qr.householderQ()).leftCols(qr.rank());
  qr.compute(a * range);
  const Eigen::VectorXd rhs = -(a * w0 + dense(system.rhs()));
  return w0 + range * Eigen::VectorXd(qr.solve(rhs));
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_verdict_the_iteration_and_both_solvers_agree_on_random_logs) {
  int iterated = 0;
  int singular = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const std::array<Method, 3> methods = {TD{}, RG{}, H2{random.uniform()}};
    const System system = assemble(random_problem(random, seed), methods.at(random.integer(0, 2)),
                                   random.uniform(0.5, 0.999));
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    const DenseReference reference = dense_reference(dense(system));
    const Analysis analysis = analyze(system);
    BOOST_TEST(name(analysis.verdict) == (reference.alpha_limit ? "converges" : "diverges"));
    if (analysis.verdict != Verdict::converges) continue;
    BOOST_TEST(contraction(reference.nonzero, 0.98 * *analysis.alpha_limit) < 1);
    BOOST_TEST(contraction(reference.nonzero, 1.02 * *analysis.alpha_limit) > 1);

    const Vector w0 = vector_of(random.normal(system.size(), 1));
    const double rate = 0.98 * *analysis.alpha_limit;
    if (std::log(1e-12) / std::log(contraction(reference.nonzero, rate)) > 100'000) continue;
    ++iterated;
    singular += analysis.singular == true ? 1 : 0;
    const Eigen::VectorXd want = dense_limit(system, dense(w0));
    for (const Solution& solution :
         {iterate(system, {.alpha = rate, .tol = 1e-10, .w0 = w0}),
          solve(system, {Solver::krylov, 1e-10, w0}), solve(system, {Solver::direct, 1e-10, w0})}) {
      BOOST_TEST(name(solution.status) == "converged");
      BOOST_TEST(relative_error(solution.weights(), want) < 1e-6);
      BOOST_TEST((solution.uniqueness != Uniqueness::fixed_point));
    }
    const Solution beyond = iterate(system, {.alpha = 1.02 * *analysis.alpha_limit, .w0 = w0});
    BOOST_TEST(name(beyond.status) == "diverged");
  }
  BOOST_TEST(iterated >= 150);
  BOOST_TEST(singular >= 50);
}

BOOST_AUTO_TEST_CASE(proposition_1s_rate_is_safe_for_residual_gradient_on_a_kuhn_grid) {
  for (unsigned seed = 0; seed < 90; seed += 3) {
    Random random(seed);
    const Analysis analysis =
        analyze(assemble(random_problem(random, seed), RG{}, random.uniform()));
    BOOST_TEST(analysis.proposition1_rate.value() <= analysis.alpha_limit.value());
  }
}

}  // namespace bellwether::testing
