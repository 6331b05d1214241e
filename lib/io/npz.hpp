#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/npy.hpp"

struct zip;

namespace bellwether {

/// A zip archive of .npy arrays. Only those that are asked for are unpacked.
class Npz {
 public:
  explicit Npz(Input input);

  /// Without ".npy".
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Npy read(const std::string& name) const;

 private:
  Input input_;
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
};

/// An array to be written.
struct NpzArray {
  std::string name{};
  std::string_view type{};
  std::vector<Count> shape{};
  std::span<const std::byte> data{};
};

void write_npz(const std::filesystem::path& path, const std::vector<NpzArray>& arrays);

}  // namespace bellwether
