#pragma once

#include "bellwether/report.hpp"

namespace bellwether {

/// `explain` without its table.
[[nodiscard]] Sentences study_summary(const Study& study);

}  // namespace bellwether
