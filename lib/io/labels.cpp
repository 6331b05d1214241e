#include "io/labels.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "base/ranks.hpp"
#include "io/number.hpp"
#include "io/text.hpp"

namespace bellwether {
namespace {

/// Doubles and spreadsheets keep every whole number of this many digits.
constexpr std::size_t safe_digits = 15;

/// The digits of a whole number, or nothing.
std::string_view integer_digits(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return std::ranges::all_of(text, is_digit) ? text : std::string_view{};
}

bool looks_like_a_number_or_date(std::string_view label) {
  if (std::ranges::none_of(label, is_digit)) return false;
  std::string letters = lower_case(label);
  std::erase_if(letters, [](char c) {
    return is_digit(c) || std::string_view(" .,:/+-%$()").find(c) != std::string_view::npos;
  });
  const bool leads_with_letter = label.front() >= 'A';
  if (!leads_with_letter && (letters.empty() || is_one_of(letters, "e t am pm"))) return true;
  return is_one_of(letters,
                   "jan january feb february mar march apr april may jun june jul july aug august "
                   "sep sept september oct october nov november dec december");
}

}  // namespace

bool digits_are_a_name(std::string_view number) {
  const std::string_view digits = integer_digits(number);
  return (digits.size() > 1 && digits.front() == '0') || digits.size() > safe_digits;
}

std::optional<std::vector<double>> label_values(const std::vector<std::string>& labels) {
  std::vector<double> values;
  for (const std::string& label : labels) {
    const auto value = parse_number(label);
    if (!value || std::isnan(*value)) break;
    values.push_back(*value);
  }
  if (!on_every_rank(values.size() == labels.size())) return std::nullopt;
  return values;
}

std::vector<std::size_t> ascending_order(const std::vector<std::string>& labels) {
  const std::optional<std::vector<double>> numbers = label_values(labels);
  std::vector<std::size_t> order(labels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t i, std::size_t j) {
    if (!numbers) return labels[i] < labels[j];
    const std::vector<double>& values = *numbers;
    if (values[i] != values[j]) return values[i] < values[j];
    if (values[i] < 0) std::swap(i, j);
    return std::forward_as_tuple(labels[i].size(), labels[i]) <
           std::forward_as_tuple(labels[j].size(), labels[j]);
  });
  return order;
}

std::vector<double> sort_labels(std::vector<std::string>& labels) {
  std::vector<std::string> sorted;
  std::vector<double> ranks(labels.size());
  for (const std::size_t i : ascending_order(labels)) {
    ranks[i] = static_cast<double>(sorted.size());
    sorted.push_back(std::move(labels[i]));
  }
  labels = std::move(sorted);
  return ranks;
}

std::vector<std::string> share_labels(const std::vector<Column*>& columns) {
  if (std::ranges::all_of(columns, [](const Column* c) { return c->text.empty(); })) return {};
  std::vector<std::string> labels;
  std::unordered_map<std::string, double> places;
  std::vector<std::vector<double>> cells;
  for (const Column* column : columns) {
    std::vector<double>& own = cells.emplace_back(column->numbers.begin(), column->numbers.end());
    if (own.empty()) {
      own.resize(column->text.size());
      std::iota(own.begin(), own.end(), 0);
    }
    for (double& cell : own) {
      if (std::isnan(cell)) continue;
      const auto& text = column->text;
      if (!text.empty() && !(cell >= 0 && cell < static_cast<double>(text.size()))) {
        fail("the column {} has no label number {}.", excerpt(column->name), cell);
      }
      const auto [entry, fresh] = places.try_emplace(
          text.empty() ? fmt::format("{}", cell) : text[static_cast<std::size_t>(cell)],
          labels.size());
      if (fresh) labels.push_back(entry->first);
      cell = entry->second;
    }
  }
  const std::vector<double> ranks = sort_labels(labels);
  for (std::size_t c = 0; c < columns.size(); ++c) {
    for (double& cell : cells[c]) {
      if (!std::isnan(cell)) cell = ranks[static_cast<std::size_t>(cell)];
    }
    *columns[c] = {columns[c]->name, std::move(cells[c])};
  }
  return labels;
}

bool needs_apostrophe(std::string_view label) {
  label.remove_prefix(std::min(label.size(), label.find_first_not_of('\'')));
  if (label.empty()) return false;
  if (!integer_digits(label).empty()) return digits_are_a_name(label);
  return std::string_view("=+-@ \t\r\n").find(label.front()) != std::string_view::npos ||
         looks_like_a_number_or_date(label) || is_missing(label) ||
         is_one_of(lower_case(label), "true false inf infinity nan");
}

std::string label_of(std::string_view cell) {
  if (cell.starts_with('\'') && needs_apostrophe(cell)) return std::string(cell.substr(1));
  if (cell.ends_with(".0") && !integer_digits(cell.substr(0, cell.size() - 2)).empty()) {
    cell.remove_suffix(2);
  }
  constexpr std::string_view no_break_space = "\xC2\xA0";
  if (cell.find(no_break_space) == std::string_view::npos) return std::string(cell);
  return std::string(trim(boost::replace_all_copy(std::string(cell), no_break_space, " ")));
}

}  // namespace bellwether
