#include <algorithm>
#include <cmath>

#include "report/figures.hpp"
#include "report/wording.hpp"

namespace bellwether {
namespace {

/// Bins along an axis: about as many as a reader can see, in a small file.
constexpr int most_bins_on_a_line = 200;
constexpr int most_bins_on_a_map = 100;
constexpr Count named_states = 8;
constexpr std::size_t longest_state_name = 10;

/// The start of a long UTF-8 text.
std::string shortened(const std::string& text) {
  std::size_t letters = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool starts_letter = (static_cast<unsigned char>(text[i]) & 0xC0) != 0x80;
    if (starts_letter && ++letters > longest_state_name) return text.substr(0, i) + "…";
  }
  return text;
}

enum class Pooling { mean, sum, largest };

/// The listed states, sorted into the bins of a line or a map.
class StateBins {
 public:
  explicit StateBins(const Subject& subject) : problem_(*subject.problem) {
    const Log* log = problem_.log();
    const Index ids = problem_.counts().states;
    states_ = ids > 0 ? ids : log->size();
    const bool by_position = log != nullptr ? log->discrete : problem_.coordinates().empty();
    if (!by_position) coordinates_ = problem_.coordinates();
    dimension_ = by_position ? 1 : static_cast<int>(coordinates_.size() / states_);
    for (int axis = 0; axis < dimension_; ++axis) {
      const bool named = log != nullptr && !by_position && !log->axis_names.empty();
      lay_out(axis, named             ? log->axis_names[axis]
                    : dimension_ == 1 ? "state"
                                      : fmt::format("coordinate {}", axis));
    }
    if (!by_position || (log == nullptr && subject.state_names.empty())) return;
    for (Count i = 0; i < states_; i += (states_ + named_states - 1) / named_states) {
      const std::string name = log != nullptr ? problem_.state_name(i) : subject.state_names.at(i);
      axes_[0].named_ticks.push_back({static_cast<double>(i), shortened(name)});
    }
  }

  /// Whether a bin can hold more than one state.
  [[nodiscard]] bool pooled() const { return pooled_; }

  /// A NaN is left out, and marks a bin with nothing in it.
  template <class Quantity>
  [[nodiscard]] std::vector<double> pool(Pooling pooling, const Quantity& quantity) const {
    std::vector<double> totals(static_cast<std::size_t>(bins_[0]) * bins_[1]);
    std::vector<double> counts(totals.size());
    for (Count i = 0; i < states_; ++i) {
      const double value = quantity(i);
      if (std::isnan(value)) continue;
      const int bin = bin_on(0, i) + (dimension_ == 2 ? bins_[0] * bin_on(1, i) : 0);
      totals[bin] =
          pooling == Pooling::largest ? std::max(totals[bin], value) : totals[bin] + value;
      ++counts[bin];
    }
    for (std::size_t bin = 0; bin < totals.size(); ++bin) {
      if (pooling == Pooling::mean) totals[bin] /= counts[bin];
      if (counts[bin] == 0) totals[bin] = NAN;
    }
    return totals;
  }

  /// Amounts are drawn from zero, and on a log scale if they need one.
  [[nodiscard]] svg::Plot plot(const std::vector<double>& pooled, const std::string& label,
                               bool amounts, svg::Scale scale = svg::Scale::linear) const {
    std::vector<double> range = pooled;
    if (amounts) range.push_back(0);
    if (dimension_ == 2) {
      svg::Plot map(axes_[0], axes_[1]);
      map.cells(pooled, bins_[0], svg::fit_axis(label, range, scale, 0));
      return map;
    }
    svg::Plot line(axes_[0], svg::fit_axis(label, range, scale));
    svg::Points points;
    for (int bin = 0; bin < bins_[0]; ++bin) {
      points.push_back({axes_[0].at((bin + 0.5) / bins_[0]), pooled[bin]});
    }
    if (amounts) {
      line.bars(points, 0.85 * (axes_[0].high - axes_[0].low) / bins_[0], {});
    } else {
      line.dots(points, {});
    }
    return line;
  }

 private:
  [[nodiscard]] double coordinate(int axis, Count state) const {
    return coordinates_.empty() ? static_cast<double>(state)
                                : coordinates_[state * dimension_ + axis];
  }

