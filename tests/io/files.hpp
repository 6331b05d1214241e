#pragma once

#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "bellwether/io.hpp"

namespace bellwether::testing {

using Numbers = std::vector<double>;
using Names = std::vector<std::string>;

/// A path in a folder that is removed when the program ends.
[[nodiscard]] std::filesystem::path scratch(const std::string& name);
std::filesystem::path file_with(const std::string& name, std::string_view bytes);
[[nodiscard]] std::string content_of(const std::filesystem::path& path);

[[nodiscard]] std::string replaced(std::string text, std::string_view from, std::string_view to);
[[nodiscard]] std::string gzipped(std::string_view bytes, int repeats = 1);

/// An .npy file whose header holds these Python values.
[[nodiscard]] std::string npy_with(std::string_view descr, std::string_view shape,
                                   std::string_view data, bool fortran = false);

template <class T>
[[nodiscard]] std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

struct NamedArray {
  std::string name;
  Numbers values;
  std::vector<Count> shape{};  ///< Empty for one axis.
};
/// With a `format`, it is a sparse matrix as SciPy saves one.
std::filesystem::path npz_with(const std::vector<NamedArray>& arrays, std::string_view format = "");

template <class T>
[[nodiscard]] Numbers numbers(const Array<T>& array) {
  return {array.begin(), array.end()};
}
/// Row-major.
[[nodiscard]] Numbers numbers(const Matrix& matrix);

/// Checks that the two are the same to the bit.
void check_numbers(const Numbers& got, const Numbers& want);

/// Checks that `action` throws an Error whose message has all of `parts`.
void check_refusal(const std::function<void()>& action, const Names& parts);

}  // namespace bellwether::testing
