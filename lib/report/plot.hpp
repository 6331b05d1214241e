#pragma once

// Plots as SVG files that stand alone.

#include <string>
#include <string_view>
#include <vector>

#include "report/axis.hpp"

namespace bellwether::svg {

/// Makes any text safe between tags and in an attribute, in HTML and in XML.
[[nodiscard]] std::string escape(std::string_view text);

// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
inline constexpr const char* blue = "#0072b2";
inline constexpr const char* green = "#009e73";
inline constexpr const char* orange = "#e69f00";
inline constexpr const char* red = "#d55e00";
inline constexpr const char* grey = "#555555";

/// From dark purple at 0 to yellow at 1.
[[nodiscard]] std::string ramp(double fraction);

struct Point {
  double x = 0;
  double y = 0;
};
using Points = std::vector<Point>;

/// How something is drawn. One with a name is listed in the legend.
struct Pen {
  std::string colour = blue;
  std::string name{};
  bool dashed = false;
};

/// Later drawing covers earlier. Points are in the axes' units, and a NaN breaks a line.
class Plot {
 public:
  Plot(Axis x, Axis y);

  [[nodiscard]] const Axis& x() const { return x_; }
  [[nodiscard]] const Axis& y() const { return y_; }

  void line(const Points& points, const Pen& pen);
  void vertical(double x, const Pen& pen);
  void horizontal(double y, const Pen& pen);
  /// A lightly shaded polygon.
  void area(const Points& points, const Pen& pen);
  /// The same from the bottom to the top.
  void band(double from, double to, const Pen& pen);
  void dots(const Points& points, const Pen& pen);
  void rings(const Points& points, const Pen& pen);
  /// From zero, or from the bottom of a log axis.
  void bars(const Points& points, double width, const Pen& pen);
  /// Fills the plot with cells, a row at a time from the bottom, and adds a colour bar. A NaN
  /// leaves its cell empty.
  void cells(const std::vector<double>& values, int columns, const Axis& colours);

  [[nodiscard]] std::string str() const;

 private:
  /// A legend's line: a drawing around the origin, and its name.
  struct Key {
    std::string sample, name;
  };

  [[nodiscard]] Point pixel(Point point) const;
  [[nodiscard]] std::string trace(const Points& points) const;
  void draw(const std::string& path, const std::string& style, std::string_view sample,
            const Pen& pen);
  void marks(const Points& points, double radius, const std::string& style, const Pen& pen);
  [[nodiscard]] std::string frame() const;

  Axis x_, y_;
  double right_;
  std::string drawing_, colour_bar_;
  std::vector<Key> legend_;
};

}  // namespace bellwether::svg
