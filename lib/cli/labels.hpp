#pragma once

// The columns that say which state a value belongs to.

#include "bellwether/report.hpp"

namespace bellwether::cli {

/// A column for each axis of row-major points.
[[nodiscard]] std::vector<Column> coordinate_columns(const Vector& points, int dimension,
                                                     const std::vector<std::string>& axis_names);

/// For these of the states that a log lists.
[[nodiscard]] std::vector<Column> log_labels(const Log& log, const Vector& coordinates,
                                             const Vector& visits);

/// For each of `Problem::values`.
[[nodiscard]] std::vector<Column> state_labels(const Subject& subject);

}  // namespace bellwether::cli
