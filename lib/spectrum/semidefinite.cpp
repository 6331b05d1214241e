#include "spectrum/semidefinite.hpp"

#include <cmath>

#include "base/job.hpp"
#include "base/ranks.hpp"
#include "sparse/csr.hpp"
#include "spectrum/certificate.hpp"
#include "spectrum/deflation.hpp"

namespace bellwether {
namespace {

/// The rounding error of a symmetric matrix's eigenvalues, relative to the largest.
constexpr double symmetric_error = 1e-13;
constexpr int max_lanczos_steps = 2000;

Knowledge stable_with_radius(double at_least, double at_most) {
  Knowledge knowledge{.stable = true, .low = 2 / (at_most * (1 + symmetric_error))};
  if (at_least > 0) knowledge.witness({-at_least, symmetric_error * at_least});
  return knowledge;
}

Knowledge from_all_eigenvalues(const System& system) {
  const MatrixXd a = to_dense(symmetric_form(system), system.size());
  const VectorXd values = symmetric_eigenvalues(a);
  const double radius = std::max(-values[0], 0.0);
  const Eigen::Index resolved = (values.array() < -symmetric_error * radius).count();
  // An operator's rounding does not follow its features' scales, as a matrix's does.
  const Eigen::Index rank = resolved == a.rows() || system.matrix() == nullptr
                                ? resolved
                                : a.rows() - equilibrated_null_bases(a).right.cols();
  Knowledge knowledge = stable_with_radius(radius, radius);
  knowledge.evidence = Evidence::dense;
  knowledge.singular = rank < a.rows();
  knowledge.nonzero = rank;
  knowledge.spectrum.assign(values.data(), values.data() + std::min(rank, resolved));
  if (rank > resolved) knowledge.spectrum.emplace_back(-symmetric_error * radius);
  knowledge.complete = true;
  knowledge.slowest = rank > 0 ? -knowledge.spectrum.back().real() : infinity;
  return knowledge;
}

/// The recurrence gives p(A) x = (product of the betas) v, where p has the Ritz values as roots. So
/// an eigenvalue where |p| exceeds that product over the certificate's threshold is ruled out.
double greatest_possible(const VectorXd& ritz, double log_norm) {
  const double top = ritz[ritz.size() - 1];
  const auto ruled_out = [&](double z) {
    return log_norm - (z - ritz.array()).log().sum() < std::log(certificate_threshold);
  };
  double step = top * symmetric_error;
  while (!ruled_out(top + step)) step *= 1.1;
  return top + step;
}

Knowledge from_lanczos(const System& system, double tolerance) {
  const LinearMap a = symmetric_form(system);
  Buffer<double> v = gaussian(system.size(), 5);
  Buffer<double> previous = zeros(system.size());
  Buffer<double> next(v.size());
  double log_norm = std::log(normalize(v));
  std::vector<double> alphas;
  std::vector<double> betas = {0};
  for (int step = 1, check = 8;; ++step) {
    checkpoint("bounding the spectrum", step);
    a(v, next);
    add_scaled(-betas.back(), previous, next);
    alphas.push_back(dot(v, next));
    add_scaled(-alphas.back(), v, next);
    betas.push_back(normalize(next));
    log_norm += std::log(betas.back());
    previous.swap(v);
    v.swap(next);
    if (step < check && betas.back() > 0) continue;
    check += check / 4;

    MatrixXd tridiagonal = (-VectorXd::Map(alphas.data(), step)).asDiagonal();
    tridiagonal.diagonal(-1) = VectorXd::Map(betas.data() + 1, step - 1);
    VectorXd ritz = symmetric_eigenvalues(tridiagonal);
    follow_first_rank({ritz.data(), ritz.data() + ritz.size()});
    const double top = ritz[step - 1];
    if (top <= 0) return stable_with_radius(0, 0);
    const double bound = greatest_possible(ritz, log_norm);
    if (bound > top * (1 + std::min(0.9 * tolerance, 0.1)) && check < max_lanczos_steps &&
        betas.back() > 0) {
      continue;
    }
    Knowledge knowledge = stable_with_radius(top, bound);
    knowledge.slowest = std::max(ritz[0], 0.0);
    return knowledge;
  }
}

}  // namespace

LinearMap symmetric_form(const System& system) {
  const Vector& divisors = system.parts().divisors;
  if (divisors.empty()) return [system](ConstSpan x, Span y) { system.apply(x, y); };
  Buffer<double> roots(divisors.size());
  each_index(divisors.size(), [&](Count i) { roots[i] = std::sqrt(divisors[i]); });
  return [system, roots](ConstSpan x, Span y) {
    Buffer<double> inner(x.size());
    each_index(std::ssize(x), [&](Count i) { inner[i] = x[i] / roots[i]; });
    system.apply(inner, y);
    each_index(std::ssize(x), [&](Count i) { y[i] *= roots[i]; });
  };
}

Knowledge know_semidefinite(const System& system, const AnalyzeOptions& options) {
  if (ranks() == nullptr && system.size() <= options.dense_limit)
    return from_all_eigenvalues(system);
  Knowledge knowledge = from_lanczos(system, options.tolerance);
  if (system.matrix() == nullptr) return knowledge;
  // A diagonal entry is a Rayleigh quotient too, and finds a light feature that Lanczos does not.
  double slowest = knowledge.slowest > 0 ? knowledge.slowest : infinity;
  bool singular = false;
  for (const double entry : diagonal(system.matrix()->view())) {
    if (entry < 0) slowest = std::min(slowest, -entry);
    singular = singular || entry == 0;
  }
  slowest = over_ranks(Fold::min, slowest);
  if (std::isfinite(slowest)) knowledge.slowest = slowest;
  if (on_any_rank(singular)) knowledge.singular = true;
  return knowledge;
}

}  // namespace bellwether
