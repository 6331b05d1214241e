#include "system/gram_inverse.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "sparse/csr.hpp"
#include "sparse/krylov.hpp"

namespace bellwether {
namespace {

/// Relative to the diagonal. It outweighs the rounding of G, and a direction in which G is smaller
/// still counts as null.
constexpr double gram_shift = 1e-13;
/// Up to this size, G is factored whatever its fill.
constexpr Index small_gram = 5000;
/// G is well conditioned if a random right-hand side is solved for in this many steps.
constexpr int probe_steps = 150;
/// The relative residual at which a solve is as good as one by factors.
constexpr double descent_tolerance = 1e-14;
/// Rounding can keep the recomputed residual above that.
constexpr double accepted_residual = 1e-12;
constexpr double rough_tolerance = 1e-2;

}  // namespace

Buffer<double> gram_diagonal(const CsrView& gram) {
  Buffer<double> entries = diagonal(gram);
  std::replace(entries.begin(), entries.end(), 0.0, 1.0);
  return entries;
}

GramInverse::GramInverse(const Matrix& gram) : gram_(gram), diagonal_(gram_diagonal(gram.view())) {
  if (gram.rows() > small_gram) {
    Buffer<double> probe = gaussian(gram.rows(), 1);
    Buffer<double> x = diagonal(gram.view());
    each_index(gram.rows(), [&](Count i) { probe[i] *= std::sqrt(x[i]); });
    if (descend(probe, x, probe_steps)) return;
  }
  const FactorPlan plan(gram, Definiteness::positive);
  if (!plan.fits()) {
    fail(
        "the factors of the features' Gram matrix would have {:.3g} entries, which do not fit in "
        "memory. Use fewer features, or H2 with the Krylov solver.",
        plan.entries());
  }
  factors_ = plan.factor(gram, -gram_shift, diagonal_);
  if (!factors_) fail("the features' Gram matrix cannot be factored. Scale them to sizes near 1.");
}

double GramInverse::improve(ConstSpan b, Span x, int steps, double tolerance) const {
  const Count n = std::ssize(b);
  Buffer<double> weights(n);
  each_index(n, [&](Count i) { weights[i] = 1 / std::sqrt(diagonal_[i]); });
  const LinearMap product = [&](ConstSpan v, Span y) { multiply(gram_.view(), v, y); };
  const LinearMap jacobi = [&](ConstSpan r, Span z) {
    each_index(n, [&](Count i) { z[i] = r[i] / diagonal_[i]; });
  };
  const Goal goal = goal_of_solving(product, b, weights, tolerance);
  return improve_by_krylov(goal, KrylovMethod::cg, product, jacobi, steps, x).error;
}

bool GramInverse::descend(ConstSpan b, Span x, int steps) const {
  std::fill(x.begin(), x.end(), 0.0);
  return improve(b, x, steps, descent_tolerance) <= accepted_residual;
}

void GramInverse::operator()(ConstSpan b, Span x) const {
  if (!factors_) {
    // The probe has bounded the condition, so only a b that is not finite can fail.
    if (!descend(b, x, 10 * probe_steps)) std::fill(x.begin(), x.end(), std::nan(""));
    return;
  }
  // With F = G + S, the residual of x = F^-1 b is S x. One correction squares the shift's effect.
  factors_->solve(b, x, Side::right);
  Buffer<double> residual(b.size()), correction(b.size());
  each_index(std::ssize(b), [&](Count i) { residual[i] = gram_shift * diagonal_[i] * x[i]; });
  factors_->solve(residual, correction, Side::right);
  add_scaled(1, correction, x);
}

void GramInverse::approximate(ConstSpan b, Span x) const {
  if (factors_) return factors_->solve(b, x, Side::right);
  Buffer<double> image(b.size());
  multiply(gram_.view(), x, image);
  const double multiple = dot(x, b) / dot(x, image);
  scale_by(std::isfinite(multiple) ? multiple : 0, x);
  improve(b, x, 10 * probe_steps, rough_tolerance);
}

}  // namespace bellwether
