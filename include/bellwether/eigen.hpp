#pragma once

// Eigen objects in and out. Everything here is inline and passes plain arrays, so no memory that
// Eigen allocated is freed on the other side of the library's boundary.

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <memory>
#include <vector>

#include "bellwether/array.hpp"
#include "bellwether/matrix.hpp"

namespace bellwether {

using SparseMatrix = Eigen::SparseMatrix<double, Eigen::RowMajor, Index>;

/// Refers to the entries of a compressed row-major matrix, which must outlive their use.
[[nodiscard]] inline Matrix borrow(const SparseMatrix& matrix) {
  if (!matrix.isCompressed()) {
    throw Error("the Eigen matrix is not compressed. Call makeCompressed() on it first.");
  }
  return borrow(static_cast<Index>(matrix.rows()), static_cast<Index>(matrix.cols()),
                matrix.outerIndexPtr(), matrix.innerIndexPtr(), matrix.valuePtr());
}
Matrix borrow(SparseMatrix&&) = delete;

/// Refers to the entries of a vector, which must outlive their use.
[[nodiscard]] inline Vector borrow(const Eigen::VectorXd& vector) {
  return borrow(vector.data(), vector.size());
}
Vector borrow(Eigen::VectorXd&&) = delete;

/// Copies any sparse expression, in either storage order.
template <class Derived>
[[nodiscard]] Matrix to_matrix(const Eigen::SparseMatrixBase<Derived>& expression) {
  auto copy = std::make_shared<SparseMatrix>(expression);
  copy->makeCompressed();
  const Matrix borrowed = borrow(*copy);
  return {Matrix::Unchecked{}, borrowed.view(),
          std::make_shared<std::pair<Matrix, decltype(copy)>>(borrowed, copy)};
}

/// Copies the nonzero entries of any dense expression.
template <class Derived>
[[nodiscard]] Matrix to_matrix(const Eigen::MatrixBase<Derived>& expression) {
  return to_matrix(expression.derived().sparseView());
}

/// Copies any vector expression.
template <class Derived>
[[nodiscard]] Vector to_vector(const Eigen::MatrixBase<Derived>& expression) {
  std::vector<double> copy(static_cast<std::size_t>(expression.size()));
  Eigen::Map<Eigen::VectorXd>(copy.data(), expression.size()) = expression;
  return copy;
}

/// Views a vector as Eigen's.
[[nodiscard]] inline Eigen::Map<const Eigen::VectorXd> as_eigen(const Vector& vector) {
  return {vector.data(), vector.size()};
}
void as_eigen(Vector&&) = delete;

}  // namespace bellwether
