#pragma once

// The numbers that a study has for each point, for its tables and its plots.

#include <optional>
#include <string_view>
#include <vector>

#include "report/page.hpp"

namespace bellwether {

struct Measure {
  std::string_view key;  ///< Its name in files.
  std::string_view title;
  std::string_view meaning;
  std::optional<double> (*of)(const StudyPoint& point);
};

/// Those that any point has.
[[nodiscard]] std::vector<Measure> measures_in(const Study& study);

[[nodiscard]] TextTable text_table(const Study& study);

}  // namespace bellwether
