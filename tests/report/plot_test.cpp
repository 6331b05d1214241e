#include "report/plot.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <set>

#include "report/wording.hpp"

namespace bellwether::testing {

BOOST_AUTO_TEST_SUITE(report_plots)

BOOST_AUTO_TEST_CASE(a_signed_log_axis_keeps_small_values_apart) {
  const svg::Axis axis = svg::fit_axis("x", {-1e3, -1e-6, -1e-9, 0}, svg::Scale::symlog);
  BOOST_TEST(axis.fraction(-1e-9) - axis.fraction(-1e-6) > 0.2);
  BOOST_TEST(axis.fraction(0) - axis.fraction(-1e-9) > 0.02);
  BOOST_TEST(axis.title() == "x (signed log scale)");
}

BOOST_AUTO_TEST_CASE(any_range_gets_a_few_distinct_ticks_inside_it) {
  for (const std::vector<double>& values : std::vector<std::vector<double>>{
           {}, {0}, {NAN, 3}, {-5, 5}, {1e6, 1e6 + 1}, {1e-200, 1e200}, {0, 1e-310}, {2, 300}}) {
    for (const auto scale : {svg::Scale::linear, svg::Scale::symlog}) {
      const svg::Axis axis = svg::fit_axis("x", values, scale);
      const auto ticks = axis.ticks();
      BOOST_TEST_REQUIRE((ticks.size() >= 2 && ticks.size() <= 10));
      std::set<std::string> texts;
      for (const svg::Tick& tick : ticks) {
        BOOST_TEST((tick.value >= axis.low && tick.value <= axis.high), tick.text << " is outside");
        BOOST_TEST(texts.insert(tick.text).second, tick.text << " is there twice");
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(text_stays_text_and_gaps_stay_gaps) {
  svg::Plot plot({"<x>"}, {"a & 'b'"});
  plot.line({{0, 0}, {0.5, NAN}, {1, 1}}, {svg::blue, "</svg>"});
  const std::string image = plot.str();
  BOOST_TEST(image.find("&#60;x&#62;") != std::string::npos);
  BOOST_TEST(image.find("&#60;/svg&#62;") != std::string::npos);
  BOOST_TEST(image.find("nan") == std::string::npos);

  svg::Plot whole({"<x>"}, {"a & 'b'"});
  whole.line({{0, 0}, {1, 1}}, {svg::blue, "</svg>"});
  // The one difference is that the pen moves to the last point, and draws no line to it.
  std::string joined = whole.str();
  const auto [gap, line] = std::ranges::mismatch(image, joined);
  BOOST_TEST_REQUIRE((gap != image.end() && *gap == 'M' && *line == 'L'));
  *line = 'M';
  BOOST_TEST(joined == image);
}

BOOST_AUTO_TEST_CASE(a_printed_limit_is_on_the_safe_side) {
  BOOST_TEST(rounded_down(0.0128299) == "0.01282");
  BOOST_TEST(rounded_up(0.0128201) == "0.01283");
  BOOST_TEST(rounded_down(2 - 1e-9) == "2");
  BOOST_TEST(counted(1'002'030, "state") == "1,002,030 states");
}

BOOST_AUTO_TEST_CASE(a_rate_without_an_upper_bound_is_a_least_one) {
  const Index offsets[] = {0, 1}, columns[] = {0};
  const double values[] = {-1};
  const Sentences said = explain(Analysis{.verdict = Verdict::converges,
                                          .alpha_limit = 1,
                                          .alpha_limit_bounds = RateBounds{1},
                                          .alpha = 0.5,
                                          .sweeps_needed = 3e9},
                                 System(borrow(1, 1, offsets, columns, values), {1}));
  BOOST_TEST(said.at(0).ends_with("at least 1. Use 0.5."));
  BOOST_TEST(said.at(1).find("`solve`") != std::string::npos);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bellwether::testing
