#include "io/files.hpp"

#include <fmt/ranges.h>
#include <unistd.h>
#include <zlib.h>

#include <fstream>
#include <sstream>

#include "io/npz.hpp"

namespace bellwether::testing {

std::filesystem::path scratch(const std::string& name) {
  static const struct Folder {
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / fmt::format("bellwether-io-{}", getpid());
    Folder() { std::filesystem::create_directory(path); }
    ~Folder() { std::filesystem::remove_all(path); }
  } folder;
  return folder.path / name;
}

std::filesystem::path file_with(const std::string& name, std::string_view bytes) {
  std::ofstream(scratch(name), std::ios::binary) << bytes;
  return scratch(name);
}

std::string content_of(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t begin = 0;
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, begin)) {
    result.append(text, begin, at - begin).append(to);
    begin = at + from.size();
  }
  text.erase(0, begin);
  return result + text;
}

std::string gzipped(std::string_view bytes, int repeats) {
  gzFile file = gzopen(scratch("packing").c_str(), "wb");
  gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
  gzclose(file);
  const std::string member = content_of(scratch("packing"));
  std::string members;
  for (int i = 0; i < repeats; ++i) members += member;
  return members;
}

std::string npy_with(std::string_view descr, std::string_view shape, std::string_view data,
                     bool fortran) {
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n",
                                         descr, fortran ? "True" : "False", shape);
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(data);
}

std::filesystem::path npz_with(const std::vector<NamedArray>& arrays, std::string_view format) {
  std::vector<NpzArray> parts;
  for (const auto& [name, values, shape] : arrays) {
    parts.push_back({name, "f8", shape.empty() ? std::vector<Count>{std::ssize(values)} : shape,
                     std::as_bytes(std::span(values))});
  }
  if (!format.empty()) parts.push_back({"format", "S3", {}, std::as_bytes(std::span(format))});
  write_npz(scratch("arrays.npz"), parts);
  return scratch("arrays.npz");
}

Numbers numbers(const Matrix& matrix) {
  const CsrView& a = matrix.view();
  Numbers values(static_cast<std::size_t>(a.rows) * a.cols);
  for (Count i = 0; i < a.rows; ++i) {
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      values[i * a.cols + a.columns[k]] = a.values[k];
  }
  return values;
}

void check_numbers(const Numbers& got, const Numbers& want) {
  const auto shown = [](const Numbers& x) { return fmt::format("{}", x).substr(0, 200); };
  const bool same = bytes_of(got) == bytes_of(want);
  BOOST_TEST(same, (same ? "" : shown(got) + " should be " + shown(want)));
}

void check_refusal(const std::function<void()>& action, const Names& parts) {
  std::string message = "no refusal";
  try {
    action();
  } catch (const Error& error) {
    message = error.what();
  }
  for (const std::string& part : parts) {
    BOOST_TEST(message.find(part) != std::string::npos, "'" << part << "' is not in: " << message);
  }
}

}  // namespace bellwether::testing
