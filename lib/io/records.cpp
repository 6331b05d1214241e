#include "io/records.hpp"

#include <csv.h>

#include <algorithm>

#include "io/text.hpp"

namespace bellwether {

Records::Records(std::string_view text, char delimiter)
    : rest_(text), delimiter_(delimiter), parser_(std::make_unique<csv_parser>()) {
  // Without strictness, one lost quote would swallow the rows up to the next.
  csv_init(parser_.get(), CSV_STRICT);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(delimiter));
  csv_set_blk_size(parser_.get(), std::size_t{1} << 16);
}

Records::~Records() { csv_free(parser_.get()); }

bool Records::next() {
  while (!rest_.empty()) {
    quotes_ = Quotes::sound;
    if (!split_in_place()) unquote();
    if (delimiter_ == ' ') std::erase(cells_, "");
    if (quotes_ != Quotes::sound || !std::ranges::all_of(cells_, &std::string_view::empty)) {
      return true;
    }
  }
  return false;
}

/// A record without quoted cells needs no copy. Returns false at the first quoted cell.
bool Records::split_in_place() {
  cells_.clear();
  const char delimiter = delimiter_;
  const char* const end = rest_.data() + rest_.size();
  const char* next = rest_.data();
  for (;; ++next) {
    const char* const start = next;
    while (next != end && *next != delimiter && !is_line_end(*next)) ++next;
    const std::string_view cell = trim({start, next});
    if (cell.starts_with('"')) return false;
    cells_.emplace_back(cell.data(), cell.size());
    if (next == end || *next != delimiter) break;
  }
  raw_ = {rest_.data(), next};
  rest_ = {next, end};
  take_line(rest_);
  return true;
}

void Records::unquote() {
  const auto end_cell = [](void* cell, std::size_t size, void* self) {
    auto& records = *static_cast<Records*>(self);
    if (size > 0) records.unquoted_.append(static_cast<const char*>(cell), size);
    records.cell_ends_.push_back(records.unquoted_.size());
  };
  const auto end_record = [](int /*terminator*/, void* self) {
    static_cast<Records*>(self)->complete_ = true;
  };
  const auto feed = [&](std::string_view part) {
    return csv_parse(parser_.get(), part.data(), part.size(), end_cell, end_record, this) ==
           part.size();
  };
  unquoted_.clear();
  cell_ends_.clear();
  complete_ = false;
  const char* const start = rest_.data();
  while (!complete_ && quotes_ == Quotes::sound) {
    const std::string_view line = take_line(rest_);
    raw_ = {start, line.data() + line.size()};
    if (!feed(line) || !feed("\n")) {
      quotes_ = Quotes::misplaced;
    } else if (!complete_ && (rest_.empty() || raw_.size() > max_line_bytes)) {
      quotes_ = Quotes::unclosed;
    }
  }
  if (!complete_) csv_fini(parser_.get(), nullptr, nullptr, nullptr);
  cells_.clear();
  std::size_t begin = 0;
  for (const std::size_t end : cell_ends_) {
    cells_.emplace_back(unquoted_.data() + begin, end - begin);
    begin = end;
  }
}

}  // namespace bellwether
