#pragma once

#include <memory>

#include "bellwether/matrix.hpp"
#include "sparse/vectors.hpp"

namespace bellwether {

/// Solves with one square matrix. Calls may come from several threads at once.
class Factorization {
 public:
  virtual ~Factorization() = default;
  /// x = A^-1 b, or A^-T b on the left side. The two do not overlap.
  virtual void solve(ConstSpan b, Span x, Side side) const = 0;
};

/// What is known of a matrix. A semidefinite one is symmetric, and is tried by Cholesky first.
enum class Definiteness { unknown, negative, positive };

/// A fill-reducing order and the cost of factoring, for all matrices with one pattern and any
/// diagonal. It allocates no factors.
class FactorPlan {
 public:
  /// `known` is a good order for some of the rows, which can save finding one.
  explicit FactorPlan(const Matrix& a, Definiteness definiteness = Definiteness::unknown,
                      std::span<const Index> known = {});

  /// The rows in the order of elimination. It is empty for a dense matrix.
  [[nodiscard]] Buffer<Index> order() const;

  /// The entries of L and U together, if the pivots stay on the diagonal.
  [[nodiscard]] double entries() const;
  [[nodiscard]] double flops() const;
  /// Whether this many factorizations fit in memory at once.
  [[nodiscard]] bool fits(int count = 1) const;

  /// Factors A - shift diag(weights), where A has the planned pattern and empty weights stand for
  /// ones. Returns null if a pivot is exactly zero; a result says nothing about the condition.
  [[nodiscard]] std::unique_ptr<const Factorization> factor(const Matrix& a, double shift = 0,
                                                            ConstSpan weights = {}) const;

 private:
  struct Analysis;
  std::shared_ptr<const Analysis> analysis_;
};

}  // namespace bellwether
