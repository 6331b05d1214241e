#include "spectrum/iterative_shift.hpp"

#include <array>

#include "sparse/csr.hpp"
#include "sparse/incomplete_lu.hpp"
#include "sparse/krylov.hpp"
#include "sparse/sweeper.hpp"

namespace bellwether {
namespace {

/// A solve's residual enters the filter as an error of the same relative size.
constexpr double shift_tolerance = 1e-9;
constexpr Count max_shift_products = 1500;
/// A product, its preconditioner and its vector updates, in sweeps.
constexpr double sweeps_per_product = 3;

/// Solves with one matrix by a Krylov method and its incomplete LU.
class ShiftSolver {
 public:
  explicit ShiftSolver(Matrix a)
      : a_(std::move(a)),
        ones_(a_.rows(), 1.0),
        product_(tuned_product(a_)),
        incomplete_(incomplete_inverse(a_, false)) {}

  void solve(ConstSpan b, Span x, Budget& budget) {
    const Goal goal = goal_of_solving(product_, b, ones_, shift_tolerance);
    std::ranges::fill(x, 0.0);
    for (const KrylovMethod method : {KrylovMethod::bicgstab, KrylovMethod::gmres}) {
      const Refinement run =
          improve_by_krylov(goal, method, product_, incomplete_, max_shift_products, x);
      budget.spend(sweeps_per_product * static_cast<double>(run.products * a_.entries()));
      if (run.error <= shift_tolerance) return;
    }
    throw ShiftStalled();
  }

 private:
  Matrix a_;
  Buffer<double> ones_;
  LinearMap product_, incomplete_;
};

class IterativeShift final : public Factorization {
 public:
  IterativeShift(Matrix shifted, Budget& budget) : shifted_(std::move(shifted)), budget_(budget) {}

  void solve(ConstSpan b, Span x, Side side) const override {
    std::optional<ShiftSolver>& solver = sides_.at(static_cast<std::size_t>(side));
    if (!solver) solver.emplace(side == Side::right ? shifted_ : transpose(shifted_.view()));
    solver->solve(b, x, budget_);
  }

 private:
  Matrix shifted_;
  Budget& budget_;
  mutable std::array<std::optional<ShiftSolver>, 2> sides_;
};

}  // namespace

std::unique_ptr<const Factorization> iterative_shift(const Matrix& a, double shift,
                                                     Budget& budget) {
  return std::make_unique<IterativeShift>(shifted(a.view(), shift), budget);
}

}  // namespace bellwether
