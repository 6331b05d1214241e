#pragma once

#include <fmt/core.h>

#include <limits>
#include <string_view>

#include "bellwether/core.hpp"

namespace bellwether {

/// Refuses bad input.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

/// Narrows a number of `things`, or refuses it.
inline Index to_index(Count count, std::string_view things) {
  constexpr Count limit = std::numeric_limits<Index>::max();
  if (count > limit) fail("{} {} are more than the limit of {}. Use fewer.", count, things, limit);
  return static_cast<Index>(count);
}

}  // namespace bellwether
