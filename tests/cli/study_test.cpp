#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <cstdlib>

#include "cli/run.hpp"

namespace bellwether::testing {

/// TD diverges on this log with these features, and its ids are markup.
struct MarkupLog : Tool {
  MarkupLog() {
    write("log.csv",
          "state,reward,next_state,<img src=x>\n<script>,1,</svg><b>,0\n</svg><b>,0,</svg><b>,0\n");
    write("phi.mtx", "%%MatrixMarket matrix array real general\n2 1\n2\n1\n");
  }

  /// The page as a browser has parsed it.
  [[nodiscard]] std::string opened(const std::string& page) const {
    const Finished browser = shell(
        std::string("HOME=$PWD timeout 100 chromium --headless --disable-gpu --disable-quic ") +
        "--no-first-run --disable-background-networking --disable-component-update "
        "--disable-sync " +
        (geteuid() == 0 ? "--no-sandbox " : "") + "--user-data-dir=profile --dump-dom " + page);
    BOOST_TEST_REQUIRE(browser.exit == 0, browser.err);
    return browser.out;
  }
};

static boost::test_tools::assertion_result has_browser(boost::unit_test::test_unit_id /*test*/) {
  boost::test_tools::assertion_result found =
      std::getenv("CI") != nullptr || std::system("command -v chromium >/dev/null") == 0;
  found.message() << "chromium is not installed";
  return found;
}

BOOST_FIXTURE_TEST_SUITE(study_command, MarkupLog, *boost::unit_test::tolerance(1e-5))

BOOST_AUTO_TEST_CASE(json_and_the_table_have_a_row_for_each_point) {
  write("truth.csv", "0\n1\n");
  const auto report = json(
      "study log.csv --features phi.mtx --gamma 0.9 --beta 0:1:11 --truth truth.csv --out t.csv");
  BOOST_TEST(report.at("points").size() == 11U);
  BOOST_TEST(report.at("points")[0].at("verdict") == "diverges");
  BOOST_TEST(report.at("singular_betas").at(0).get<double>() == 10.0 / 27);
  BOOST_TEST(report.at("stable_betas").at(0).at(0).get<double>() == 10.0 / 27);
  BOOST_TEST(report.at("recommendations").at(0).at("ground") == "true-values");
  BOOST_TEST(report.at("repair_beta").get<double>() == 0.5);
  BOOST_TEST(last_column("t.csv").size() == 11U);
  BOOST_TEST(read("t.csv").starts_with("beta,gamma,verdict,"));

  const auto grid = json("study --example baird --gamma 0.5:0.9:3 --beta 0,1");
  BOOST_TEST(grid.at("points").size() == 6U);
  BOOST_TEST(grid.at("stable_betas").is_null());
}

BOOST_AUTO_TEST_CASE(compare_studies_the_best_features) {
  write("truth.csv", "0\n1\n");
  write("phi.csv", "state;f\n</svg><b>;2.000\n<script>;1.000\n");
  const std::string arguments =
      "study log.csv --gamma 0.9 --truth truth.csv --compare phi.csv tabular";
  const auto report = json(arguments + " --decimal point");
  BOOST_TEST(report.at("comparison").at("best") == "tabular");
  BOOST_TEST(report.at("comparison").at("standings")[0].at("as_good") == false);
  BOOST_TEST(report.at("points")[0].at("value_error").get<double>() == 0.0);
  refuses(arguments, "--decimal");
  refuses("study log.csv --gamma 0.9 --compare tabular phi.csv --out phi.csv", "phi.csv");
}

BOOST_AUTO_TEST_CASE(faulty_grids_are_refused) {
  refuses("study log.csv", "--gamma");
  refuses("study log.csv --gamma 0.9 --beta 0:1", "FROM:TO:COUNT");
  refuses("study log.csv --gamma 0.9 --beta 0:2:3", "beta");
  refuses("study log.csv --gamma 0:1:1000 --beta 0:1:1000", "limit");
}

BOOST_AUTO_TEST_CASE(ctrl_c_keeps_the_table) {
  const Finished finished =
      interrupt("study --example baird --gamma 0:0.9:300 --beta 0:1:300 --json --out t.csv");
  BOOST_TEST(finished.exit == 1);
  const auto points = finished.json().at("points");
  BOOST_TEST(points.front().at("status") == "converged");
  BOOST_TEST(points.back().at("verdict").is_null());
  BOOST_TEST(read("t.csv").find("converged") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(both_reports_open_in_a_browser_and_ids_stay_text,
                     *boost::unit_test::precondition(has_browser)) {
  for (const std::string command : {"analyze", "study"}) {
    const std::string arguments =
        command + " log.csv --features phi.mtx --gamma 0.9 --report r.html";
    BOOST_TEST(run(arguments).says("Wrote the report"));
    const std::string page = opened("r.html");
    const auto has = [&](const std::string& text) { return page.find(text) != std::string::npos; };
    BOOST_TEST(has("&lt;script&gt;</text>"));
    BOOST_TEST(has("&lt;img src=x&gt;"));
    BOOST_TEST((!has("<script") && !has("<img") && !has("<b>")));
    BOOST_TEST((has("real part") && has("unstable-mode.svg")));
    BOOST_TEST(has("<pre>bellwether " + arguments + "</pre>"));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bellwether::testing
