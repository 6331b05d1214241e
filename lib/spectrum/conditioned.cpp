#include "spectrum/conditioned.hpp"

#include <array>

#include "sparse/lapack.hpp"

namespace bellwether {
namespace {

/// One over each eigenvalue's condition. An orthogonal change of basis keeps it, so the vectors of
/// the real Schur form serve.
VectorXd reciprocal_conditions(const MatrixXd& schur) {
  const auto n = static_cast<lapack_int>(schur.rows());
  std::array<MatrixXd, 2> vectors = {MatrixXd(n, n), MatrixXd(n, n)};
  parallel_tasks(2, threads_for(schur.size()), [&](Count side) {
    VectorXd work(3 * schur.rows());
    lapack_int found = 0;
    lapack_int info = 0;
    LAPACK_dtrevc(side == 0 ? "L" : "R", "A", nullptr, &n, schur.data(), &n, vectors[0].data(), &n,
                  vectors[1].data(), &n, &n, &found, work.data(), &info);
  });
  VectorXd reciprocals(n);
  const lapack_int one = 1;
  lapack_int found = 0;
  lapack_int info = 0;
  LAPACK_dtrsna("E", "A", nullptr, &n, schur.data(), &n, vectors[0].data(), &n, vectors[1].data(),
                &n, reciprocals.data(), nullptr, &n, &found, nullptr, &one, nullptr, &info);
  return reciprocals;
}

}  // namespace

ConditionedValues conditioned_values(MatrixXd a, double relative, const MatrixXd& noise) {
  if (!a.allFinite()) return {};
  const auto n = static_cast<lapack_int>(a.rows());
  VectorXd balance(n);
  lapack_int first = 0;
  lapack_int last = 0;
  lapack_int status = 0;
  LAPACK_dgebal("S", &n, a.data(), &n, &first, &last, balance.data(), &status);
  const MatrixXd moved = balance.cwiseInverse().asDiagonal() * noise * balance.asDiagonal();
  // The root of the largest column sum times the largest row sum bounds the spectral norm.
  const double change =
      relative * a.cwiseAbs().colwise().sum().maxCoeff() +
      std::sqrt(moved.colwise().sum().maxCoeff()) * std::sqrt(moved.rowwise().sum().maxCoeff());

  VectorXd reflectors(n);
  VectorXd real(n);
  VectorXd imaginary(n);
  with_workspace(n, [&](double* work, lapack_int* size, lapack_int* info) {
    LAPACK_dgehrd(&n, &first, &last, a.data(), &n, reflectors.data(), work, size, info);
  });
  status = with_workspace(n, [&](double* work, lapack_int* size, lapack_int* info) {
    LAPACK_dhseqr("S", "N", &n, &first, &last, a.data(), &n, real.data(), imaginary.data(),
                  reflectors.data(), &n, work, size, info);
  });
  if (status != 0) return {};
  ConditionedValues result{real, change * reciprocal_conditions(a).cwiseInverse()};
  result.values.imag() = imaginary;
  return result;
}

Eigen::VectorXcd eigenvector_of(const MatrixXd& a, std::complex<double> value) {
  // A shift just beside the eigenvalue keeps the pivots from being zero.
  value *= 1 + 1e-11;
  const Eigen::Index n = a.rows();
  // The real and the imaginary part, in one real system.
  const Eigen::Index size = value.imag() == 0 ? n : 2 * n;
  MatrixXd system = MatrixXd::Zero(size, size);
  system.topLeftCorner(n, n) = system.bottomRightCorner(n, n) = a;
  system.diagonal().array() -= value.real();
  if (size > n) {
    system.diagonal(n).setConstant(value.imag());
    system.diagonal(-n).setConstant(-value.imag());
  }
  const MatrixXd parts = dense_solve(system, VectorXd::Map(gaussian(size, 12).data(), size));
  if (parts.size() == 0) return Eigen::VectorXcd::Ones(n);
  Eigen::VectorXcd vector = parts.col(0).head(n);
  if (size > n) vector.imag() = parts.col(0).tail(n);
  return vector.stableNormalized();
}

}  // namespace bellwether
