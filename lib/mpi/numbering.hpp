#pragma once

// Sorting across ranks, by the splitters of a sample.

#include "mpi/links.hpp"

namespace bellwether::mpi {

/// A rank for each key, such that greater keys go to the same rank or a higher one, equal keys to
/// the same, and about equally many to each.
[[nodiscard]] std::vector<int> ranks_by_key(std::span<const double> keys);

/// The distinct ids of all ranks, in ascending order.
template <class Ids>
struct Numbered {
  Array<Index> positions{};  ///< Of each id that this rank passed.
  Ids part{};
};

[[nodiscard]] Numbered<Vector> number_over_ranks(const Vector& ids);
[[nodiscard]] Numbered<std::vector<std::string>> number_over_ranks(
    const std::vector<std::string>& ids);

}  // namespace bellwether::mpi
