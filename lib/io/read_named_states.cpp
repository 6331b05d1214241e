#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/job.hpp"
#include "io/column_names.hpp"
#include "io/table.hpp"

namespace bellwether {

Vector read_named_states(const std::filesystem::path& path, const std::vector<std::string>& names,
                         const std::string& header, const ReadOptions& options) {
  const Job job(options.execution);
  const Text text(open_input(path));
  const auto holds_states = [&](const std::string& column) {
    return key_of(column) == "state" || key_of(column) == key_of(header);
  };
  const Table table = find_named_table(text, [&](const auto& columns) {
    return std::ranges::any_of(columns, holds_states) ? 1 : 0;
  });
  if (std::ranges::count_if(table.names, holds_states) != 1) {
    fail("{}: the states have names. List them in one column, headed \"state\".", text.name());
  }
  const auto column = std::ranges::find_if(table.names, holds_states) - table.names.begin();
  Labels labels{.text = true, .verbatim = true};
  std::vector<Field> fields{
      {.kind = Field::Kind::label, .columns = {static_cast<int>(column)}, .labels = &labels}};
  const Count rows = read_fields(table, fields, options.decimal);

  std::unordered_map<std::string_view, double> places;
  for (const std::string& name : names) places.emplace(name, &name - names.data());
  Buffer<double>& states = fields[0].values;
  for (Count i = 0; i < rows; ++i) {
    if (std::isnan(states[i])) fail("{}: the state is missing. Fill it in.", table.place(i));
    const std::string& name = labels.names[static_cast<std::size_t>(states[i])];
    const auto found = places.find(name);
    if (found == places.end()) {
      fail("{}: the data has no state {}. Name one that it has.", table.place(i), excerpt(name));
    }
    states[i] = found->second;
  }
  return std::move(states);
}

}  // namespace bellwether
