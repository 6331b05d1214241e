#pragma once

#include <vector>

#include "io/input.hpp"

namespace bellwether::mpi {

/// Opens a file on every rank if it can be divided: if it lies on the disk as it is. Otherwise the
/// first rank alone reads it, and the others get no bytes.
[[nodiscard]] Input open_shared(const std::filesystem::path& path);

/// Whether `open_shared` gave every rank the file, and it is in this format.
[[nodiscard]] bool all_have(const Input& input, Format format);

/// The note for a large file that one rank had to read by itself, or none.
[[nodiscard]] std::vector<std::string> note_whole(const Input& input, std::string_view remedy);

}  // namespace bellwether::mpi
