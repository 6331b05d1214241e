#include "report/plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace bellwether::svg {
namespace {

// The layout, in pixels.
constexpr double width = 480, left = 70, top = 12, bottom = 282, legend_top = 340, legend_step = 18;
constexpr double plain_right = 462, right_of_cells = 384;
constexpr int colour_levels = 48;

std::string text_at(double x, double y, std::string_view anchor, std::string_view text,
                    bool upright = false) {
  return fmt::format("<text transform='translate({:.1f} {:.1f}){}' text-anchor='{}'>{}</text>", x,
                     y, upright ? " rotate(-90)" : "", anchor, escape(text));
}

std::string box(double x, double y, double across, double down) {
  return fmt::format("M{:.5g} {:.5g}h{:.4g}v{:.4g}h{:.4g}z", x, y, across, down, -across);
}

std::string circle(Point centre, double radius) {
  return fmt::format("M{:.1f} {:.1f}a{r} {r} 0 1 0 {d} 0a{r} {r} 0 1 0 -{d} 0", centre.x - radius,
                     centre.y, fmt::arg("r", radius), fmt::arg("d", 2 * radius));
}

std::string path_element(std::string_view path, std::string_view style) {
  return path.empty() ? "" : fmt::format("<path d='{}' {}/>", path, style);
}

std::string stroke(const Pen& pen) {
  return fmt::format("fill='none' stroke='{}' stroke-width='1.6'{}", pen.colour,
                     pen.dashed ? " stroke-dasharray='5 3'" : "");
}

std::string level_fill(int level) {
  return fmt::format("fill='{}' shape-rendering='crispEdges'", ramp((level + 0.5) / colour_levels));
}

}  // namespace

std::string escape(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (std::string_view("&<>\"'").find(c) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') {
      safe += "\uFFFD";  // XML has no way to write a control character.
    } else {
      safe += c;
    }
  }
  return safe;
}

std::string ramp(double fraction) {
  // Five stops of the viridis colour map.
  constexpr double stops[][3] = {
      {68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}};
  const double place = std::clamp(fraction, 0.0, 1.0) * 4;
  const int stop = std::min(static_cast<int>(place), 3);
  const auto channel = [&](int c) {
    return std::lround(std::lerp(stops[stop][c], stops[stop + 1][c], place - stop));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", channel(0), channel(1), channel(2));
}

Plot::Plot(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)), right_(plain_right) {}

Point Plot::pixel(Point point) const {
  // Far outside, where a viewer's arithmetic would fail, only the direction matters.
  // std::lerp would turn a NaN into an edge.
  return {left + (right_ - left) * std::clamp(x_.fraction(point.x), -50.0, 50.0),
          bottom + (top - bottom) * std::clamp(y_.fraction(point.y), -50.0, 50.0)};
}

std::string Plot::trace(const Points& points) const {
  std::string path;
  bool joined = false;
  for (const Point& point : points) {
    const Point at = pixel(point);
    const bool drawn = !std::isnan(at.x + at.y);
    if (drawn) path += fmt::format("{}{:.1f} {:.1f}", joined ? 'L' : 'M', at.x, at.y);
    joined = drawn;
  }
  return path;
}

void Plot::draw(const std::string& path, const std::string& style, std::string_view sample,
                const Pen& pen) {
  if (path.empty()) return;
  drawing_ += path_element(path, style);
  const auto named = [&](const Key& key) { return key.name == pen.name; };
  if (!pen.name.empty() && std::none_of(legend_.begin(), legend_.end(), named)) {
    legend_.push_back({path_element(sample, style), pen.name});
  }
}

void Plot::line(const Points& points, const Pen& pen) {
  draw(trace(points), stroke(pen), "M-9 0h18", pen);
}

void Plot::vertical(double x, const Pen& pen) { line({{x, y_.low}, {x, y_.high}}, pen); }

void Plot::horizontal(double y, const Pen& pen) { line({{x_.low, y}, {x_.high, y}}, pen); }

void Plot::area(const Points& points, const Pen& pen) {
  draw(trace(points), fmt::format("fill='{}' fill-opacity='0.16'", pen.colour), box(-9, -5, 18, 10),
       pen);
}

void Plot::band(double from, double to, const Pen& pen) {
  area({{from, y_.low}, {to, y_.low}, {to, y_.high}, {from, y_.high}}, pen);
}

void Plot::marks(const Points& points, double radius, const std::string& style, const Pen& pen) {
  std::set<std::pair<long, long>> covered;
  std::string path;
  for (const Point& point : points) {
    const Point at = pixel(point);
    if (std::isnan(at.x + at.y)) continue;
    if (covered.emplace(std::lround(at.x), std::lround(at.y)).second) path += circle(at, radius);
  }
  draw(path, style, circle({}, radius), pen);
}

