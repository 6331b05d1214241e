#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.hpp"
#include "base/job.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "io/input.hpp"

namespace bellwether {

/// Room for a dense row of two million numbers.
inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

[[nodiscard]] constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
[[nodiscard]] constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

[[nodiscard]] constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Removes the first line from `rest`, and returns it without its LF, CR LF or CR.
std::string_view take_line(std::string_view& rest);

/// The runs of characters between `separators`.
[[nodiscard]] std::vector<std::string_view> words_of(std::string_view text,
                                                     std::string_view separators = " \t");

/// Whether `word` is one of the space-separated words of `list`.
[[nodiscard]] bool is_one_of(std::string_view word, std::string_view list);

/// Lowers ASCII letters, in any locale.
[[nodiscard]] std::string lower_case(std::string_view text);

/// A user's text for a message: in quotes, short, and without control characters.
[[nodiscard]] std::string excerpt(std::string_view text);
[[nodiscard]] std::string excerpts(const std::vector<std::string>& texts);

/// Whole lines that one thread parses. Each line gives at most one row, so that a chunk can write
/// its rows in place before those of the earlier chunks are known.
struct Chunk {
  std::string_view text{};
  Count lines = 0;
  Count first = 0;  ///< The lines in earlier chunks, and so where this one's rows go.
  Count rows = 0;   ///< Set by `parse_chunks`.
};

/// A file that has been checked to be UTF-8, with lines within the limit. Where ranks run in step,
/// each checks and parses its own share of the lines, and any may look at the header.
class Text {
 public:
  explicit Text(Input input);

  [[nodiscard]] const std::string& name() const { return input_.name; }
  /// All but the byte-order mark.
  [[nodiscard]] std::string_view content() const { return input_.bytes; }

  /// This rank's share of the content from `start`, which begins a line.
  [[nodiscard]] std::string_view share_from(const char* start) const;
  /// Divides that share. There is at least one chunk.
  [[nodiscard]] std::vector<Chunk> chunks_from(const char* start) const;

  /// "NAME: line N". Lines are counted only now, so that parsing need not.
  [[nodiscard]] std::string place(const char* at) const;

  template <class... Args>
  [[noreturn]] void fail_at(const char* at, fmt::format_string<Args...> format,
                            Args&&... args) const {
    fail("{}: {}", place(at), fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  void check_encoding(std::string_view part) const;

  Input input_;
  std::string_view share_;
  std::vector<Chunk> chunks_;
};

[[nodiscard]] inline Count line_count(const std::vector<Chunk>& chunks) {
  return chunks.back().first + chunks.back().lines;
}

/// Calls `parse(i)`, which returns the rows that it wrote, for every chunk. Returns their total.
template <class Parse>
Count parse_chunks(std::vector<Chunk>& chunks, const Parse& parse) {
  parallel_tasks(std::ssize(chunks), threads_for(line_count(chunks) * 16), [&](Count i) {
    checkpoint("reading", chunks[i].first, line_count(chunks));
    chunks[i].rows = parse(i);
  });
  Count rows = 0;
  for (const Chunk& chunk : chunks) rows += chunk.rows;
  return rows;
}

/// Removes the places of lines that gave no row from an array with `width` elements to a row.
template <class T>
void close_gaps(Buffer<T>& array, const std::vector<Chunk>& chunks, Count width = 1) {
  if (array.empty()) return;
  auto to = array.begin();
  for (const Chunk& chunk : chunks) {
    const auto from = array.begin() + chunk.first * width;
    to = to == from ? to + chunk.rows * width : std::copy_n(from, chunk.rows * width, to);
  }
  array.erase(to, array.end());
}

}  // namespace bellwether
