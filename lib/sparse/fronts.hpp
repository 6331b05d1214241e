#pragma once

#include <span>
#include <vector>

#include "sparse/factor_backends.hpp"

namespace bellwether {

/// The dense blocks of a multifrontal LU, for every matrix with one pattern. The tree is that of
/// the pattern plus its transpose, but a front holds only the rows and columns that the pattern
/// itself fills (Amestoy and Puglisi's "An unsymmetrized multifrontal LU factorization").
struct Fronts {
  /// Rows and columns are numbered in the order of elimination.
  struct Front {
    Index first = 0, pivots = 0;
    std::vector<Index> rows{}, columns{};  ///< Those beyond the pivots, ascending.
    std::vector<Index> children{};
    /// Where its panels start in L, and in U transposed.
    Count lower_start = 0, upper_start = 0;
    double subtree_flops = 0;
    Index subtree_first = 0;  ///< Its descendants are the fronts from this one up to itself.

    [[nodiscard]] Count height() const { return pivots + std::ssize(rows); }
  };
  /// An entry of A, which belongs to the front that has the lesser of its row and column.
  struct Entry {
    Index row, column;
    Count value;
  };

  Fronts(const WidePattern& pattern, const FillOrder& fill);

  [[nodiscard]] std::span<const Entry> entries_of(Count front) const {
    return {entries.data() + entry_starts[front], entries.data() + entry_starts[front + 1]};
  }

  Buffer<Index> order;
  std::vector<Front> fronts;  ///< Each after its children.
  Buffer<Entry> entries;
  Buffer<Count> entry_starts;
  Count lower_size = 0, upper_size = 0;
  double flops = 0;
};

}  // namespace bellwether
