#pragma once

#include "base/ranks.hpp"
#include "bellwether/array.hpp"
#include "sparse/vectors.hpp"

namespace bellwether {

/// What ties one rank's rows of a square matrix to those of the others. The rows count only the
/// columns that this rank owns or uses, in their order in the whole matrix. A *wide* vector has an
/// entry for each: those of lower ranks, this rank's own, and those of higher ranks.
class Halo {
 public:
  virtual ~Halo() = default;

  // These do not learn of a failure: meet first.

  /// Makes the wide vector of which `part` holds this rank's own entries.
  virtual void fill(ConstSpan part, Span wide) const = 0;
  /// Gives `part` this rank's own entries, each folded over the wide vectors of all ranks.
  virtual void fold(ConstSpan wide, Span part, Fold fold) const = 0;

  Index own = 0;           ///< Where this rank's own columns start in a wide vector.
  Array<Index> columns{};  ///< What each column is in the whole matrix.
  Count size = 0;          ///< Of the whole matrix.
  Count entries = 0;
};

/// Row i has its diagonal entry in this column plus i.
[[nodiscard]] inline Index own_column(const CsrView& a) {
  return a.halo != nullptr ? a.halo->own : 0;
}
[[nodiscard]] inline Count all_rows(const CsrView& a) {
  return a.halo != nullptr ? a.halo->size : a.rows;
}
[[nodiscard]] inline Count all_entries(const CsrView& a) {
  return a.halo != nullptr ? a.halo->entries : a.entries();
}
/// The multiply-adds that a product with A takes as long as. It is the same on every rank.
[[nodiscard]] double product_work(const CsrView& a);

/// The wide vector with these entries of this rank's own, or x itself if A has no halo. It may
/// stand in `storage`.
[[nodiscard]] ConstSpan widen(const CsrView& a, ConstSpan x, Buffer<double>& storage);
/// Folds a wide vector over the ranks, and gives every rank the result.
void fold_for_all(const CsrView& a, Span wide, Fold fold);

/// The principal submatrix on the ascending `rows` that each rank keeps.
[[nodiscard]] Matrix submatrix_across_ranks(const Matrix& a, std::span<const Index> rows);

/// Runs w <- w + alpha (A w + b), `count` times. An empty b stands for zero.
using Sweeps = std::function<void(Span w, double alpha, ConstSpan b, Count count)>;

/// With A or its transpose: on a Sweeper, or through the halo if there is one.
[[nodiscard]] Sweeps make_sweeps(const Matrix& a, Side side = Side::right);

}  // namespace bellwether
