// Finding a table's header and delimiter.

#include "io/table.hpp"

#include <algorithm>

#include "io/column_names.hpp"
#include "io/number.hpp"
#include "io/records.hpp"

namespace bellwether {
namespace {

/// A header must start within this many lines and bytes.
constexpr int max_title_lines = 1000;
constexpr std::ptrdiff_t max_title_bytes = 1 << 20;
constexpr std::size_t max_columns = 1'000'000;

/// Takes the first line of `rest` for a header. It has no names if its quotes are not sound.
Table table_at(const Text& text, std::string_view rest, char delimiter) {
  const std::string_view line = take_line(rest);
  Table table{.text = &text, .delimiter = delimiter, .header = line, .body = rest};
  if (static_cast<std::size_t>(std::ranges::count(line, delimiter)) >= max_columns) {
    text.fail_at(line.data(), "there are more than the limit of {} columns. Use .npy or .mtx.",
                 max_columns);
  }
  Records records(line, delimiter);
  if (records.next() && records.quotes() == Records::Quotes::sound) {
    table.names.assign(records.cells().begin(), records.cells().end());
    if (delimiter == ' ' && table.names.front() == "#") table.names.erase(table.names.begin());
  }
  return table;
}

/// R's write.table quotes its header, and leaves out the cell above the row names.
void name_row_names(Table& table) {
  Records records(table.body, table.delimiter);
  if (table.header.starts_with('"') && records.next() && records.raw().starts_with('"') &&
      records.cells().size() == table.names.size() + 1 && !records.cells().back().empty()) {
    table.names.insert(table.names.begin(), "");
  }
}

/// Calls `visit` with the text from each line that could be a header, until it returns true.
template <class Visit>
void for_leading_lines(const Text& text, const Visit& visit) {
  std::string_view rest = text.content();
  for (int i = 0; i < max_title_lines && !rest.empty(); ++i, take_line(rest)) {
    if (rest.data() - text.content().data() > max_title_bytes || visit(rest)) return;
  }
}

bool is_numeric(const std::string& cell) {
  return parse_number(cell, ',') || is_one_of(lower_case(cell), "true false");
}

/// Whether a line is a header that leaves no doubt: it names an index or values, or has an unnamed
/// index before its first name.
bool is_sure_header(const Table& line) {
  const auto known = [](const std::string& name) {
    const std::string key = key_of(name);
    const Role role = key.size() > 1 ? role_of(key) : Role::none;
    return role == Role::state || role == Role::reward ||
           (role >= Role::probability && role != Role::none);
  };
  const auto fraction = [](const std::string& name) {
    return !is_whole(parse_number(name, ',').value_or(0));
  };
  return !line.names.empty() && std::ranges::none_of(line.names, fraction) &&
         (line.names.front().empty() || std::ranges::any_of(line.names, known));
}

/// Whether the numbers start at this line. A row with a fault in it counts, or it would be passed
/// over as a title. Where spaces divide the cells, "Run 7" is a title: a label must be in quotes.
bool starts_numbers(const Table& line, const Table& above) {
  if (line.names.empty() || line.header.starts_with('#') || is_sure_header(line)) return false;
  const std::string& first = line.names.front();
  if (is_numeric(first) || is_missing(first)) return true;
  if (line.delimiter == ' ' && !line.header.starts_with('"') &&
      above.names.size() != line.names.size())
    return false;
  const auto has_digit = [](const std::string& cell) {
    return std::ranges::any_of(cell, is_digit);
  };
  if (is_sure_header(above) && above.names.size() == line.names.size() &&
      std::ranges::any_of(line.names, has_digit)) {
    return true;
  }
  const auto is_word = [](const std::string& cell) {
    return !is_numeric(cell) && !is_missing(cell);
  };
  return std::ranges::count_if(line.names, is_word) == 1 &&
         std::ranges::any_of(line.names, is_numeric);
}

/// The first delimiter that divides a line. Commas come late, since they may be decimal marks.
Table split_numbers(const Text& text, std::string_view rest, Decimal decimal) {
  for (const char delimiter : std::string_view(";\t, ")) {
    Table table = table_at(text, rest, delimiter);
    const bool marks = delimiter == ',' && decimal == Decimal::comma &&
                       table.header.find('"') == std::string_view::npos;
    if (table.names.size() > 1 && !marks) return table;
  }
  return table_at(text, rest, '\t');
}

/// Right under the header of a single column, "1,5" is one number, and "about 1" a damaged one.
bool continues_column(const Table& whole, const Table& split, const Table& above) {
  if (above.names.size() != 1 || whole.names.size() != 1 || !is_sure_header(above) ||
      above.header.starts_with('#') || above.names[0].find(',') != std::string::npos ||
      above.body.data() != whole.header.data()) {
    return false;
  }
  return is_numeric(whole.names[0]) || (split.delimiter == ' ' && !is_numeric(split.names[0]));
}

/// The first record of `rest`, if it has as many cells as the line above it. Remarks in a row can
/// hold other delimiters and line ends.
Table split_like(const Table& above, std::string_view rest) {
  Records records(rest, above.delimiter);
  if (above.delimiter == ' ' || above.names.size() < 2 || above.body.data() != rest.data() ||
      !records.next() || records.raw().data() != rest.data() ||
      records.cells().size() != above.names.size()) {
    return {};
  }
  return {
      above.text, above.delimiter, {records.cells().begin(), records.cells().end()}, records.raw()};
}

}  // namespace

std::vector<std::string> Table::first_row() const {
  for (Records records(body, delimiter); records.next();) {
    if (is_row(records.raw(), records.cells().size())) {
      return {records.cells().begin(), records.cells().end()};
    }
  }
  return {};
}

std::string Table::place(Count row) const {
  for (Records records(text->share_from(body.data()), delimiter); records.next();) {
    if (is_row(records.raw(), records.cells().size()) && row-- == 0) {
      return text->place(records.raw().data());
    }
  }
  return text->name();
}

bool Table::is_row(std::string_view raw, std::size_t cells) const {
  const bool comment = raw.starts_with("# ") || (raw.starts_with('#') && cells < names.size());
  return !comment && raw != header;
}

Table find_named_table(const Text& text,
                       const std::function<int(const std::vector<std::string>&)>& score) {
  Table best{.text = &text};
  std::pair<int, bool> best_rank{-1, false};
  for_leading_lines(text, [&](std::string_view rest) {
    for (const char delimiter : std::string_view(",;\t| ")) {
      Table table = table_at(text, rest, delimiter);
      // A sentence in a title must not pass for a header that spaces divide.
      const bool prose = delimiter == ' ' && (table.names.size() != table.first_row().size() &&
                                              !table.header.starts_with('"'));
      if (table.names.empty() || prose) continue;
      const std::pair rank(score(table.names), table.names.size() > 1);
      if (rank > best_rank) {
        best_rank = rank;
        best = std::move(table);
      }
      if (rank.second) break;
    }
    // Once there is a header, a row of numbers under it ends the search.
    return best_rank.first > 1 && rest.data() > best.header.data() &&
           std::ranges::any_of(table_at(text, rest, best.delimiter).names, is_numeric);
  });
  name_row_names(best);
  return best;
}

Table find_number_table(const Text& text, Decimal decimal) {
  Table table;
  std::string_view above;
  for_leading_lines(text, [&](std::string_view rest) {
    Table line = split_numbers(text, rest, decimal);
    if (Table column = table_at(text, rest, '\t');
        continues_column(column, line, table_at(text, above, '\t'))) {
      line = std::move(column);
    }
    const auto starts = [&](const Table& row) {
      return starts_numbers(row, table_at(text, above, row.delimiter));
    };
    if (Table row = split_like(split_numbers(text, above, decimal), rest);
        !starts(line) && starts(row)) {
      line = std::move(row);
    }
    if (!starts(line)) {
      if (!line.names.empty()) above = rest;
      return false;
    }
    table = {&text, line.delimiter, std::vector<std::string>(line.names.size()), {}, rest};
    return true;
  });
  if (table.text == nullptr) {
    fail("{}: there is no row of numbers. Give Matrix Market, .npy, .npz, PETSc binary or CSV.",
         text.name());
  }
  if (above.empty() || above.starts_with("sep=")) return table;
  Table headed = table_at(text, above, table.delimiter);
  name_row_names(headed);
  return headed.names.size() == table.names.size() ? headed : table;
}

}  // namespace bellwether
