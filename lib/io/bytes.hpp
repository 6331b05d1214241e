#pragma once

#include <bit>
#include <boost/endian/conversion.hpp>
#include <cstring>
#include <string>

namespace bellwether {

/// The number whose bytes start at `bytes`, in the given order.
template <class T>
[[nodiscard]] T load(const char* bytes, std::endian order) {
  T value{};
  std::memcpy(&value, bytes, sizeof(T));
  if (order != std::endian::native) boost::endian::endian_reverse_inplace(value);
  return value;
}

template <class T>
void store(std::string& bytes, T value, std::endian order) {
  if (order != std::endian::native) boost::endian::endian_reverse_inplace(value);
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

}  // namespace bellwether
