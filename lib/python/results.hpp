#pragma once

#include "python/bindings.hpp"

namespace bellwether::python {

/// A result, with the system that it is about.
template <class T>
struct Of : T {
  NamedSystem system;
};

template <class Enum>
[[nodiscard]] std::optional<std::string_view> word_of(const std::optional<Enum>& value) {
  return value ? std::optional(name(*value)) : std::nullopt;
}

}  // namespace bellwether::python
