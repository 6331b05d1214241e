#include "spectrum/conditions.hpp"

#include <algorithm>

#include "sparse/csr.hpp"
#include "spectrum/deflation.hpp"

namespace bellwether {
namespace {

/// Null vectors of a Gram matrix are known to about the root of the rounding, and so is a right
/// angle.
constexpr double right_angle = 1e-7;

/// An orthonormal basis of the span of independent columns.
MatrixXd orthonormal(MatrixXd columns) {
  for (Eigen::Index j = 0; j < columns.cols(); ++j) {
    for (int pass = 0; pass < 2; ++pass) {
      const MatrixXd before = columns.leftCols(j);
      columns.col(j) -= product(before, product(before, columns.col(j), Side::left));
    }
    columns.col(j).normalize();
  }
  return columns;
}

}  // namespace

// With v nonzero eigenvalues, v <= rank K <= rank C. Condition (b) is rank K = v, and condition (c)
// is rank K = rank C.
Theorem1 theorem1_conditions(const System& system, const Knowledge& knowledge, Index dense_limit) {
  const Facts& facts = system.facts();
  if (knowledge.singular == false || facts.similar_to_semidefinite()) {
    return {knowledge.stable, true, true};
  }
  if (system.factors() == nullptr || !knowledge.nonzero) return {knowledge.stable};
  const Count visited = system.size() - std::ranges::count(system.masses(), 0.0);
  if (visited == *knowledge.nonzero) return {knowledge.stable, true, true};
  if (visited > dense_limit) return {knowledge.stable};

  const Matrix psi = system.factors()->psi_gram();
  const Matrix theta = system.factors()->theta_gram();
  const Buffer<double> in_psi = diagonal(psi.view());
  std::vector<Index> used;
  for (Index i = 0; i < system.size(); ++i) {
    if (in_psi[i] != 0) used.push_back(i);
  }
  if (used.empty()) return {knowledge.stable, true, true};
  const auto null_of = [&](const Matrix& gram) {
    return equilibrated_null_bases(to_dense(submatrix(gram.view(), used).view())).right;
  };
  const MatrixXd null_c = null_of(psi);
  const Count rank_c = std::ssize(used) - null_c.cols();
  if (rank_c <= *knowledge.nonzero) return {knowledge.stable, true, true};

  // The range of C^T meets the null space of D in what is orthogonal to the null space of C.
  const MatrixXd null_d = orthonormal(null_of(theta));
  const Eigen::Index order = std::max(null_c.cols(), null_d.cols());
  MatrixXd cosines = MatrixXd::Zero(order, order);
  cosines.topLeftCorner(null_c.cols(), null_d.cols()) =
      product(orthonormal(null_c), null_d, Side::left);
  const Count shared =
      order == 0 ? 0 : null_bases(cosines, right_angle).right.cols() - (order - null_d.cols());
  return {knowledge.stable, rank_c - shared <= *knowledge.nonzero, shared == 0};
}

}  // namespace bellwether
