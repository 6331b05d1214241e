#pragma once

#include "spectrum/arnoldi.hpp"
#include "spectrum/filter.hpp"

namespace bellwether {

/// An approximate eigenpair that nothing vouches for yet.
struct Suspect {
  Complex value;
  ComplexVector vector;
};

/// The eigenvalue that this vector comes nearest to having, from the view that shows it best.
[[nodiscard]] Complex estimate_eigenvalue(const Lens& lens, const ComplexVector& vector);

/// An eigenvalue judged from its right and left vectors, where A^T left = value left.
struct Judgement {
  Enclosure value;
  ComplexVector vector{};  ///< The right eigenvector of A.
  double residual = infinity;
  double condition = infinity;
  /// A small residual shows only an eigenvalue of a nearby matrix. This is set if residual times
  /// condition is small too.
  bool trusted = false;
};

[[nodiscard]] Judgement judge_eigenpair(const Lens& lens, ComplexVector right, ComplexVector left);

[[nodiscard]] Buffer<double> moduli_of(const ComplexVector& x);

/// The cosine between a left and a right vector, which is one over their eigenvalue's condition.
[[nodiscard]] double overlap(const ComplexVector& left, const ComplexVector& right);

/// The Rayleigh quotient of x, and the norm of its residual relative to that of x.
[[nodiscard]] std::pair<Complex, double> rayleigh(const LinearMap& f, const ComplexVector& x);

}  // namespace bellwether
