#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "bellwether/choice.hpp"

namespace bellwether {

/// The things of one Kind that are chosen by name. A file adds its own by defining a
/// `const Registry<Kind>` from a Kind, whose first member is its `choice`.
template <class Kind>
class Registry {
 public:
  explicit Registry(const Kind& kind) {
    const auto before = [](const Kind& a, const Kind& b) { return a.choice.name < b.choice.name; };
    kinds().insert(std::upper_bound(kinds().begin(), kinds().end(), kind, before), kind);
  }

  /// Null if nothing has this name.
  [[nodiscard]] static const Kind* find(std::string_view name) {
    for (const Kind& kind : kinds()) {
      if (kind.choice.name == name) return &kind;
    }
    return nullptr;
  }

  [[nodiscard]] static std::vector<Choice> choices() {
    std::vector<Choice> all;
    for (const Kind& kind : kinds()) all.push_back(kind.choice);
    return all;
  }

  /// The usages as a list for a message.
  [[nodiscard]] static std::string usages() {
    std::string list;
    for (const Kind& kind : kinds())
      list.append(list.empty() ? "" : ", ").append(kind.choice.usage);
    return list;
  }

 private:
  static std::vector<Kind>& kinds() {
    static std::vector<Kind> all;
    return all;
  }
};

}  // namespace bellwether
