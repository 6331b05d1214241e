#pragma once

// Ids and other names that users give.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/memory.hpp"
#include "bellwether/io.hpp"

namespace bellwether {

/// Whether a number's digits say more than its value does, as in 007 or a 64-bit hash.
[[nodiscard]] bool digits_are_a_name(std::string_view number);

/// The labels as numbers, if those of every rank all are.
[[nodiscard]] std::optional<std::vector<double>> label_values(
    const std::vector<std::string>& labels);

/// The positions of `labels` in ascending order: by value if all are numbers, or else by bytes.
[[nodiscard]] std::vector<std::size_t> ascending_order(const std::vector<std::string>& labels);

/// Puts them in that order, and returns where each went.
[[nodiscard]] std::vector<double> sort_labels(std::vector<std::string>& labels);

/// If any of the columns holds text, makes all of them positions in one ascending list of labels,
/// and returns that list.
[[nodiscard]] std::vector<std::string> share_labels(const std::vector<Column*>& columns);

/// Whether a spreadsheet would take this for a formula, a date or anything else but itself. Such a
/// label is written after an apostrophe.
[[nodiscard]] bool needs_apostrophe(std::string_view label);

/// Refuses text ids that look like damaged numbers, or like two spellings of one state. `columns`
/// hold positions in `ids`, the first of them the starts. `place` says where a row is.
void check_ids(const std::vector<std::string>& ids,
               std::initializer_list<const Buffer<double>*> columns,
               const std::function<std::string(Count)>& place);

/// The label that a cell stands for: without that apostrophe, with 3.0 as 3, and with plain spaces.
[[nodiscard]] std::string label_of(std::string_view cell);

}  // namespace bellwether
