#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct csv_parser;

namespace bellwether {

/// The tokenizer of tables. A record is a line, or several if a quoted cell holds line ends.
class Records {
 public:
  enum class Quotes : std::uint8_t { sound, unclosed, misplaced };

  /// A space as `delimiter` stands for any run of blanks.
  Records(std::string_view text, char delimiter);
  ~Records();
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;

  /// Moves to the next record that has something in a cell, or whose quotes are not sound.
  bool next();

  /// Without quotes, or the blanks around them. They last until `next`.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  [[nodiscard]] Quotes quotes() const { return quotes_; }
  /// The record as it stands in the file, without its line end.
  [[nodiscard]] std::string_view raw() const { return raw_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  bool split_in_place();
  void unquote();

  std::string_view rest_, raw_;
  char delimiter_;
  Quotes quotes_ = Quotes::sound;
  std::vector<std::string_view> cells_;
  std::unique_ptr<csv_parser> parser_;
  std::string unquoted_;
  std::vector<std::size_t> cell_ends_;
  bool complete_ = false;
};

}  // namespace bellwether
