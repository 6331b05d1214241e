#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "bellwether/core.hpp"

namespace bellwether {

/// An immutable array that is cheap to copy. It shares ownership of its elements, or borrows them.
template <class T>
class Array {
 public:
  Array() = default;

  /// Takes over the elements.
  template <class Allocator>
  Array(std::vector<T, Allocator> elements) {
    auto owner = std::make_shared<const std::vector<T, Allocator>>(std::move(elements));
    elements_ = *owner;
    owner_ = std::move(owner);
  }

  Array(std::initializer_list<T> elements) : Array(std::vector<T>(elements)) {}

  /// Refers to elements that `owner` keeps alive. With a null owner, the caller keeps them alive
  /// and unchanged for as long as anything made from this array is used.
  Array(std::span<const T> elements, std::shared_ptr<const void> owner)
      : elements_(elements), owner_(std::move(owner)) {}

  [[nodiscard]] Count size() const { return static_cast<Count>(elements_.size()); }
  [[nodiscard]] bool empty() const { return elements_.empty(); }
  [[nodiscard]] const T* data() const { return elements_.data(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  [[nodiscard]] const T& operator[](Count i) const { return data()[i]; }

 private:
  std::span<const T> elements_;
  std::shared_ptr<const void> owner_;
};

using Vector = Array<double>;

/// An array over the caller's memory, without a copy.
template <class T>
[[nodiscard]] Array<T> borrow(const T* elements, Count size) {
  return {std::span<const T>(elements, static_cast<std::size_t>(size)), nullptr};
}

}  // namespace bellwether
