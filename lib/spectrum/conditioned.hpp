#pragma once

#include "spectrum/dense_algebra.hpp"

namespace bellwether {

/// Eigenvalues without eigenvectors, which take nearly half of the time.
struct ConditionedValues {
  Eigen::VectorXcd values;  ///< Empty if the QR iteration failed.
  VectorXd errors;          ///< To first order.
};

/// The errors are those of a backward error of `relative` times the norm, together with changes of
/// the entries by up to `noise`. Both are measured on the balanced matrix.
[[nodiscard]] ConditionedValues conditioned_values(MatrixXd a, double relative,
                                                   const MatrixXd& noise);

/// The eigenvector of a simple eigenvalue, by a step of inverse iteration.
[[nodiscard]] Eigen::VectorXcd eigenvector_of(const MatrixXd& a, std::complex<double> value);

}  // namespace bellwether
