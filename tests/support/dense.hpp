#pragma once

// Dense forms of the library's types, for comparing with references written in plain Eigen.

#include <Eigen/Core>

#include "bellwether/system.hpp"

namespace bellwether::testing {

[[nodiscard]] Eigen::MatrixXd dense(const Matrix& matrix);
[[nodiscard]] Eigen::VectorXd dense(const Vector& vector);
/// The system's A, from its products if it has no matrix.
[[nodiscard]] Eigen::MatrixXd dense(const System& system);

[[nodiscard]] Matrix sparse(const Eigen::MatrixXd& matrix);
[[nodiscard]] Vector vector_of(const Eigen::VectorXd& vector);

/// The largest difference, relative to the largest entry of `want` if it has one.
[[nodiscard]] double relative_error(const Eigen::MatrixXd& got, const Eigen::MatrixXd& want);

}  // namespace bellwether::testing
