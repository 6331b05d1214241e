#include <boost/test/unit_test.hpp>

#include "cli/run.hpp"

namespace bellwether::testing {

BOOST_FIXTURE_TEST_SUITE(analyze_command, Tool, *boost::unit_test::tolerance(1e-5))

BOOST_AUTO_TEST_CASE(json_has_the_figures_of_bairds_example) {
  const auto report = json("analyze --example baird --gamma 0.4");
  BOOST_TEST(report.at("verdict") == "converges");
  BOOST_TEST(report.at("evidence") == "dense");
  BOOST_TEST(report.at("H").get<double>() == 5.2);
  BOOST_TEST(report.at("alpha_limit").get<double>() == 2 / 5.2);
  BOOST_TEST(report.at("alpha_limit_bounds")[1].get<double>() == 2 / 5.2);
  BOOST_TEST(report.at("alpha_optimal").get<double>() == 2 / 8.2);
  BOOST_TEST(report.at("critical_eigenvalue")[0].get<double>() == -5.2);
  BOOST_TEST(report.at("theorem1").dump() == R"({"a":true,"b":true,"c":true})");
  BOOST_TEST(report.at("seconds").size() == 3U);
}

BOOST_AUTO_TEST_CASE(the_report_leads_with_the_answer) {
  const Finished finished = run("analyze --example baird --gamma 0.88");
  BOOST_TEST(finished.out.starts_with("TD(0) converges for learning rates below 0.01282. Use "));
  BOOST_TEST(finished.says("-0.02 ± 1.766i"));
  BOOST_TEST(finished.says("summed over the data (m = 7)"));
  BOOST_TEST(finished.err.empty());
}

BOOST_AUTO_TEST_CASE(divergence_names_the_mode_and_a_remedy) {
  const auto report = json("analyze --example baird --gamma 0.9", 1);
  BOOST_TEST(report.at("verdict") == "diverges");
  BOOST_TEST(report.at("alpha_limit").is_null());
  BOOST_TEST(report.at("H").is_null());
  BOOST_TEST((report.at("unstable_mode").at(0).at("mass").get<double>() > 0));
  const Finished finished = run("analyze --example baird --gamma 0.9");
  BOOST_TEST(finished.says(report.at("unstable_mode").at(0).at("name")));
  BOOST_TEST(finished.says("Residual gradient (method rg) would converge"));
}

BOOST_AUTO_TEST_CASE(an_unbounded_rate_is_null) {
  write("A.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 0\n");
  write("b.csv", "0\n0\n");
  const auto report = json("analyze --matrix A.mtx --rhs b.csv");
  BOOST_TEST(report.at("alpha_limit").is_null());
  BOOST_TEST(report.at("H").get<double>() == 0.0);
}

BOOST_AUTO_TEST_CASE(eigenvalues_come_with_residuals_and_conditions) {
  const auto report = json("analyze --example baird --gamma 0.4 --eigenvalues 2 --which largest");
  BOOST_TEST(report.at("eigenvalues").size() == 2U);
  BOOST_TEST(report.at("eigenvalues")[0][0].get<double>() == -5.2);
  BOOST_TEST((report.at("eigenvalue_checks")[0].at("residual").get<double>() < 1e-10));
  BOOST_TEST((report.at("eigenvalue_checks")[0].at("condition").get<double>() >= 1.0));
}

BOOST_AUTO_TEST_CASE(preconditioning_by_mass_has_its_own_rates) {
  write("A.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 -100\n2 2 -1\n");
  write("b.csv", "1\n1\n");
  const std::string command = "analyze --matrix A.mtx --rhs b.csv";
  BOOST_TEST(json(command).at("alpha_limit").get<double>() == 0.02);
  BOOST_TEST(json(command + " --precondition mass").at("alpha_limit").get<double>() == 2.0);
}

BOOST_AUTO_TEST_CASE(a_spent_budget_is_undecided_and_the_default_one_decides) {
  const std::string command =
      "analyze '" BELLWETHER_SOURCE_DIR
      "/examples/mountaincar.csv' --features kuhn:10 --gamma 0.99 --method h2 --beta 0.2";
  BOOST_TEST(json(command + " --dense-limit 0").at("evidence") == "probe");
  BOOST_TEST(
      json(command + " --dense-limit 0 --filter polynomial --budget 1e-12", 3).at("verdict") ==
      "undecided");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bellwether::testing
