#pragma once

#include <string_view>

namespace bellwether {

/// Something that is chosen by name: a feature map, a method or an example.
struct Choice {
  std::string_view name{};
  std::string_view usage{};    ///< The name with its parameters, such as "kuhn:40x40".
  std::string_view summary{};  ///< A phrase for a help text.
};

}  // namespace bellwether