  [[nodiscard]] int bin_on(int axis, Count state) const {
    const double place = axes_[axis].fraction(coordinate(axis, state)) * bins_[axis];
    return static_cast<int>(std::clamp(place, 0.0, bins_[axis] - 1.0));
  }

  void lay_out(int axis, const std::string& label) {
    double low = HUGE_VAL, high = -HUGE_VAL;
    bool whole = true;
    for (Count i = 0; i < states_; ++i) {
      const double x = coordinate(axis, i);
      low = std::min(low, x);
      high = std::max(high, x);
      whole = whole && x == std::floor(x) && std::abs(x) < 1e15;
    }
    const double most = dimension_ == 1 ? most_bins_on_a_line : most_bins_on_a_map;
    if (whole) {
      // Every bin spans the same number of integers, so that counts show no stripes.
      const double span = std::ceil((high - low + 1) / most);
      bins_[axis] = static_cast<int>(std::ceil((high - low + 1) / span));
      axes_[axis] = {label, low - 0.5, low - 0.5 + span * bins_[axis]};
      for (int bin = 0; span == 1 && bins_[axis] <= named_states && bin < bins_[axis]; ++bin) {
        axes_[axis].named_ticks.push_back({low + bin, fmt::format("{}", low + bin)});
      }
      pooled_ = pooled_ || span > 1;
    } else {
      constexpr double states_per_bin = 5;
      const double fitting =
          std::pow(static_cast<double>(states_) / states_per_bin, 1.0 / dimension_);
      bins_[axis] = static_cast<int>(std::clamp(fitting, 16.0, most));
      axes_[axis] = svg::fit_axis(label, {low, high}, svg::Scale::linear, 0);
      pooled_ = true;
    }
  }

  const Problem& problem_;
  Vector coordinates_;  ///< Empty if a state is placed by its position in the list.
  Count states_ = 0;
  int dimension_ = 1;
  bool pooled_ = false;
  svg::Axis axes_[2];
  int bins_[2] = {1, 1};
};

}  // namespace

bool has_state_figures(const Subject& subject) {
  return subject.problem && subject.problem->domain().bounds.low.size() <= 2;
}

Figures state_figures(const Subject& subject, const Vector& weights, const Vector& mode,
                      const std::string& where) {
  if (!has_state_figures(subject)) return {};
  const Problem& problem = *subject.problem;
  const StateBins bins(subject);
  const bool logged = problem.log() != nullptr;
  const Vector& visits = problem.visits();
  const auto weight = [&](Count i) { return visits.empty() ? 1 : visits[i]; };
  const auto pooled_as = [&](std::string_view how) {
    return bins.pooled() ? fmt::format(" Each cell shows the {} of its states.", how) : "";
  };

  Figures figures;
  if (!weights.empty()) {
    const Vector values = problem.values(weights);
    const auto estimate = [&](Count i) { return logged && weight(i) == 0 ? NAN : values[i]; };
    figures.push_back(
        {"values", bins.plot(bins.pool(Pooling::mean, estimate), "value", false),
         fmt::format("The value function Φw at the fixed point{}.{}{}", where, pooled_as("mean"),
                     logged ? " It is blank where no transition starts." : "")});
  }
  const bool even = std::ranges::adjacent_find(visits, std::not_equal_to()) == visits.end();
  if (logged || !even) {
    const auto amounts = bins.pool(logged ? Pooling::sum : Pooling::mean, weight);
    figures.push_back(
        {"visits", bins.plot(amounts, logged ? "visits" : "weight", true, svg::Scale::log),
         logged ? "How many transitions start in each place."
                : "The weight that the distribution gives to each state." + pooled_as("mean")});
  }
  if (!mode.empty()) {
    const Vector spread = problem.values(mode);
    const auto size = [&](Count i) { return std::abs(spread[i]); };
    figures.push_back(
        {"unstable-mode", bins.plot(bins.pool(Pooling::largest, size), "size of the mode", true),
         "Where the values blow up: Φ|v|, for the unstable eigenvector v." + pooled_as("largest")});
  }
  return figures;
}

}  // namespace bellwether
