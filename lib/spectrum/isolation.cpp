#include "spectrum/isolation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sparse/csr.hpp"

namespace bellwether {
namespace {

constexpr double converged_residual = 1e-13;
constexpr int isolation_steps = 60;
/// A Ritz pair whose residual is still above this after so many steps is one of a crowd.
constexpr int first_judgement = 15;
constexpr double crowded_residual = 3e-3;
/// Sweeps alone single out an eigenvalue that they magnify by at least this much each.
constexpr double visible_growth = 1e-3;
/// With this condition, no residual that rounding allows would earn trust.
constexpr double hopeless_condition = 1e9;

struct Isolated {
  ComplexVector vector;
  bool converged = false;
  double modulus = 0;  ///< Of the filter's eigenvalue.
};

/// Restarted Arnoldi for the filter's largest eigenvalue or, with a target, for its image.
Isolated isolate(SpectralFilter& filter, SpectralFilter::Setting setting, Side side,
                 const ComplexVector& start, std::optional<Complex> target, double work,
                 double tolerance = converged_residual) {
  Budget& budget = filter.budget();
  const double end = budget.spent() + work;
  Arnoldi arnoldi(filter.matrix().rows(), isolation_steps, budget);
  Isolated best{start};
  for (double residual = 1;;) {
    const LinearMap f = filter.at(setting, side);
    const Complex image = target ? filter.value(*target, setting) : Complex();
    const auto distance = [&](const Arnoldi::Ritz& ritz) {
      return target ? std::abs(ritz.value - Complex(image.real(), std::abs(image.imag())))
                    : -std::abs(ritz.value);
    };
    Buffer<double> x = copy_of(best.vector.real);
    if (!best.vector.imaginary.empty()) add_scaled(1, best.vector.imaginary, x);
    arnoldi.start(x);
    std::optional<Arnoldi::Ritz> chosen;
    while (!arnoldi.full() && !best.converged && budget.left() > 0 && arnoldi.step(f)) {
      if (arnoldi.steps() % 3 != 0 && !arnoldi.full()) continue;
      const std::vector<Arnoldi::Ritz> pairs = arnoldi.ritz_pairs();
      if (pairs.empty()) break;
      chosen = *std::ranges::min_element(pairs, {}, distance);
      best.converged = chosen->residual < tolerance * std::abs(chosen->value);
      const bool crowded = arnoldi.steps() >= first_judgement &&
                           chosen->residual > crowded_residual * std::abs(chosen->value);
      if (crowded && !target && work > 0 && budget.spent() > end) break;
    }
    if (!chosen) return best;
    best.vector = arnoldi.vector_of(*chosen);
    best.modulus = std::abs(chosen->value);
    const double before = std::exchange(residual, chosen->residual / best.modulus);
    const bool fast = residual < 0.003 * before;
    if (best.converged || budget.left() <= 0 || (budget.spent() > end && !fast)) return best;
    if (best.modulus < 1e4 && !fast) setting.power = 2 * setting.power + 1;
  }
}

std::optional<Judgement> by_arnoldi(SpectralFilter& filter, const SpectralFilter::Setting& setting,
                                    Suspect& suspect, double work) {
  // An unstable suspect is followed even where a stable eigenvalue lies further outside the disc.
  const std::optional<Complex> target =
      suspect.value.real() < 0 ? std::nullopt : std::optional(suspect.value);
  const Lens lens = filter.lens(setting.poles);
  Isolated right = isolate(filter, setting, Side::right, suspect.vector, target, work);
  suspect = {estimate_eigenvalue(lens, right.vector), std::move(right.vector)};
  if (!right.converged) return std::nullopt;
  const Isolated left = isolate(filter, setting, Side::left, suspect.vector, suspect.value, work);
  Judgement judged = judge_eigenpair(lens, suspect.vector, left.vector);
  if (judged.trusted || !left.converged || setting.poles || judged.condition > hopeless_condition) {
    return judged;
  }
  // A high power of a matrix that is far from normal leaves rounding errors that a low one removes.
  const auto polish = [&](Side side, const ComplexVector& vector) {
    return isolate(filter, {setting.rate, 3}, side, vector, suspect.value, 0, epsilon).vector;
  };
  return judge_eigenpair(lens, polish(Side::right, suspect.vector),
                         polish(Side::left, left.vector));
}

/// A - i omega I, acting on a real part followed by an imaginary part.
Matrix real_form(const CsrView& a, double omega) {
  Csr csr{2 * a.cols};
  for (const Index half : {0, a.rows}) {
    for (Index i = 0; i < a.rows; ++i) {
      if (half > 0) csr.push(i, -omega);
      for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        csr.push(half + a.columns[k], a.values[k]);
      }
      if (half == 0) csr.push(a.rows + i, omega);
      csr.end_row();
    }
  }
  return adopt(std::move(csr));
}

/// Inverse iteration with the Rayleigh quotient as its shift, which picks one eigenvalue out of a
/// cluster that Arnoldi's method cannot separate.
std::optional<Judgement> by_inverse_iteration(SpectralFilter& filter, const Suspect& suspect) {
  constexpr int max_shifts = 6;
  constexpr int solves_per_shift = 4;
  const Matrix& a = filter.matrix();
  const Index n = a.rows();
  const Lens lens = filter.lens(false);
  const FactorPlan plan(real_form(a.view(), 1));
  const auto unpack = [n](const Buffer<double>& x) {
    return ComplexVector{{x.begin(), x.begin() + n}, {x.begin() + n, x.end()}};
  };
  Buffer<double> right = suspect.vector.real;
  right.insert(right.end(), suspect.vector.imaginary.begin(), suspect.vector.imaginary.end());
  right.resize(Count{2} * n, 0.0);
  Buffer<double> left = right;
  Buffer<double> next(right.size());
  std::optional<Judgement> judged;
  // Leaving the real axis lets a real vector turn into a complex one.
  Complex shift = suspect.value + Complex(0, 1e-6 * std::abs(suspect.value));
  for (int round = 0; round < max_shifts && plan.fits(2) && !(judged && judged->trusted); ++round) {
    const auto factors = plan.factor(real_form(a.view(), shift.imag()), shift.real());
    filter.budget().spend(plan.flops() / 10 + 10 * solves_per_shift * plan.entries());
    if (!factors) break;
    for (int k = 0; k < 2 * solves_per_shift; ++k) {
      Buffer<double>& x = k % 2 == 0 ? right : left;
      factors->solve(x, next, k % 2 == 0 ? Side::right : Side::left);
      x.swap(next);
      normalize(x);
    }
    judged = judge_eigenpair(lens, unpack(right), unpack(left));
    shift = judged->value.centre;
  }
  // A real eigenvalue comes back with a trace of an imaginary part.
  if (judged && std::abs(shift.imag()) <= judged->value.radius) judged->value.centre.imag(0);
  return judged;
}

}  // namespace

std::optional<Enclosure> verify(SpectralFilter& filter, double rate, Suspect& suspect,
                                double work) {
  std::optional<Judgement> judged;
  const auto open = [&] {
    return !judged || (!judged->trusted && judged->condition < hopeless_condition);
  };
  const Suspect original = suspect;
  const bool visible = std::abs(1.0 + rate * suspect.value) > 1 + visible_growth;
  if (visible || !filter.rational()) {
    judged = by_arnoldi(filter, filter.balanced(rate, false), suspect, work);
  }
  const bool blurred = judged && judged->condition > 1e4;
  if (filter.rational() && open() && !blurred) {
    if (original.value.real() >= 0) suspect = original;
    judged = by_arnoldi(filter, filter.balanced(rate, true), suspect, work);
  }
  // The real form of a complex shift takes eight times the flops, at a tenth of a sweep's cost
  // each.
  if (filter.plan() && open() && 2 * filter.plan()->flops() < work) {
    judged = by_inverse_iteration(filter, suspect);
  }
  if (!judged || !judged->trusted) return std::nullopt;
  suspect = {judged->value.centre, std::move(judged->vector)};
  return judged->value;
}

}  // namespace bellwether
