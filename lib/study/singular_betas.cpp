// A(beta) = A(c) + (beta - c) D is singular where M = D A(c)^-1 has the eigenvalue 1 / (c - beta).
// Arnoldi on M finds the ones near c, and shows where there are no others: if p is the
// characteristic polynomial of its Hessenberg matrix and x its Gaussian start, an eigenvalue mu
// with the unit left vector y has |p(mu)| |y . x| <= norm(p(M) x). What is left gets a centre of
// its own.

#include "study/singular_betas.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "solve/pinning.hpp"
#include "sparse/csr.hpp"
#include "sparse/null_space.hpp"
#include "spectrum/arnoldi.hpp"

namespace bellwether {
namespace {

/// A root is missed with about this probability.
constexpr double miss_probability = 1e-4;
constexpr int pencil_steps = 120;
constexpr int steps_between_looks = 20;
constexpr int pencil_samples = 256;
/// The default budget: this many factorizations, and this many flops in them.
constexpr double pencil_factorizations = 64;
constexpr double pencil_flops = 1e12;
/// It pins the null space that every beta shares. Relative to the equilibrated norm, it moves a
/// root by about as much as the rounding error that its inverse amplifies.
constexpr double pinning_shift = 1e-9;
/// Pinning adds roots of its own. At a true one, A v shrinks by at least this factor.
constexpr double root_shrinkage = 1e-4;

/// The pencil as seen from one centre, with its rows equilibrated.
class PencilView {
 public:
  PencilView(const Path& path, double centre)
      : path_(path), centre_(centre), a_(*path.at(centre).matrix()), scales_(a_.view()) {
    const FactorPlan plan = path.plan_for(a_);
    factors_ = plan.factor(a_, 1, zero_row_marks(a_));
    if (factors_ && has_full_rank(*factors_, scales_)) return;
    factors_.reset();
    factors_ = plan.factor(a_, 1, null_space_pins(a_, scales_, pinning_shift));
  }

  /// Adds the roots in `range` that it finds, and returns the parts in which there may be others.
  std::vector<BetaInterval> search(BetaInterval range, std::vector<double>& roots) const {
    if (!factors_) return {range};
    Budget unlimited(infinity);
    Arnoldi arnoldi(a_.rows(), pencil_steps, unlimited);
    const double start = arnoldi.start(gaussian(a_.rows(), 7));
    const LinearMap m = [this](ConstSpan x, Span y) {
      const Buffer<double> v = solved(x);
      assign(image(v, 1), y);
      add_scaled(-1, image(v, 0), y);
    };
    std::vector<BetaInterval> open = {range};
    std::vector<Arnoldi::Ritz> pairs;
    while (!open.empty() && !arnoldi.full() && arnoldi.step(m)) {
      if (!arnoldi.full() && arnoldi.steps() % steps_between_looks != 0) continue;
      pairs = arnoldi.ritz_pairs();
      const double log_norm =
          std::log(start) + arnoldi.hessenberg().diagonal(-1).array().log().sum();
      open = open_parts(range, pairs, arnoldi.steps() == a_.rows() ? -infinity : log_norm);
    }
    for (const Arnoldi::Ritz& ritz : pairs) {
      const Complex beta = centre_ - 1.0 / ritz.value;
      const double root = std::clamp(beta.real(), range.from, range.to);
      const auto holds = [&](BetaInterval part) { return part.from <= root && root <= part.to; };
      // Rounding splits a double root into a complex pair, so those near the real axis count.
      if (std::abs(beta - root) <= singular_resolution && std::ranges::none_of(open, holds) &&
          is_root(root, arnoldi.vector_of(ritz).real)) {
        roots.push_back(root);
      }
    }
    return open;
  }

