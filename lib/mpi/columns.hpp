#pragma once

// The columns that one rank uses, among all of those of a matrix.

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <memory>

#include "bellwether/matrix.hpp"
#include "mpi/links.hpp"

namespace bellwether::mpi {

/// Numbers some columns from 0, in their order. It takes a quarter of a byte for each column of the
/// pages that it touches.
class ColumnSet {
 public:
  explicit ColumnSet(Count columns);

  void add(Index column) { words_[column / word_bits].bits |= bit_of(column); }
  void add(const CsrView& rows);
  /// Ends the adding, and gives the columns.
  [[nodiscard]] Array<Index> seal();

  [[nodiscard]] Index position(Index column) const {
    const Word& word = words_[column / word_bits];
    return word.before + std::popcount(word.bits & (bit_of(column) - 1));
  }

 private:
  static constexpr Index word_bits = 64;
  struct Word {
    std::uint64_t bits;
    Index before;
  };
  static std::uint64_t bit_of(Index column) { return std::uint64_t{1} << (column % word_bits); }

  Count size_;
  std::unique_ptr<Word[], void (*)(void*)> words_;
};

/// Rows whose column j is the column `columns[j]` of a wider matrix. Those ascend.
struct NarrowRows {
  Matrix rows{};
  Array<Index> columns{};

  /// Where the columns that this rank owns start among those.
  [[nodiscard]] Index own(const Division& division) const {
    return static_cast<Index>(std::ranges::lower_bound(columns, division.first()) -
                              columns.begin());
  }
};

/// This rank's rows of a square matrix, on the columns that they use and those that the rank owns,
/// or on all if that is nearly the same.
[[nodiscard]] NarrowRows narrow(const Matrix& rows, const Division& division);

/// The same rows with all of the columns again.
[[nodiscard]] Matrix with_all_columns(const Matrix& rows, std::span<const Index> columns,
                                      Count size);

/// Gives a Halo to such rows, whose columns include those that the rank owns.
[[nodiscard]] Matrix connect(const NarrowRows& part, const Division& division);

}  // namespace bellwether::mpi