void Plot::dots(const Points& points, const Pen& pen) {
  marks(points, points.size() > 150 ? 1.5 : 3, fmt::format("fill='{}'", pen.colour), pen);
}

void Plot::rings(const Points& points, const Pen& pen) { marks(points, 6.5, stroke(pen), pen); }

void Plot::bars(const Points& points, double bar_width, const Pen& pen) {
  std::string path;
  for (const Point& point : points) {
    if (std::isnan(point.y)) continue;
    const Point foot = pixel({point.x - bar_width / 2, std::max(y_.low, 0.0)});
    const Point head = pixel({point.x + bar_width / 2, std::max(y_.low, point.y)});
    path += box(foot.x, head.y, head.x - foot.x, foot.y - head.y);
  }
  draw(path, fmt::format("fill='{}'", pen.colour), box(-9, -5, 18, 10), pen);
}

void Plot::cells(const std::vector<double>& values, int columns, const Axis& colours) {
  right_ = right_of_cells;
  const int rows = static_cast<int>(values.size()) / columns;
  const auto level = [&](int row, int column) {
    const double fraction = colours.fraction(values[row * columns + column]);
    if (std::isnan(fraction)) return -1;
    return static_cast<int>(std::clamp(fraction * colour_levels, 0.0, colour_levels - 1.0));
  };
  // One path for each colour, and one box for each run of it along a row, keep the file small.
  std::array<std::string, colour_levels> paths;
  for (int row = 0; row < rows; ++row) {
    for (int start = 0, end = 0; start < columns; start = end) {
      const int shade = level(row, start);
      while (end < columns && level(row, end) == shade) ++end;
      if (shade >= 0) paths.at(shade) += box(start, row, end - start, 1);
    }
  }
  drawing_ += fmt::format("<g transform='translate({} {}) scale({:.6g} {:.6g})'>", left, bottom,
                          (right_ - left) / columns, (top - bottom) / rows);
  const double step = (top - bottom) / colour_levels;
  for (int shade = 0; shade < colour_levels; ++shade) {
    drawing_ += path_element(paths.at(shade), level_fill(shade));
    colour_bar_ +=
        path_element(box(right_ + 10, bottom + shade * step, 12, step), level_fill(shade));
  }
  drawing_ += "</g>";
  for (const Tick& tick : colours.ticks()) {
    const double y = std::lerp(bottom, top, colours.fraction(tick.value));
    colour_bar_ += text_at(right_ + 26, y + 4, "start", tick.text);
  }
  colour_bar_ += text_at(width - 5, (top + bottom) / 2, "middle", colours.title(), true);
}

std::string Plot::frame() const {
  std::string labels;
  std::string lines = box(left, top, right_ - left, bottom - top);
  for (const Tick& tick : x_.ticks()) {
    const double x = pixel({tick.value, y_.low}).x;
    lines += fmt::format("M{:.1f} {}v4", x, bottom);
    labels += text_at(x, bottom + 18, "middle", tick.text);
  }
  for (const Tick& tick : y_.ticks()) {
    const double y = pixel({x_.low, tick.value}).y;
    lines += fmt::format("M{} {:.1f}h-4", left, y);
    labels += text_at(left - 7, y + 4, "end", tick.text);
  }
  return path_element(lines, "fill='none' stroke='#444'") + labels +
         text_at((left + right_) / 2, bottom + 37, "middle", x_.title()) +
         text_at(14, (top + bottom) / 2, "middle", y_.title(), true);
}

std::string Plot::str() const {
  std::string legend;
  for (std::size_t i = 0; i < legend_.size(); ++i) {
    const std::size_t row = i / 2;
    legend += fmt::format("<g transform='translate({} {})'>{}{}</g>", i % 2 == 0 ? 40 : 266,
                          legend_top + legend_step * static_cast<double>(row), legend_[i].sample,
                          text_at(15, 4, "start", legend_[i].name));
  }
  const double height = legend_top - 8 + legend_step * std::ceil(legend_.size() / 2.0);
  // The inner element clips the drawing to the frame.
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='Helvetica,Arial,sans-serif' font-size='12' role='img'>"
      "<rect width='{0}' height='{1}' fill='white'/>"
      "<svg x='{2}' y='{3}' width='{4}' height='{5}' viewBox='{2} {3} {4} {5}'>{6}</svg>{7}</svg>",
      width, height, left, top, right_ - left, bottom - top, drawing_,
      frame() + colour_bar_ + legend);
}

}  // namespace bellwether::svg
