#pragma once

#include <vector>

#include "sparse/factorization.hpp"

namespace bellwether {

/// Solves with the principal submatrix of A on a set of features that changes one at a time. A
/// sparse factorization of an earlier set is bordered by the changes since, and is renewed when
/// they are many, so that memory follows the entries of A and not the square of the set's size.
class ActiveSet {
 public:
  explicit ActiveSet(const Matrix& a);

  /// The sign of a member, or 0 for any other feature.
  [[nodiscard]] int sign(Index feature) const { return signs_[feature]; }
  /// Adds a feature with the sign 1 or -1, or removes it with 0. Returns false if the submatrix is
  /// then singular, which leaves nothing to solve with.
  [[nodiscard]] bool set(Index feature, int sign);
  /// Whether the last change renewed the factorization.
  [[nodiscard]] bool fresh() const { return border_.empty(); }
  [[nodiscard]] bool renew();

  /// The x that is zero outside the set and has A x = -signs on it. Returns false if there is none.
  [[nodiscard]] bool direction(Span x) const;
  /// The same for A x = -r. The factorization must be fresh.
  void correction(ConstSpan r, Span x) const;

  /// y += A x, at the cost of the columns where x is not zero.
  void add_product(ConstSpan x, Span y) const;

 private:
  /// An added feature borders the base by its column and row. A removed one is held at zero by a
  /// unit column and row.
  struct Change {
    Index feature;
    Buffer<double> solved;  ///< The base's inverse times the column.
  };

  [[nodiscard]] bool added(Index feature) const { return position_[feature] < 0; }
  /// A change's row times a vector over the base.
  [[nodiscard]] double row_times(Index feature, ConstSpan x) const;
  [[nodiscard]] double schur_entry(const Change& row, const Change& column) const;
  [[nodiscard]] Buffer<double> solve_base(ConstSpan b) const;

  Matrix a_, columns_;
  std::vector<signed char> signs_;
  std::vector<Index> base_, position_;
  std::unique_ptr<const Factorization> factors_;
  Buffer<double> base_direction_;
  std::vector<Change> border_;
  std::vector<double> schur_;  ///< Column-major, with room for the widest border.
};

}  // namespace bellwether
