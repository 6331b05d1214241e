#include "bellwether/analyze.hpp"

#include <boost/test/unit_test.hpp>
#include <numbers>

#include "bellwether/examples.hpp"
#include "bellwether/methods.hpp"
#include "sparse/csr.hpp"
#include "sparse/vectors.hpp"
#include "support/dense.hpp"
#include "support/systems.hpp"

namespace bellwether::testing {
namespace {

using Eigen::MatrixXd;

System baird(const Method& method, double gamma) {
  const Example example = make_example("baird");
  return assemble(Problem(example.data, example.features), method, gamma);
}

std::string verdict_of(const System& system, const AnalyzeOptions& options = {}) {
  return std::string(name(analyze(system, options).verdict));
}

/// The verdict if the dense evidence and the probe agree on it.
std::string both_verdicts(const System& system) {
  const std::string by_dense = verdict_of(system);
  const std::string by_probe = verdict_of(system, {.dense_limit = 0});
  return by_dense == by_probe ? by_dense : by_dense + " but " + by_probe;
}

bool has_eigenvalue(const Analysis& analysis, double want, double tolerance) {
  return std::ranges::any_of(analysis.spectrum,
                             [&](auto l) { return std::abs(l - want) <= tolerance; });
}

void check_bounds_hold(const Analysis& analysis, double limit) {
  BOOST_REQUIRE(name(analysis.verdict) == "converges");
  BOOST_TEST(analysis.alpha_limit_bounds->low <= limit * (1 + 1e-12));
  BOOST_TEST(analysis.alpha_limit_bounds->high.value_or(infinity) >= limit * (1 - 1e-12));
}

}  // namespace

BOOST_AUTO_TEST_CASE(residual_gradient_on_baird_has_the_published_figures) {
  const Analysis analysis = analyze(baird(RG{}, 0.9));
  for (const double lambda : {-0.0204, -4.0, -12.7296})
    BOOST_TEST(has_eigenvalue(analysis, lambda, 5e-5));
  BOOST_TEST(std::abs(*analysis.alpha_limit - 0.1571) < 5e-5);
  BOOST_TEST(std::abs(*analysis.alpha_optimal - 0.1569) < 5e-5);
}

BOOST_AUTO_TEST_CASE(td_on_baird_has_the_published_figures) {
  const Analysis analysis = analyze(baird(TD{}, 0.4));
  for (const double lambda : {-3.0, -4.0, -5.2})
    BOOST_TEST(has_eigenvalue(analysis, lambda, 1e-12));
  BOOST_TEST(std::abs(*analysis.alpha_limit - 2 / 5.2) < 1e-12);
  BOOST_TEST(std::abs(*analysis.alpha_optimal - 0.244) < 5e-4);
  BOOST_TEST(
      (analysis.theorem1.a == true && analysis.theorem1.b == true && analysis.theorem1.c == true));
}

BOOST_AUTO_TEST_CASE(bairds_eigenvalues_follow_the_published_formulas) {
  for (const double g : {0.0, 0.2, 0.4, 0.99}) {
    const double rg = std::sqrt(121 + g * (-812 + g * (2102 + g * (-2380 + g * 1225))));
    const double td = std::sqrt(121 - 406 * g + 289 * g * g);
    for (const double sign : {-1, 1}) {
      BOOST_TEST(has_eigenvalue(analyze(baird(RG{}, g)),
                                (-15 + 34 * g - 35 * g * g + sign * rg) / 2, 1e-10));
      BOOST_TEST(has_eigenvalue(analyze(baird(TD{}, g)), (-15 + 17 * g + sign * td) / 2, 1e-10));
    }
  }
}

BOOST_AUTO_TEST_CASE(td_on_baird_converges_exactly_below_fifteen_seventeenths) {
  for (const double gamma : {0.88, 15.0 / 17 - 1e-9})
    BOOST_TEST(verdict_of(baird(TD{}, gamma)) == "converges");
  for (const double gamma : {15.0 / 17, 15.0 / 17 + 1e-9, 0.89, 0.9}) {
    BOOST_TEST(verdict_of(baird(TD{}, gamma)) == "diverges");
  }
  // Two over the spectral radius would be 0.5.
  BOOST_TEST(std::abs(*analyze(baird(TD{}, 0.88)).alpha_limit * 78 - 1) < 1e-9);
}

BOOST_AUTO_TEST_CASE(drift_is_told_from_convergence_and_divergence) {
  Random random(1);
  BOOST_TEST(both_verdicts({sparse(MatrixXd{{0, 1}, {0, 0}}), {0, 0}}) == "drifts");
  BOOST_TEST(both_verdicts({sparse(MatrixXd{{-1, 0}, {0, 0}}), {1, 1e-20}}) == "drifts");
  BOOST_TEST(both_verdicts({sparse(chain(4, 1, true)), {1, 1, 1, 1}}) == "drifts");
  BOOST_TEST(both_verdicts({sparse(chain(4, 1, true)), {1, -1, 0.5, -0.5}}) == "converges");
  BOOST_TEST(both_verdicts({sparse(MatrixXd{{0, 1}, {-1, 0}}), {1, 1}}) == "diverges");
  BOOST_TEST(both_verdicts({sparse(MatrixXd::Zero(2, 2)), {0, 0}}) == "converges");

  // One closed class feeds another, which neither block's eigenvalues show.
  MatrixXd classes = MatrixXd::Zero(6, 6);
  classes.topLeftCorner(3, 3) = classes.bottomRightCorner(3, 3) = chain(3, 1, true);
  BOOST_TEST(both_verdicts(consistent_system(sparse(classes))) == "converges");
  classes(0, 4) = 0.5;
  BOOST_TEST(both_verdicts(consistent_system(sparse(classes))) == "drifts");

  Spectrum spectrum = {0, 0, 0};
  for (int k = 0; k < 60; ++k) spectrum.emplace_back(-random.uniform(0.1, 1), random.integer(0, 1));
  MatrixXd a = with_eigenvalues(spectrum);
  const System singular = consistent_system(sparse(rotated(a, random)));
  BOOST_TEST(both_verdicts(singular) == "converges");
  BOOST_TEST(both_verdicts({*singular.matrix(), gaussian(singular.size(), 1)}) == "drifts");
  a(0, 1) = 1;
  BOOST_TEST(both_verdicts(consistent_system(sparse(rotated(a, random)))) == "drifts");
}

BOOST_AUTO_TEST_CASE(a_large_closed_class_drifts_unless_its_mean_reward_is_zero) {
  const Matrix a = grid_walk(80, 1, 0.5);
  for (const Filter filter : {Filter::automatic, Filter::polynomial}) {
    BOOST_TEST(verdict_of(consistent_system(a), {.tolerance = infinity, .filter = filter}) ==
               "converges");
    BOOST_TEST(verdict_of({a, std::vector(a.rows(), 1.0)},
                          {.tolerance = infinity, .filter = filter}) == "drifts");
  }
}

BOOST_AUTO_TEST_CASE(a_rarely_visited_feature_decides_however_small_its_mass) {
  for (const double mass : {1e-9, 1e-13, 1e-19}) {
    for (const double sign : {1, -1}) {
      Random random(2);
      MatrixXd a = MatrixXd::Zero(81, 81);
      a.topLeftCorner(80, 80) = rotated(chain(80, 0.9, true), random);
      a(80, 80) = sign * 0.8 * mass;
      a(80, 0) = 0.1 * mass;
      a(0, 80) = 0.01;
      const System system = consistent_system(sparse(a));
      BOOST_TEST(both_verdicts(system) == (sign > 0 ? "diverges" : "converges"));
      if (sign > 0) BOOST_TEST(analyze(system).mode_features.at(0).feature == 80);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_biased_walk_gets_no_bound_from_an_ill_conditioned_eigenvalue) {
  const double limit = 2 / (1 + 0.99 * 0.8 * std::cos(std::numbers::pi / 200));
  MatrixXd walk = -MatrixXd::Identity(200, 200);
  for (Index i = 0; i < 200; ++i) {
    walk(i, std::min(i + 1, 199)) += 0.99 * 0.8;
    walk(i, std::max(i - 1, 0)) += 0.99 * 0.2;
  }
  for (const Index dense_limit : {0, 1000}) {
    check_bounds_hold(analyze(consistent_system(sparse(walk)), {.dense_limit = dense_limit}),
                      limit);
    check_bounds_hold(
        analyze(consistent_system(sparse(walk.transpose())), {.dense_limit = dense_limit}), limit);
  }
}

BOOST_AUTO_TEST_CASE(a_tiny_singular_value_is_not_taken_for_a_zero_eigenvalue) {
  for (const auto& [n, up, down] : {std::tuple(20, 10.0, 0.02), std::tuple(25, 4.0, 0.05),
                                    std::tuple(8, 100.0, 0.002), std::tuple(130, 1.2, 0.05)}) {
    MatrixXd a = chain(n, up, false);
    a.diagonal(-1).setConstant(down);
    const double radius = 1 + 2 * std::sqrt(up * down) * std::cos(std::numbers::pi / (n + 1));
    for (const MatrixXd& matrix : {a, MatrixXd(a.transpose())}) {
      for (const Index dense_limit : {0, 1000}) {
        const Analysis analysis = analyze(consistent_system(sparse(matrix)),
                                          {.budget = 1e-3, .dense_limit = dense_limit});
        if (analysis.verdict != Verdict::undecided) check_bounds_hold(analysis, 2 / radius);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(huge_weights_in_one_block_do_not_hide_a_drift_in_another) {
  const System system(sparse(MatrixXd{{-1, 1, 0}, {1, -1, 0}, {0, 0, -1e-13}}), {1, 1, 1});
  BOOST_TEST(both_verdicts(system) == "drifts");
}

BOOST_AUTO_TEST_CASE(a_repeated_eigenvalue_is_still_bounded_closely) {
  const Analysis analysis = analyze(consistent_system(sparse(MatrixXd{{-1, 1}, {-1, -3}})));
  check_bounds_hold(analysis, 1);
  BOOST_TEST(analysis.alpha_limit_bounds->high.value_or(2) <
             1.0001 * analysis.alpha_limit_bounds->low);
}

BOOST_AUTO_TEST_CASE(the_recommended_rate_keeps_the_transient_small) {
  // Both have alpha_L = 2. In the second, an error grows 1e30 times at half of that.
  MatrixXd shear = chain(200, 0.9, false);
  shear.diagonal(2).setConstant(-0.9);
  for (const MatrixXd& a : {chain(200, 0.99, false), shear}) {
    const Analysis analysis = analyze(consistent_system(sparse(a)));
    check_bounds_hold(analysis, 2);
    Eigen::VectorXd error = Random(3).normal(200, 1).normalized();
    double peak = 0;
    for (int sweep = 0; sweep < 3000; ++sweep) {
      error += *analysis.alpha * (a * error);
      peak = std::max(peak, error.norm());
    }
    BOOST_TEST(peak < 1e3);
  }
}

BOOST_AUTO_TEST_CASE(lanczos_bounds_a_semidefinite_system_with_and_without_its_masses) {
  Random random(4);
  const Log log = pendulum_log(random, 5000, 50, 1);
  const System plain = assemble(Problem(log, KuhnGrid(log.bounds(), {15})), RG{}, 0.95);
  for (const System& system : {plain, precondition_by_mass(plain)}) {
    const Analysis analysis = analyze(system, {.dense_limit = 0});
    check_bounds_hold(analysis, *dense_reference(dense(system)).alpha_limit);
    BOOST_TEST(*analysis.alpha_limit_bounds->high <= 1.02 * analysis.alpha_limit_bounds->low);
  }
}

BOOST_AUTO_TEST_CASE(conditions_b_and_c_fail_where_the_rows_hide_a_direction) {
  // One state with phi = 1 and gamma phi' = 1: Theta = 0, so K = 0, but C is not.
  const auto two_states = [](const MatrixXd& phi, double reward) {
    const Model model{sparse(MatrixXd{{0, 1}, {0, 0}}), {reward, 0}, {1, 0}};
    return analyze(assemble(Problem(model, sparse(phi)), TD{}, 0.5));
  };
  const Analysis hidden = two_states(MatrixXd{{1}, {2}}, 0);
  BOOST_TEST((hidden.theorem1.b == true && hidden.theorem1.c == false));
  BOOST_TEST(name(hidden.verdict) == "converges");
  BOOST_TEST(name(two_states(MatrixXd{{1}, {2}}, 1).verdict) == "drifts");

  // Here C = I and Theta = [[0, 1], [0, 0]], so K is nilpotent.
  const Model model{sparse(MatrixXd{{0, 0, 1}, {0, 1, 0}, {0, 0, 0}}), {0, 0, 0}, {1, 1, 0}};
  const Analysis nilpotent =
      analyze(assemble(Problem(model, sparse(MatrixXd{{1, 0}, {0, 1}, {1, 1}})), TD{}, 1));
  BOOST_TEST((nilpotent.theorem1.b == false));
  BOOST_TEST(name(nilpotent.verdict) == "drifts");
}

BOOST_AUTO_TEST_CASE(a_spent_budget_or_a_cancellation_leaves_the_verdict_undecided) {
  Random random(5);
  const System system = consistent_system(sparse(rotated(chain(300, 0.99, true), random)));
  const Analysis spent = analyze(system, {.budget = 1e-8, .dense_limit = 0});
  BOOST_TEST(name(spent.verdict) == "undecided");
  BOOST_TEST(spent.findings.at(0).find("budget") != std::string::npos);
  const Analysis cancelled =
      analyze(system, {.execution = {.progress = [](const Progress&) { return false; }}});
  BOOST_TEST((cancelled.cancelled && cancelled.verdict == Verdict::undecided));
}

}  // namespace bellwether::testing
