#pragma once

#include <memory>
#include <vector>

#include "bellwether/array.hpp"
#include "bellwether/core.hpp"

namespace bellwether {

class Halo;

struct Entry {
  Index column = 0;
  double value = 0;
};

/// A sparse row that a callback fills, in any order. Repeated columns are summed.
using SparseRow = std::vector<Entry>;

/// Compressed sparse rows in someone else's memory.
struct CsrView {
  Index rows = 0;
  Index cols = 0;
  const Count* offsets = nullptr;  ///< Row i is the entries from offsets[i] to offsets[i + 1].
  const Index* columns = nullptr;
  const double* values = nullptr;
  /// The library sets this on one rank's rows of a distributed matrix.
  const Halo* halo = nullptr;

  [[nodiscard]] Count entries() const { return rows == 0 ? 0 : offsets[rows] - offsets[0]; }
};

/// An immutable sparse matrix that is cheap to copy. Its values are finite, its first offset is
/// zero, and each row's columns ascend strictly. Zeros may be stored.
class BELLWETHER_API Matrix {
 public:
  Matrix() = default;

  /// Checks the arrays and refers to them. `owner` keeps them alive; with a null owner the caller
  /// does. They are copied only if a row is unsorted or repeats a column, whose values are summed.
  explicit Matrix(const CsrView& view, std::shared_ptr<const void> owner = nullptr);

  /// For arrays that are already known to meet the invariants.
  struct Unchecked {};
  Matrix(Unchecked /*tag*/, const CsrView& view, std::shared_ptr<const void> owner)
      : view_(view), owner_(std::move(owner)) {}

  [[nodiscard]] Index rows() const { return view_.rows; }
  [[nodiscard]] Index cols() const { return view_.cols; }
  [[nodiscard]] Count entries() const { return view_.entries(); }
  [[nodiscard]] const CsrView& view() const { return view_; }

 private:
  CsrView view_;
  std::shared_ptr<const void> owner_;
};

/// A matrix over the caller's CSR arrays with 32-bit offsets. Only the offsets are copied.
[[nodiscard]] BELLWETHER_API Matrix borrow(Index rows, Index cols, const Index* offsets,
                                           const Index* columns, const double* values);

}  // namespace bellwether
