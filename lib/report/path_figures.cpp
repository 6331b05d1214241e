#include <algorithm>
#include <cmath>

#include "report/figures.hpp"
#include "report/study_table.hpp"
#include "report/wording.hpp"

namespace bellwether {
namespace {

/// More curves than this are told apart by their colours' order, and only some are named.
constexpr std::size_t most_named_curves = 6;

/// The study's points as curves: one against beta for each gamma, or one against gamma.
struct Curves {
  explicit Curves(const Study& study) {
    const auto& points = study.points;
    const auto same_gamma = [&](const StudyPoint& p) { return p.gamma == points[0].gamma; };
    const auto betas = static_cast<std::size_t>(std::ranges::count_if(points, same_gamma));
    against_beta = betas > 1 || points.size() == 1;
    const std::size_t length = against_beta ? betas : points.size();
    for (std::size_t i = 0; i < points.size(); i += length) each.emplace_back(&points[i], length);
    axis = svg::fit_axis(against_beta ? "β, from TD(0) at 0 to residual gradient at 1" : "γ",
                         {place(each[0].front()), place(each[0].back())}, svg::Scale::linear, 0.03);
  }

  [[nodiscard]] double place(const StudyPoint& point) const {
    return against_beta ? point.beta : point.gamma;
  }

  [[nodiscard]] svg::Pen pen(std::size_t curve) const {
    if (each.size() == 1) return {};
    const std::size_t last = each.size() - 1;
    const bool named = curve == last || curve % (last / most_named_curves + 1) == 0;
    return {svg::ramp(0.85 * static_cast<double>(curve) / static_cast<double>(last)),
            named ? fmt::format("γ = {:.6g}", each[curve][0].gamma) : ""};
  }

  bool against_beta = true;
  std::vector<std::span<const StudyPoint>> each;
  svg::Axis axis;
};

void mark_between_points(svg::Plot& plot, const Study& study) {
  for (const BetaInterval& stable : study.stable_betas.value_or(std::vector<BetaInterval>{})) {
    plot.band(stable.from, stable.to, {svg::green, "the iteration converges"});
  }
  for (const double beta : study.singular_betas.value_or(std::vector<double>{})) {
    plot.vertical(beta, {svg::grey, "A is singular", true});
  }
}

Figure measure_figure(const Study& study, const Curves& curves, const Measure& measure) {
  const auto value = [&](const StudyPoint& point) { return measure.of(point).value_or(NAN); };
  std::vector<double> range;
  for (const StudyPoint& point : study.points) {
    // At beta 0 the projected error vanishes: its rounding error must not set the scale.
    if (measure.key != "projected_bellman_error" || point.beta > 0) range.push_back(value(point));
  }
  svg::Plot plot(curves.axis, svg::fit_axis(std::string(measure.title), range, svg::Scale::log));
  mark_between_points(plot, study);
  const std::vector<double> poles = study.singular_betas.value_or(std::vector<double>{});
  for (std::size_t curve = 0; curve < curves.each.size(); ++curve) {
    svg::Points line;
    for (const StudyPoint& point : curves.each[curve]) {
      const auto crossed = [&](double pole) { return line.back().x < pole && pole < point.beta; };
      if (!line.empty() && std::ranges::any_of(poles, crossed)) line.push_back({NAN, NAN});
      line.push_back({curves.place(point), value(point) < plot.y().low ? NAN : value(point)});
    }
    plot.line(line, curves.pen(curve));
    plot.dots(line, {curves.pen(curve).colour});
  }
  for (const BestBeta& best : study.recommendations) {
    const bool by_truth = best.ground == Ground::true_values;
    if (measure.key != (by_truth ? "value_error" : "holdout_error")) continue;
    const StudyPoint& point = study.points[best.point];
    plot.rings({{point.beta, value(point)}}, {svg::red, "recommended"});
  }
  return {std::string(measure.key), plot, std::string(measure.meaning)};
}

Figure verdict_figure(const Study& study, const Curves& curves) {
  svg::Plot plot(curves.axis,
                 svg::fit_axis("γ", {study.points.front().gamma, study.points.back().gamma}));
  for (const auto& [verdict, colour] : {std::pair(Verdict::converges, svg::blue),
                                        {Verdict::diverges, svg::red},
                                        {Verdict::drifts, svg::orange},
                                        {Verdict::undecided, svg::grey}}) {
    svg::Points points;
    for (const StudyPoint& point : study.points) {
      if (point.analysis && point.analysis->verdict == verdict) {
        points.push_back({point.beta, point.gamma});
      }
    }
    plot.dots(points, {colour, std::string(name(verdict))});
  }
  return {"verdicts", plot, "The verdict at each point of the grid."};
}

}  // namespace

Figures path_figures(const Study& study) {
  const Curves curves(study);
  Figures figures;
  for (const Measure& measure : measures_in(study)) {
    figures.push_back(measure_figure(study, curves, measure));
  }
  if (curves.each.size() > 1 && study.points[0].analysis) {
    figures.push_back(verdict_figure(study, curves));
  }
  return figures;
}

}  // namespace bellwether
