// A mesh from a file of vertices and a file of simplices.

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.hpp"
#include "features/spec.hpp"
#include "io/row_names.hpp"

namespace bellwether {
namespace {

/// Files count vertices from 0 or from 1. A mesh uses its first or its last, which shows how.
std::vector<Index> vertex_numbers(const std::string& path, const Buffer<double>& numbers,
                                  Index vertices) {
  for (const double number : numbers) {
    if (number != std::floor(number) || number < 0 || number > vertices) {
      fail("{}: {} is not the number of one of the {} vertices.", path, number, vertices);
    }
  }
  const bool from_zero = std::find(numbers.begin(), numbers.end(), 0) != numbers.end();
  if (from_zero == (std::find(numbers.begin(), numbers.end(), vertices) != numbers.end())) {
    fail(
        "{}: the simplices do not show whether the {} vertices count from 0 or from 1. Leave out "
        "vertices that no simplex uses, and count one way.",
        path, vertices);
  }
  std::vector<Index> corners;
  for (const double number : numbers)
    corners.push_back(static_cast<Index>(number) - (from_zero ? 0 : 1));
  return corners;
}

/// In the simplex of the first vertices: a point near each corner, and the centre.
Vector inside_first_simplex(const Vector& vertices, int dimension) {
  constexpr double corner_weight = 100;
  std::vector<double> points;
  for (int corner = 0; corner <= dimension + 1; ++corner) {
    for (int axis = 0; axis < dimension; ++axis) {
      double sum = 0;
      double weights = 0;
      for (int v = 0; v <= dimension; ++v) {
        const double weight = v == corner ? corner_weight : 1;
        sum += weight * vertices[Count{v} * dimension + axis];
        weights += weight;
      }
      points.push_back(sum / weights);
    }
  }
  return points;
}

Features make_mesh(const Spec& spec, const Domain& /*domain*/) {
  const std::size_t comma = spec.rest().find(',');
  if (comma == std::string_view::npos) spec.refuse("it needs two files");
  const std::string vertex_path(spec.rest().substr(0, comma));
  const std::string simplex_path(spec.rest().substr(comma + 1));
  Entries vertices = parse_entries(open_input(vertex_path), Wanted::matrix, spec.decimal());
  Entries simplices = parse_entries(open_input(simplex_path), Wanted::matrix, spec.decimal());
  check_row_order(vertices);
  if (simplices.cols != Count{vertices.cols} + 1) {
    fail(
        "{} has {} columns, and {} has {}. Give a row of coordinates per vertex, and then a row "
        "per simplex with one more column.",
        vertex_path, vertices.cols, simplex_path, simplices.cols);
  }
  const Buffer<double> numbers = to_dense(simplices);
  const auto uses = [&](Count number) { return std::ranges::count(numbers, number) > 0; };
  settle_header(vertices, [&](Count rows) {
    return !uses(rows + 1) && (uses(0) ? uses(rows - 1) && !uses(rows) : uses(rows));
  });
  const Vector points = to_dense(vertices);
  const std::vector<Index> corners = vertex_numbers(simplex_path, numbers, vertices.rows);
  if (simplices.top != TopRow::data) {
    // A first row of 0, 1, ... is the header that pandas invents if it overlaps other simplices.
    Features rest =
        Mesh(vertices.cols, points, std::vector(corners.begin() + simplices.cols, corners.end()));
    if (rest.clamped(inside_first_simplex(points, vertices.cols)) <= simplices.cols) return rest;
  }
  return Mesh(vertices.cols, points, corners);
}

const Registry<FeatureKind> mesh_kind({{"mesh", "mesh:VERTICES,SIMPLICES",
                                        "linear interpolation on a triangulation from two files"},
                                       std::numeric_limits<std::size_t>::max(),
                                       false,
                                       make_mesh});

}  // namespace
}  // namespace bellwether