 private:
  /// A(c)^-1 x, for an x in equilibrated rows.
  [[nodiscard]] Buffer<double> solved(ConstSpan x) const {
    Buffer<double> rhs(x.size());
    Buffer<double> v(x.size());
    each_index(a_.rows(), [&](Count i) { rhs[i] = x[i] / scales_.rows[i]; });
    factors_->solve(rhs, v, Side::right);
    return v;
  }

  /// A(beta) v, in equilibrated rows.
  [[nodiscard]] Buffer<double> image(ConstSpan v, double beta) const {
    Buffer<double> y = path_.apply(beta, v);
    each_index(a_.rows(), [&](Count i) { y[i] *= scales_.rows[i]; });
    return y;
  }

  [[nodiscard]] bool is_root(double beta, ConstSpan x) const {
    const Buffer<double> v = solved(x);
    return norm(image(v, beta)) < root_shrinkage * norm(image(v, centre_));
  }

  /// Whether a root at `beta` is ruled out, unless it is within the resolution of a Ritz value's.
  [[nodiscard]] bool settled(double beta, const std::vector<Arnoldi::Ritz>& pairs,
                             double log_norm) const {
    if (beta == centre_) return true;
    const double mu = 1 / (centre_ - beta);
    const double near = singular_resolution / 4 * mu * mu;
    double log_p = 0;
    for (const Arnoldi::Ritz& ritz : pairs) {
      const int copies = ritz.value.imag() == 0 ? 1 : 2;
      log_p += copies * std::log(std::max(std::abs(mu - ritz.value), near));
    }
    return log_p + std::log(miss_probability) > log_norm;
  }

  [[nodiscard]] std::vector<BetaInterval> open_parts(BetaInterval range,
                                                     const std::vector<Arnoldi::Ritz>& pairs,
                                                     double log_norm) const {
    // |p| is least at the ends, or beside its own roots.
    std::vector<double> betas = evenly_spaced(range.from, range.to, pencil_samples);
    for (const Arnoldi::Ritz& ritz : pairs) {
      const double beta = centre_ - 1 / ritz.value.real();
      if (range.from < beta && beta < range.to) betas.push_back(beta);
    }
    std::ranges::sort(betas);
    std::vector<BetaInterval> open;
    for (std::size_t i = 0; i < betas.size(); ++i) {
      if (settled(betas[i], pairs, log_norm)) continue;
      const BetaInterval around{betas[i - (i > 0 ? 1 : 0)],
                                betas[std::min(i + 1, betas.size() - 1)]};
      if (open.empty() || (open.back().to < centre_) != (around.to < centre_)) {
        open.push_back(around);
      }
      open.back().to = around.to;
    }
    return open;
  }

  const Path& path_;
  double centre_;
  Matrix a_;
  Equilibration scales_;
  std::unique_ptr<const Factorization> factors_;
};

}  // namespace

SingularBetas find_singular_betas(const Path& path, BetaInterval range, double budget) {
  // Off the middle, so that no round number is a centre, and towards the roots beyond beta = 1.
  constexpr double centre_share = 0.618033988749895;
  const FactorPlan& plan = path.plan();
  double allowed = budget * std::min(pencil_factorizations, pencil_flops / (plan.flops() + 1));
  std::vector<double> roots;
  std::deque<BetaInterval> open = {range};
  for (; !open.empty() && allowed >= 1 && plan.fits(); --allowed) {
    const BetaInterval part = open.front();
    open.pop_front();
    const PencilView view(path, std::lerp(part.from, part.to, centre_share));
    for (const BetaInterval& rest : view.search(part, roots)) open.push_back(rest);
  }
  std::ranges::sort(roots);
  SingularBetas result{{}, {open.begin(), open.end()}};
  for (double root : roots) {
    for (const double end : {range.from, range.to}) {
      if (std::abs(root - end) <= singular_resolution) root = end;
    }
    if (result.found.empty() || root - result.found.back() > singular_resolution) {
      result.found.push_back(root);
    }
  }
  return result;
}

}  // namespace bellwether
