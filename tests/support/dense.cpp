#include "support/dense.hpp"

#include <limits>

#include "bellwether/eigen.hpp"

namespace bellwether::testing {

Eigen::MatrixXd dense(const Matrix& matrix) {
  const CsrView& a = matrix.view();
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(a.rows, a.cols);
  for (Index i = 0; i < a.rows; ++i) {
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) result(i, a.columns[k]) += a.values[k];
  }
  return result;
}

Eigen::VectorXd dense(const Vector& vector) { return as_eigen(vector); }

Eigen::MatrixXd dense(const System& system) {
  if (system.matrix() != nullptr) return dense(*system.matrix());
  Eigen::MatrixXd result(system.size(), system.size());
  std::vector<double> unit(system.size());
  for (Index j = 0; j < system.size(); ++j) {
    unit[j] = 1;
    system.apply(unit, {result.col(j).data(), unit.size()});
    unit[j] = 0;
  }
  return result;
}

Matrix sparse(const Eigen::MatrixXd& matrix) { return to_matrix(matrix); }

Vector vector_of(const Eigen::VectorXd& vector) { return to_vector(vector); }

double relative_error(const Eigen::MatrixXd& got, const Eigen::MatrixXd& want) {
  if (got.rows() != want.rows() || got.cols() != want.cols() || !got.allFinite()) {
    return std::numeric_limits<double>::infinity();
  }
  const double scale = want.lpNorm<Eigen::Infinity>();
  return (got - want).lpNorm<Eigen::Infinity>() / (scale > 0 ? scale : 1);
}

}  // namespace bellwether::testing
