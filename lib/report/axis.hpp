#pragma once

#include <string>
#include <vector>

namespace bellwether::svg {

enum class Scale {
  linear,
  log,
  symlog,  ///< Logarithmic on both sides of zero, and linear within `knee` of it.
};

struct Tick {
  double value = 0;
  std::string text{};
};

struct Axis {
  std::string label{};
  double low = 0;
  double high = 1;
  Scale scale = Scale::linear;
  double knee = 1;
  std::vector<Tick> named_ticks{};  ///< They replace the ticks at round numbers.

  /// 0 at `low` and 1 at `high`.
  [[nodiscard]] double fraction(double value) const;
  /// The inverse of `fraction`.
  [[nodiscard]] double at(double fraction) const;
  [[nodiscard]] std::vector<Tick> ticks() const;
  /// The label, with the scale if that is not linear.
  [[nodiscard]] std::string title() const;
};

/// An axis that holds the finite values with a margin, a fraction of its length. It takes `scale`
/// only if their magnitudes differ enough to need it.
[[nodiscard]] Axis fit_axis(std::string label, const std::vector<double>& values,
                            Scale scale = Scale::linear, double margin = 0.05);

}  // namespace bellwether::svg
