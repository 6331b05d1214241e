#include "io/numbering.hpp"

#include <algorithm>
#include <limits>

#include "base/fail.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"

namespace bellwether {

Numbering number_ids(const std::vector<Vector>& arrays) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  Count total = 0;
  for (const Vector& ids : arrays) {
    for (const double id : ids) {
      low = std::min(low, id);
      high = std::max(high, id);
    }
    total += ids.size();
  }
  const double span = std::max(high - low + 1, 0.0);

  // Ids that lie close together index a table. Others are sorted and searched.
  std::vector<double> values;
  std::vector<Index> table;
  if (span <= 4.0 * static_cast<double>(total)) {
    table.resize(static_cast<std::size_t>(span));
    for (const Vector& ids : arrays) {
      for (const double id : ids) table[static_cast<Count>(id - low)] = 1;
    }
    for (std::size_t k = 0; k < table.size(); ++k) {
      if (table[k] == 0) continue;
      table[k] = to_index(std::ssize(values), "or more ids");
      values.push_back(low + static_cast<double>(k));
    }
  } else {
    for (const Vector& ids : arrays) values.insert(values.end(), ids.begin(), ids.end());
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
    values.shrink_to_fit();
    to_index(std::ssize(values), "ids");
  }

  Numbering numbering;
  for (const Vector& ids : arrays) {
    Buffer<Index> positions(ids.size());
    parallel_ranges(ids.size(), ids.size(), [&](Count begin, Count end) {
      for (Count k = begin; k < end; ++k) {
        positions[k] =
            table.empty()
                ? static_cast<Index>(std::lower_bound(values.begin(), values.end(), ids[k]) -
                                     values.begin())
                : table[static_cast<Count>(ids[k] - low)];
      }
    });
    numbering.positions.emplace_back(std::move(positions));
  }
  numbering.values = std::move(values);
  return numbering;
}

}  // namespace bellwether
