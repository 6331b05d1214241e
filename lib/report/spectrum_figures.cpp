#include <algorithm>
#include <cmath>

#include "report/figures.hpp"
#include "report/wording.hpp"

namespace bellwether {
namespace {

using Spectrum = std::vector<std::complex<double>>;

constexpr int curve_samples = 400;

svg::Points with_conjugates(const Spectrum& values) {
  svg::Points points;
  for (const auto value : values) {
    points.push_back({value.real(), value.imag()});
    points.push_back({value.real(), -value.imag()});
  }
  return points;
}

/// The circle |1 + alpha l| = 1, with points spaced evenly along the plot's own real axis, and
/// closer at its ends.
svg::Points stability_circle(const svg::Axis& real, double alpha) {
  const double diameter = 2 / alpha;
  svg::Points upper;
  for (int i = 0; i <= curve_samples; ++i) {
    const double along = (1 - std::cos(M_PI * i / curve_samples)) / 2;
    const double x = real.at(std::lerp(real.fraction(0), real.fraction(-diameter), along));
    upper.push_back({x, std::sqrt(std::max(-x * (diameter + x), 0.0))});
  }
  svg::Points circle = upper;
  for (auto point = upper.rbegin(); point != upper.rend(); ++point) {
    circle.push_back({point->x, -point->y});
  }
  return circle;
}

Figure eigenvalue_figure(const Analysis& analysis, const Spectrum& spectrum) {
  const double limit = analysis.alpha_limit.value_or(HUGE_VAL);
  std::vector<double> reals = {0}, moduli = {0};
  if (std::isfinite(limit)) {
    reals.push_back(-2 / limit);
    moduli.insert(moduli.end(), {1 / limit, -1 / limit});
  }
  for (const auto value : spectrum) {
    // Beside its modulus, a real part this small is rounding and must not set the scale.
    if (std::abs(value.real()) > 1e-12 * std::abs(value)) reals.push_back(value.real());
    moduli.insert(moduli.end(), {std::abs(value), -std::abs(value)});
  }
  // Both axes resolve the same small sizes.
  for (const double real : reals) moduli.push_back(real / 2);
  svg::Plot plot(svg::fit_axis("real part", reals, svg::Scale::symlog),
                 svg::fit_axis("imaginary part", moduli, svg::Scale::symlog));
  std::string caption =
      spectrum.empty() ? "The eigenvalues of A were not computed, but all lie in the shaded disc."
      : analysis.evidence == Evidence::dense
          ? "The nonzero eigenvalues of A."
          : "The eigenvalues of A that were computed; there are others.";
  if (std::isfinite(limit)) {
    plot.area(stability_circle(plot.x(), limit),
              {svg::green, "stable at rate " + rounded_down(limit)});
    plot.line(stability_circle(plot.x(), *analysis.alpha),
              {svg::green, fmt::format("stable at rate {:.4g}", *analysis.alpha), true});
    caption += " A rate α converges if they all lie in its disc, |1 + αλ| < 1.";
    if (plot.x().scale != svg::Scale::linear) caption += " The log scale stretches the discs.";
  } else {
    plot.band(plot.x().low, 0, {svg::green, "stable at a small enough rate"});
    caption += " No rate makes up for one on or right of the imaginary axis.";
  }
  plot.vertical(0, {"#bbbbbb"});
  plot.dots(with_conjugates(spectrum), {svg::blue, "eigenvalue"});
  if (analysis.critical_eigenvalue) {
    plot.rings(with_conjugates({*analysis.critical_eigenvalue}),
               {svg::red, "critical: " + conjugate_pair(*analysis.critical_eigenvalue)});
  }
  return {"eigenvalues", plot, caption};
}

/// max |1 + alpha l| - 1, without cancellation.
double growth_per_sweep(const Spectrum& spectrum, double alpha) {
  double worst = -1;
  for (const auto value : spectrum) {
    const double excess = alpha * (2 * value.real() + alpha * std::norm(value));
    worst = std::max(worst, excess / (1 + std::abs(1.0 + alpha * value)));
  }
  return worst;
}

Figure contraction_figure(const Analysis& analysis, const Spectrum& spectrum) {
  double radius = 0;
  for (const auto value : spectrum) radius = std::max(radius, std::abs(value));
  const bool stable = analysis.alpha_limit.has_value();
  const double widest = 1.15 * analysis.alpha_limit.value_or(1 / radius);
  svg::Points curve;
  double deepest = 0;
  const auto add = [&](double alpha) {
    curve.push_back({alpha, growth_per_sweep(spectrum, alpha)});
    deepest = std::min(deepest, curve.back().y);
  };
  for (int i = 0; i <= curve_samples; ++i) add(widest * i / curve_samples);
  if (analysis.alpha_optimal) add(*analysis.alpha_optimal);
  std::sort(curve.begin(), curve.end(), [](auto a, auto b) { return a.x < b.x; });

  // Beyond the limit the curve leaves the plot, so that the slowest decay stays visible.
  const double shown = deepest < 0 ? -deepest / 2 : curve.back().y;
  svg::Plot plot({"learning rate α", 0, widest},
                 svg::fit_axis("max |1 + αλ| − 1", {deepest, 0, shown}));
  if (stable) plot.band(0, *analysis.alpha_limit, {svg::green, "converges"});
  plot.horizontal(0, {"#bbbbbb"});
  plot.line(curve, {svg::blue, "slowest mode"});
  if (stable) {
    plot.vertical(*analysis.alpha,
                  {svg::green, fmt::format("recommended: {:.4g}", *analysis.alpha), true});
  }
  if (const auto best = analysis.alpha_optimal) {
    plot.rings({{*best, growth_per_sweep(spectrum, *best)}},
               {svg::orange, "asymptotically best: " + rounded_down(*best)});
  }
  std::string caption =
      "The relative change of the error in one sweep, in the long run. Below zero it shrinks.";
  if (analysis.evidence != Evidence::dense) {
    caption += " The curve counts the computed eigenvalues alone: the true one can lie above it.";
  }
  return {"contraction", plot, caption};
}

}  // namespace

Figures spectrum_figures(const Analysis& analysis, const std::vector<Eigenvalue>& listed) {
  Spectrum spectrum = analysis.spectrum;
  if (analysis.critical_eigenvalue) spectrum.push_back(*analysis.critical_eigenvalue);
  for (const Eigenvalue& eigenvalue : listed) {
    if (eigenvalue.trusted) spectrum.push_back(eigenvalue.value);
  }
  std::erase(spectrum, 0.0);
  Figures figures;
  if (!spectrum.empty() || std::isfinite(analysis.alpha_limit.value_or(HUGE_VAL))) {
    figures.push_back(eigenvalue_figure(analysis, spectrum));
  }
  if (!spectrum.empty()) figures.push_back(contraction_figure(analysis, spectrum));
  return figures;
}

}  // namespace bellwether
