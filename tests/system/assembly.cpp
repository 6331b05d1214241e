#include "bellwether/examples.hpp"
#include "bellwether/moments.hpp"
#include "support/rows.hpp"

namespace bellwether::testing {
namespace {

using Eigen::MatrixXd;

void check_system(const System& system, const DenseRows& rows, const MatrixXd& psi, double gamma) {
  BOOST_TEST(relative_error(dense(system), rows.weigh(psi, rows.theta(gamma))) < 1e-12);
  BOOST_TEST(relative_error(dense(system.rhs()), rows.weigh(psi, rows.rewards)) < 1e-12);
  BOOST_TEST(relative_error(dense(system.masses()), psi.cwiseAbs().transpose() * rows.weights) <
             1e-12);
  const CsrView& a = system.matrix()->view();
  BOOST_TEST(std::count(a.values, a.values + a.entries(), 0.0) == 0);
  // The checked constructor copies a matrix whose rows are not sorted.
  BOOST_TEST(Matrix(a).view().values == a.values);
}

Model cycle(Index states, std::vector<double> rewards) {
  Entries p(states);
  for (Index s = 0; s < states; ++s) p.add(s, (s + 1) % states, 1);
  return {.transitions = p.matrix(), .rewards = std::move(rewards)};
}

BOOST_AUTO_TEST_SUITE(assembly)

BOOST_AUTO_TEST_CASE(h2_follows_the_definition_for_every_map) {
  Random random(1);
  for (const char* spec : {"kuhn:5", "multilinear:4", "aggregate:3", "tiles:3:4", "rbf:4",
                           "polynomial:3", "fourier:2"}) {
    for (int dimension = 1; dimension <= 3; ++dimension) {
      const Log log = random_log(random, {.dimension = dimension,
                                          .places = random.integer(20, 400),
                                          .second_successors = dimension == 2});
      const Problem problem(log, {.text = spec});
      const DenseRows rows = dense_rows(log, problem.features());
      BOOST_TEST_CONTEXT(spec << " in " << dimension) {
        check_system(assemble(problem, TD{}, 0.9), rows, rows.phi, 0.9);
        check_system(assemble(problem, H2{0.3}, 0.9), rows, rows.phi - 0.27 * rows.second, 0.9);
        check_system(assemble(problem, RG{}, 0.9), rows, rows.phi - 0.9 * rows.second, 0.9);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(long_logs_agree_on_any_number_of_threads_and_repeat_to_the_bit) {
  Random random(2);
  // Few places make groups that span blocks; many make pieces that must be folded.
  for (const auto& [places, spec] :
       {std::pair{3, "kuhn:4"}, {9000, "kuhn:12"}, {30'000, "tiles:3:3"}, {30'000, "fourier:5"}}) {
    const Log log = random_log(random, {.transitions = 30'000, .places = places});
    const DenseRows rows = dense_rows(log, make_features({.text = spec}, {.bounds = log.bounds()}));
    for (const int threads : {1, 3}) {
      const Problem problem(log, {.text = spec}, {threads});
      BOOST_TEST(problem.counts().start_states == places);
      const System system = assemble(problem, H2{0.5}, 1, {.execution = {threads}});
      check_system(system, rows, rows.phi - 0.5 * rows.next, 1);
      BOOST_TEST(relative_error(dense(assemble(problem, H2{0.5}, 1, {.execution = {threads}})),
                                dense(system)) == 0);
    }
  }
}

BOOST_AUTO_TEST_CASE(scattered_features_are_folded_without_loss) {
  constexpr Index size = 200;
  Random random(3);
  const Log log = random_log(random, {.transitions = 120'000, .dimension = 1, .places = 120'000});
  const auto hashed = [](double x, int k) {
    return static_cast<Index>(x * 1e6 * (k + 1.37)) % size;
  };
  const CustomFeatures features(size, 1, [&](std::span<const double> x, SparseRow& row) {
    for (int k = 0; k < 2; ++k) row.push_back({hashed(x[0], k), 1});
  });
  MatrixXd a = MatrixXd::Zero(size, size);
  for (Count i = 0; i < log.size(); ++i) {
    for (int k = 0; k < 4; ++k) {
      a(hashed(log.states[i], k / 2), hashed(log.states[i], k % 2)) -= 1;
      a(hashed(log.states[i], k / 2), hashed(log.next_states[i], k % 2)) +=
          log.terminated[i] != 0 ? 0 : 0.5;
    }
  }
  BOOST_TEST(relative_error(dense(assemble(Problem(log, features), TD{}, 0.5, {.execution = {1}})),
                            a) == 0);
}

BOOST_AUTO_TEST_CASE(a_model_gives_the_same_rows_stored_or_by_callback) {
  Random random(4);
  const Model model = random_model(random, 40);
  const MatrixXd p = dense(model.transitions);
  const ImplicitModel implicit{40,
                               [&](Index state, SparseRow& successors) {
                                 for (Index next = 39; next >= 0; --next) {
                                   if (p(state, next) > 0)
                                     successors.push_back({next, p(state, next)});
                                 }
                                 return model.rewards[state];
                               },
                               model.distribution};
  for (const Features& features : {Features(Tabular(40)), Features(sparse(random.normal(40, 7))),
                                   Features(KuhnGrid({{0}, {39}}, {6}))}) {
    for (const Data& data : {Data(model), Data(implicit)}) {
      const Problem problem(data, features);
      const MatrixXd phi = dense(problem.feature_matrix());
      const DenseRows rows{phi, p * phi, {}, dense(model.rewards), dense(model.distribution)};
      check_system(assemble(problem, TD{}, 0.8), rows, phi, 0.8);
      check_system(assemble(problem, RG{}, 0.8), rows, -rows.theta(0.8), 0.8);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_other_rules_follow_their_definitions) {
  Random random(5);
  const Log log = random_log(random, {.discrete = true});
  const MatrixXd table = random.normal(60, 9).cwiseMax(0.0);
  const Problem problem(log, sparse(table));
  const DenseRows rows = dense_rows(log, problem.features());
  const auto divided = [](const MatrixXd& by_row, const Eigen::VectorXd& divisors) {
    return MatrixXd(divisors.cwiseMax(1e-300).cwiseInverse().asDiagonal() * by_row);
  };
  const Eigen::VectorXd squares = rows.phi.rowwise().squaredNorm();
  const MatrixXd active = rows.phi.cwiseSign();
  check_system(assemble(problem, Kaczmarz{}, 0.9), rows, divided(rows.phi, squares), 0.9);
  check_system(assemble(problem, NTD{0.3}, 0.9), rows, divided(rows.phi, squares.array() + 0.3),
               0.9);
  check_system(assemble(problem, Uniform{}, 0.9), rows, divided(active, active.rowwise().sum()),
               0.9);

  const MatrixXd psi = random.normal(60, 9);
  check_system(assemble(problem, CustomRule{.psi = sparse(psi)}, 0.9), rows, psi, 0.9);
  const auto rule = [](const SparseRow& phi, const SparseRow& next, double gamma, SparseRow& row) {
    row = phi;
    for (const Entry& entry : next) row.push_back({entry.column, gamma * entry.value});
  };
  check_system(assemble(problem, CustomRule{.rule = rule}, 0.9), rows, rows.phi + 0.9 * rows.next,
               0.9);
}

BOOST_AUTO_TEST_CASE(factors_and_ridge_follow_their_definitions) {
  Random random(6);
  const Log log = random_log(random);
  const Problem problem(log, {.text = "kuhn:4"});
  const DenseRows rows = dense_rows(log, problem.features());
  const MatrixXd psi = rows.phi - 0.45 * rows.next;
  const MatrixXd theta = rows.theta(0.9);
  const MatrixXd ridge = 2 * MatrixXd::Identity(16, 16);
  const System system = assemble(problem, H2{0.5}, 0.9, {.ridge = 2});
  BOOST_TEST(relative_error(dense(system), rows.weigh(psi, theta) - ridge) < 1e-13);
  BOOST_TEST(relative_error(dense(system.factors()->psi_gram()), rows.weigh(psi, psi) + ridge) <
             1e-13);
  BOOST_TEST(relative_error(dense(system.factors()->theta_gram()),
                            rows.weigh(theta, theta) + ridge) < 1e-13);
  const Eigen::VectorXd w = random.normal(16, 1);
  const MatrixXd residual = theta * w + rows.rewards;
  BOOST_TEST(*bellman_error(system, vector_of(w)) == rows.weigh(residual, residual)(0, 0) / 600,
             boost::test_tools::tolerance(1e-12));
}

BOOST_AUTO_TEST_CASE(what_cancels_is_exactly_zero) {
  constexpr Index states = 3000;
  Random random(7);
  std::vector<double> rewards(states, 0.1);
  std::fill_n(rewards.begin(), states / 3, -0.2);
  MatrixXd phi = random.normal(states, 3);
  phi.col(0).setConstant(0.3);
  // Around a cycle at gamma 1, a constant feature's row telescopes, and its column is zero.
  const Problem problem(cycle(states, rewards), sparse(phi));
  for (const System& system : {assemble(problem, TD{}, 1), Moments(problem).system(0, 1)}) {
    BOOST_TEST(system.matrix()->entries() == 4);
    BOOST_TEST(system.rhs()[0] == 0);
  }

  Log log = random_log(random, {.transitions = 20'000, .places = 5, .discrete = true});
  log.terminated = {};
  const System constant = assemble(Problem(log, sparse(MatrixXd::Constant(5, 1, 0.3))), RG{}, 1);
  BOOST_TEST(constant.matrix()->entries() == 0);
  BOOST_TEST(constant.masses()[0] == 0);
}

BOOST_AUTO_TEST_CASE(facts_are_claimed_only_where_they_hold) {
  Random random(8);
  const Log log = random_log(random, {.places = 300});
  const Problem kuhn(log, {.text = "kuhn:4"});
  const Problem cells(log, {.text = "aggregate:4"});
  const Problem doubled(random_log(random, {.second_successors = true}), {.text = "kuhn:4"});
  const auto facts = [](const Problem& problem, const Method& method, double ridge = 0) {
    return assemble(problem, method, 0.5, {.ridge = ridge}).facts();
  };
  BOOST_TEST((facts(kuhn, RG{}).semidefinite && facts(kuhn, H2{1}).semidefinite));
  BOOST_TEST(!(facts(kuhn, H2{0.99}).semidefinite || facts(doubled, RG{}).semidefinite));
  BOOST_TEST(!facts(doubled, TD{}).residual_gradient_converges);
  BOOST_TEST(*facts(kuhn, RG{}).proposition1_rate == 2 / (300 * 1.25));
  BOOST_TEST(!(facts(kuhn, RG{}, 1).proposition1_rate || facts(kuhn, TD{}).proposition1_rate ||
               facts(doubled, RG{}).proposition1_rate));
  BOOST_TEST((facts(cells, TD{}).markov && facts(cells, NTD{}).markov));
  BOOST_TEST(
      !(facts(kuhn, TD{}).markov || facts(cells, RG{}).markov || facts(cells, TD{}, 1).markov));
  BOOST_TEST(facts(kuhn, H2{0.1}).biased);
  BOOST_TEST(!(facts(kuhn, TD{}).biased || facts(doubled, RG{}).biased));
  BOOST_TEST(facts(Problem(log, {.text = "tiles:3"}), TD{}).dependent_features);
}

BOOST_AUTO_TEST_CASE(moments_give_every_beta_and_gamma) {
  Random random(9);
  for (const bool second : {false, true}) {
    const Problem problem(random_log(random, {.second_successors = second}), {.text = "kuhn:7"});
    const Moments moments(problem);
    const Vector w = vector_of(random.normal(49, 1));
    for (const double gamma : {0.0, 0.7, 1.0}) {
      for (const double beta : {0.0, 0.4, 1.0}) {
        const System got = moments.system(beta, gamma);
        const System want = assemble(problem, H2{beta}, gamma);
        BOOST_TEST(relative_error(dense(got), dense(want)) < 1e-13);
        BOOST_TEST(got.matrix()->entries() == want.matrix()->entries());
        BOOST_TEST(relative_error(dense(got.rhs()), dense(want.rhs())) < 1e-13);
        BOOST_TEST(*bellman_error(got, w) == *bellman_error(want, w),
                   boost::test_tools::tolerance(1e-9));
      }
    }
    BOOST_TEST(moments.system(0.2, 0.9).matrix()->view().columns ==
               moments.system(0.8, 0.5).matrix()->view().columns);
  }
}

BOOST_AUTO_TEST_CASE(tabular_features_project_nothing_away) {
  Random random(10);
  const Problem problem(random_model(random, 30));
  const Vector w = vector_of(random.normal(30, 1));
  BOOST_TEST(Moments(problem).projected_bellman_error(w, 0.9) ==
                 *bellman_error(assemble(problem, TD{}, 0.9), w),
             boost::test_tools::tolerance(1e-10));
}

BOOST_AUTO_TEST_CASE(faulty_methods_are_refused) {
  check_refusal("no method 'sarsa'", [] { check({.name = "sarsa"}, 0.9); });
  check_refusal("gamma is 1.5", [] { check(TD{}, 1.5); });
  check_refusal("gamma is nan", [] { check(TD{}, std::nan("")); });
  check_refusal("needs a beta", [] { check({.name = "h2"}, 0.9); });
  check_refusal("beta is -1", [] { check(H2{-1}, 0.9); });
  check_refusal("has no beta", [] { check({.beta = 0.5}, 0.9); });
  check_refusal("use the method td", [] { check({.name = "rg", .lambda = 0.5}, 0.9); });
  check_refusal("needs Psi", [] { check(CustomRule{}, 0.9); });
  check_refusal("ridge is -1", [] { check(TD{}, 0.9, {.ridge = -1}); });
  check_refusal("overflows", [] {
    (void)assemble(Problem(cycle(2, {1, 1}), sparse(MatrixXd::Constant(2, 1, 1e200))), TD{}, 0.5);
  });
}

BOOST_AUTO_TEST_CASE(assembly_can_be_cancelled) {
  const Example car = make_example("mountain-car:50000");
  const Problem problem(car.data, car.features);
  const Execution stop{.threads = 2, .progress = [](const Progress& at) { return at.done == 0; }};
  BOOST_CHECK_THROW((void)assemble(problem, TD{}, 0.9, {.execution = stop}), Cancelled);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bellwether::testing
