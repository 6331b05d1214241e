#pragma once

// How the library's arrays, matrices and enumerations cross into Python and back.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "bellwether/names.hpp"

namespace bellwether::python {

namespace nb = nanobind;
using namespace nb::literals;

/// A function of the module _convert.
[[nodiscard]] nb::object converter(const char* name);

/// An argument that is converted in the function's body, where a fault can become a ValueError.
/// The types below differ in how the stubs name them.
struct Argument {
  nb::object object;
  [[nodiscard]] bool given() const { return object.is_valid() && !object.is_none(); }
};

/// Row-major numbers that keep their NumPy array alive.
struct Numbers {
  Vector values{};
  std::vector<Count> shape{};
};

struct ArrayLike : Argument {
  static constexpr auto type_name = nb::detail::const_name("numpy.typing.ArrayLike");
  [[nodiscard]] Numbers numbers() const;
  /// Empty if the argument is None. Refuses more than one row and column. `what` is for messages.
  [[nodiscard]] Vector vector(std::string_view what) const;
  /// Points of `dimension` coordinates, a row to each.
  [[nodiscard]] Vector points(std::string_view what, Count dimension) const;
};

/// A SciPy sparse matrix in any format, or a dense one.
struct MatrixLike : Argument {
  static constexpr auto type_name = nb::detail::const_name("typing.Any");
  [[nodiscard]] Matrix matrix() const;
};

/// A data frame, or a mapping from names to columns.
struct TableLike : Argument {
  static constexpr auto type_name = nb::detail::const_name("typing.Any");
  [[nodiscard]] std::vector<Column> columns() const;
};

template <class T>
using NumpyView = nb::ndarray<nb::numpy, const T>;

/// A read-only array that shares the elements, in rows of `width` if that is above 1.
template <class T>
[[nodiscard]] NumpyView<T> to_numpy(const Array<T>& array, Count width = 1) {
  auto* kept = new Array<T>(array);
  const nb::capsule owner(kept, [](void* held) noexcept { delete static_cast<Array<T>*>(held); });
  const std::size_t shape[] = {static_cast<std::size_t>(array.size() / width),
                               static_cast<std::size_t>(width)};
  static const T nothing{};
  return {array.empty() ? &nothing : array.data(), width > 1 ? 2U : 1U, shape, owner};
}

/// For a property that returns `to_numpy`, whose array has an owner of its own.
inline constexpr auto shares = nb::rv_policy::reference;

[[nodiscard]] MatrixLike to_scipy(const Matrix& matrix);

}  // namespace bellwether::python

namespace nanobind::detail {

template <class T>
struct type_caster<T, enable_if_t<std::is_base_of_v<bellwether::python::Argument, T>>> {
  NB_TYPE_CASTER(T, T::type_name)

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = borrow(source);
    return true;
  }
  static handle from_cpp(const T& argument, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return argument.object.inc_ref();
  }
};

}  // namespace nanobind::detail
