#include "cli/labels.hpp"

#include <fmt/core.h>

namespace bellwether::cli {

std::vector<Column> coordinate_columns(const Vector& points, int dimension,
                                       const std::vector<std::string>& axis_names) {
  std::vector<Column> columns;
  for (int axis = 0; axis < dimension; ++axis) {
    std::vector<double> numbers(points.size() / dimension);
    for (Count i = 0; i < std::ssize(numbers); ++i) numbers[i] = points[i * dimension + axis];
    columns.push_back(
        {axis_names.empty() ? fmt::format("x{}", axis) : axis_names[axis], std::move(numbers)});
  }
  return columns;
}

std::vector<Column> log_labels(const Log& log, const Vector& coordinates, const Vector& visits) {
  if (!log.discrete) return coordinate_columns(coordinates, log.dimension, log.axis_names);
  return {{"state", coordinates, log.state_names}, {"visits", visits}};
}

std::vector<Column> state_labels(const Subject& subject) {
  const Problem& problem = subject.problem.value();
  if (const Log* log = problem.log())
    return log_labels(*log, problem.coordinates(), problem.visits());
  if (subject.state_names.empty()) return {};
  return {{.name = "state", .text = subject.state_names}};
}

}  // namespace bellwether::cli
