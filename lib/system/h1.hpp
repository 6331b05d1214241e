#pragma once

#include "system/assembly.hpp"
#include "system/gram_inverse.hpp"

namespace bellwether {

/// H1's A = beta A_rg - (1 - beta) A_td^T G^+ A_td - ridge I, with G = Phi^T D Phi. G^+ is dense,
/// so it is applied by solving with G.
class H1Operator final : public Operator {
 public:
  H1Operator(const Matrix& gram, Matrix td, Matrix rg, double beta, double ridge);

  [[nodiscard]] Index size() const override { return td_.rows(); }
  void apply(ConstSpan x, Span y) const override;
  void apply_transpose(ConstSpan x, Span y) const override;

  /// y -= (1 - beta) A_td^T G^+ r.
  void subtract_projection(ConstSpan r, Span y) const;

  /// A sparse Gram matrix with the null space of A, less the ridge, and a spectrum like that of -A.
  /// `factors` are residual gradient's.
  [[nodiscard]] Matrix surrogate(const RowFactors& factors) const;

 private:
  void add_rest(ConstSpan x, Span y) const;

  Matrix td_, td_transpose_, rg_;
  double beta_, ridge_;
  Buffer<double> gram_diagonal_;
  std::optional<GramInverse> gram_inverse_;
};

}  // namespace bellwether
