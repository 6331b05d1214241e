#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.hpp"

namespace bellwether {

/// Numbers distinct strings in the order in which they come. A log looks up every id, and
/// std::unordered_map's nodes make that several times slower than these flat arrays do.
class Dictionary {
 public:
  [[nodiscard]] Index size() const { return static_cast<Index>(starts_.size() - 1); }

  [[nodiscard]] std::string_view operator[](Index i) const {
    return {characters_.data() + starts_[i], starts_[i + 1] - starts_[i]};
  }

  [[nodiscard]] std::optional<Index> find(std::string_view text) const {
    const Index found = slots_[slot_of(text)];
    return found < 0 ? std::nullopt : std::optional(found);
  }

  /// Adds a string that `find` does not know.
  Index add(std::string_view text) {
    const Index added = to_index(Count{size()} + 1, "ids") - 1;
    if (starts_.size() * 3 > slots_.size()) {
      slots_.assign(slots_.size() * 2, -1);
      for (Index i = 0; i < added; ++i) slots_[slot_of((*this)[i])] = i;
    }
    characters_ += text;
    starts_.push_back(characters_.size());
    return slots_[slot_of(text)] = added;
  }

 private:
  [[nodiscard]] std::size_t slot_of(std::string_view text) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = std::hash<std::string_view>()(text) & mask;
    while (slots_[slot] >= 0 && (*this)[slots_[slot]] != text) slot = (slot + 1) & mask;
    return slot;
  }

  std::string characters_;
  std::vector<std::size_t> starts_ = {0};
  std::vector<Index> slots_ = std::vector<Index>(16, -1);
};

}  // namespace bellwether
