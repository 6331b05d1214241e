#pragma once

// Seeded systems whose spectra are known, or can be computed densely.

#include <complex>
#include <optional>
#include <vector>

#include "bellwether/problem.hpp"
#include "bellwether/system.hpp"
#include "support/random.hpp"

namespace bellwether::testing {

using Spectrum = std::vector<std::complex<double>>;

/// A system with this A, and a b in its range.
[[nodiscard]] System consistent_system(const Matrix& a);

/// weight S - I, where S moves along a chain of n states, and from its end to its start if
/// `closed`.
[[nodiscard]] Eigen::MatrixXd chain(Index n, double weight, bool closed);

/// A block diagonal matrix with these eigenvalues, where a complex one stands for its pair.
[[nodiscard]] Eigen::MatrixXd with_eigenvalues(const Spectrum& spectrum);

/// Q A Q^T for two layers of random plane rotations: sparse still, but irreducible.
[[nodiscard]] Eigen::MatrixXd rotated(Eigen::MatrixXd a, Random& random);

/// Episodes of a noisy, damped pendulum that terminates at high angles. They start within `spread`
/// of the state space's extent, and are truncated after `length` steps.
[[nodiscard]] Log pendulum_log(Random& random, Count transitions, Count length, double spread);

/// Random transitions between ids, of which a tenth terminate. The lower ids start more of them.
[[nodiscard]] Log id_log(Random& random, Index states, Count transitions);

/// Rows with a few positive features. The last `dependent` columns are sums of two others.
[[nodiscard]] Eigen::MatrixXd random_features(Random& random, Index states, Index features,
                                              Index dependent);

struct DenseReference {
  Spectrum nonzero;
  std::optional<double> alpha_limit;  ///< Empty if an eigenvalue is unstable.
  double condition = 1;               ///< Of the eigenvalue that sets it.
};

/// From these eigenvalues, of which those below 1e-12 of the largest count as zero.
[[nodiscard]] DenseReference reference_from(const Spectrum& spectrum,
                                            const std::vector<double>& conditions = {});
/// From LAPACK's eigenvalues of A, with nothing done to it first.
[[nodiscard]] DenseReference dense_reference(const Eigen::MatrixXd& a);

}  // namespace bellwether::testing
