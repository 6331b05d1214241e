#pragma once

#include <algorithm>
#include <span>

#include "base/memory.hpp"
#include "bellwether/matrix.hpp"

namespace bellwether {

/// Compressed sparse rows under construction.
struct Csr {
  Index cols = 0;
  Buffer<Count> offsets = {0};
  Buffer<Index> columns{};
  Buffer<double> values{};

  void push(Index column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }
  void end_row() { offsets.push_back(static_cast<Count>(columns.size())); }
  /// Forgets the rows and keeps their memory.
  void clear() {
    offsets.assign(1, 0);
    columns.clear();
    values.clear();
  }
  [[nodiscard]] Index rows() const { return static_cast<Index>(offsets.size() - 1); }
  [[nodiscard]] CsrView view() const {
    return {rows(), cols, offsets.data(), columns.data(), values.data()};
  }
};

/// Takes over rows that already meet Matrix's invariants.
[[nodiscard]] Matrix adopt(Csr&& csr);

/// Sorts each row, sums its repeated columns, and takes it over.
[[nodiscard]] Matrix adopt_unsorted(Csr&& csr);

/// The matrix with these entries, in any order. Repeated ones are summed. Indices must be in range.
[[nodiscard]] Matrix from_triplets(Index rows, Index cols, std::span<const Index> row,
                                   std::span<const Index> column, std::span<const double> value);

[[nodiscard]] Matrix transpose(const CsrView& a);

/// diag(row_factors) A diag(column_factors). An empty span stands for ones.
[[nodiscard]] Matrix scaled(const Matrix& a, std::span<const double> row_factors,
                            std::span<const double> column_factors = {});

/// A - shift diag(weights), with every diagonal entry stored. Empty weights stand for ones.
[[nodiscard]] Matrix shifted(const CsrView& a, double shift, std::span<const double> weights = {});

/// The principal submatrix on `indices`, in their order. `position` maps each of them back to its
/// place in `indices`, and may hold anything elsewhere.
[[nodiscard]] Matrix submatrix(const CsrView& a, std::span<const Index> indices,
                               std::span<const Index> position);
[[nodiscard]] Matrix submatrix(const CsrView& a, std::span<const Index> indices);

/// `sum` plus a row of A times x, in the order of its columns. It prefetches the rows that follow.
[[nodiscard]] inline double add_row_times(double sum, const CsrView& a, Count row,
                                          const double* x) {
  constexpr Count entries_ahead = 256;
  __builtin_prefetch(a.values + a.offsets[row] + entries_ahead);
  __builtin_prefetch(a.columns + a.offsets[row] + entries_ahead);
  for (Count k = a.offsets[row]; k < a.offsets[row + 1]; ++k) sum += a.values[k] * x[a.columns[k]];
  return sum;
}

/// y = A x.
void multiply(const CsrView& a, std::span<const double> x, std::span<double> y);
/// y = A^T x.
void multiply_transpose(const CsrView& a, std::span<const double> x, std::span<double> y);
/// |A| |x|, which bounds the rounding of A x.
[[nodiscard]] Buffer<double> absolute_product(const CsrView& a, std::span<const double> x);

/// The diagonal of a square matrix whose rows are sorted.
[[nodiscard]] Buffer<double> diagonal(const CsrView& a);

/// The largest absolute entry of each row.
[[nodiscard]] Buffer<double> row_maxima(const CsrView& a);

[[nodiscard]] inline bool is_zero_row(const CsrView& a, Index row) {
  return std::all_of(a.values + a.offsets[row], a.values + a.offsets[row + 1],
                     [](double value) { return value == 0; });
}

/// The rows that have a nonzero entry.
[[nodiscard]] Buffer<Index> nonzero_rows(const CsrView& a);

/// The largest absolute row sum, which bounds every eigenvalue.
[[nodiscard]] double infinity_norm(const CsrView& a);

}  // namespace bellwether
