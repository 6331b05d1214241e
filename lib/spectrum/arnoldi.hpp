#pragma once

#include "spectrum/dense_algebra.hpp"
#include "spectrum/knowledge.hpp"

namespace bellwether {

/// A long complex vector. `imaginary` is empty if it is real.
struct ComplexVector {
  Buffer<double> real, imaginary;
};

/// F V = V H + (the last subdiagonal entry) v e^T, orthogonalised twice, never restarted and with
/// no small entry set to zero: a certificate may rest on this relation.
class Arnoldi {
 public:
  /// Takes as many steps as memory allows, and at most `most_steps`.
  Arnoldi(Index size, int most_steps, Budget& budget);

  /// Starts again from x, and returns its norm.
  double start(ConstSpan x);
  /// Returns false, and changes nothing, if F overflows.
  [[nodiscard]] bool step(const LinearMap& f);

  [[nodiscard]] int steps() const { return steps_; }
  /// Whether no further step can be taken.
  [[nodiscard]] bool full() const { return steps_ == capacity_ || invariant_; }
  /// The steps() + 1 by steps() matrix of the relation.
  [[nodiscard]] MatrixXd hessenberg() const { return h_.topLeftCorner(steps_ + 1, steps_); }

  struct Ritz {
    Complex value;
    double residual;  ///< The norm of F u - value u, by the relation.
    Eigen::VectorXcd coordinates;
  };
  /// By falling modulus, and of each conjugate pair only the one above the real axis.
  [[nodiscard]] std::vector<Ritz> ritz_pairs() const;

  /// V times these coordinates.
  [[nodiscard]] Buffer<double> combine(const VectorXd& coordinates) const;
  [[nodiscard]] ComplexVector vector_of(const Ritz& ritz) const;

 private:
  void add_combination(const VectorXd& coordinates, Span x) const;
  [[nodiscard]] Span column(int j) {
    return {basis_.data() + Count{j} * size_, static_cast<std::size_t>(size_)};
  }

  /// BLAS asks for at least 1, even of a rank without rows.
  [[nodiscard]] Index stride() const { return std::max(size_, 1); }

  Index size_;
  Count whole_size_;  ///< Over all ranks.
  int capacity_;
  int steps_ = 0;
  bool invariant_ = false;
  Buffer<double> basis_;
  MatrixXd h_;
  Budget& budget_;
};

}  // namespace bellwether
