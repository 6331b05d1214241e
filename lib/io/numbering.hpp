#pragma once

#include <vector>

#include "bellwether/matrix.hpp"

namespace bellwether {

/// The distinct values in some arrays of whole numbers.
struct Numbering {
  Vector values{};  ///< Ascending.
  /// For each array, the position in `values` of each of its elements.
  std::vector<Array<Index>> positions{};
};
[[nodiscard]] Numbering number_ids(const std::vector<Vector>& arrays);

}  // namespace bellwether
