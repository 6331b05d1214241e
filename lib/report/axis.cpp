#include "report/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace bellwether::svg {
namespace {

/// A linear axis still shows a value that is this many times smaller than the largest.
constexpr double linear_ratio = 50;
/// Values this many times smaller than the largest are rounding, and would waste a log axis.
constexpr double widest_ratio = 1e16;
constexpr int most_ticks = 7;

double warp(const Axis& axis, double value) {
  if (axis.scale == Scale::log) return std::log(std::max(value, 1e-300));
  return axis.scale == Scale::symlog ? std::asinh(value / axis.knee) : value;
}

double unwarp(const Axis& axis, double warped) {
  if (axis.scale == Scale::log) return std::exp(warped);
  return axis.scale == Scale::symlog ? std::sinh(warped) * axis.knee : warped;
}

/// "−2.5" or "1e−6".
Tick tick_at(double value, int digits) {
  const std::string plain = fmt::format("{:.{}g}", value + 0.0, digits);
  std::string text;
  for (const char c : plain) {
    const bool starts_exponent = text.ends_with('e') || text.ends_with("e−");
    if (c == '+' || (c == '0' && starts_exponent)) continue;
    text += c == '-' ? std::string("−") : std::string(1, c);
  }
  return {value, text};
}

std::vector<Tick> round_ticks(const Axis& axis) {
  const double least = (axis.high - axis.low) / (most_ticks - 1);
  const double decade = std::pow(10.0, std::floor(std::log10(least)));
  double step = 10 * decade;
  for (const double multiple : {5.0, 2.0, 1.0}) {
    if (multiple * decade >= least) step = multiple * decade;
  }
  const double reach = std::max(std::abs(axis.low), std::abs(axis.high));
  const int digits = std::max(6, 2 + static_cast<int>(std::log10(reach / step)));
  const double first = std::ceil(axis.low / step);
  std::vector<Tick> ticks;
  for (int i = 0; i <= most_ticks && (first + i) * step <= axis.high; ++i) {
    ticks.push_back(tick_at((first + i) * step, digits));
  }
  return ticks;
}

/// Powers of ten from the largest down, as far apart as their labels need.
std::vector<Tick> decade_ticks(const Axis& axis) {
  const double gap = 1.0 / (most_ticks + 1);
  const bool symmetric = axis.scale == Scale::symlog;
  const double length = warp(axis, axis.high) - warp(axis, axis.low);
  const int stride = static_cast<int>(std::ceil(gap * length / std::log(10.0)));
  const int top = static_cast<int>(std::floor(std::log10(std::max(-axis.low, axis.high))));
  const double least = symmetric ? axis.knee * std::sinh(0.8 * gap * length) : axis.low;
  std::vector<Tick> ticks;
  const auto add = [&](double value) {
    if (axis.low <= value && value <= axis.high) ticks.push_back(tick_at(value, 4));
  };
  for (int power = top; std::pow(10.0, power) >= least; power -= stride) {
    add(std::pow(10.0, power));
    add(-std::pow(10.0, power));
  }
  if (symmetric) add(0);
  return ticks;
}

}  // namespace

double Axis::fraction(double value) const {
  return (warp(*this, value) - warp(*this, low)) / (warp(*this, high) - warp(*this, low));
}

double Axis::at(double fraction) const {
  return unwarp(*this, std::lerp(warp(*this, low), warp(*this, high), fraction));
}

std::vector<Tick> Axis::ticks() const {
  if (!named_ticks.empty()) return named_ticks;
  return scale == Scale::linear ? round_ticks(*this) : decade_ticks(*this);
}

std::string Axis::title() const {
  if (scale == Scale::linear) return label;
  return label + (scale == Scale::log ? " (log scale)" : " (signed log scale)");
}

Axis fit_axis(std::string label, const std::vector<double>& values, Scale scale, double margin) {
  double low = HUGE_VAL, high = -HUGE_VAL, smallest = HUGE_VAL;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
    if (value != 0) smallest = std::min(smallest, std::abs(value));
  }
  Axis axis{std::move(label)};
  if (low > high) return axis;
  const double largest = std::max(-low, high);
  smallest = std::max({smallest, largest / widest_ratio, 1e-290});
  if (largest > linear_ratio * smallest) axis.scale = scale;
  if (axis.scale == Scale::log) low = smallest;
  if (axis.scale == Scale::symlog) axis.knee = smallest;
  // A constant, up to the accuracy of a solve, gets an axis around it.
  const double pad = high - low > std::max(1e-7 * largest, 1e-290) ? 0
                     : largest > 1e-280                            ? largest / 10
                                                                   : 1;
  axis.low = low - pad;
  axis.high = high + pad;
  const double padded_low = axis.at(-margin);
  axis.high = axis.at(1 + margin);
  axis.low = padded_low;
  return axis;
}

}  // namespace bellwether::svg
