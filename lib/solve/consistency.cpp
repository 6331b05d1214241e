#include <algorithm>

#include "base/job.hpp"
#include "bellwether/fixed_points.hpp"
#include "sparse/null_space.hpp"

namespace bellwether {

// E_B is constant along w + z for all z in the null space of A exactly when Theta z = 0 there, and
// a random null vector shows whether it is.
std::optional<bool> same_bellman_error(const System& system, const Execution& execution) {
  const Facts& facts = system.facts();
  if (system.factors() == nullptr) return std::nullopt;
  const bool symmetric = facts.similar_to_semidefinite();
  // Then A is -Theta^T D Theta.
  if (symmetric && system.matrix() != nullptr) return true;
  if (system.matrix() == nullptr && !facts.semidefinite) return std::nullopt;

  const Job job(execution);
  const Matrix a = system.matrix() != nullptr ? *system.matrix() : system.factors()->psi_gram();
  const FactorPlan plan(a);
  if (!plan.fits()) return std::nullopt;
  const NullSpace null(a, plan);
  Buffer<double> z = null.random_vector(1);
  const double length = null.scales().length(z);
  null.project(z);
  // A null space keeps about the inverse root of the size of a random vector.
  if (null.scales().length(z) < 1e-10 * length) return true;
  if (!null.is_null(z)) return std::nullopt;

  // The null vector is exact to rounding times the condition of the rest of A.
  constexpr double surely_null = 1e-9;
  constexpr double surely_not = 1e-6;
  const Matrix theta = system.factors()->theta_gram();
  const double defect = Equilibration(theta.view()).null_defect(theta.view(), z);
  if (defect > surely_null && defect < surely_not) return std::nullopt;
  return defect <= surely_null;
}

bool consistency_is_worth_asking(const System& system, const Solution& solution) {
  // Up to this many visited features, the factorization goes unnoticed.
  constexpr Count cheap_size = 2000;
  if (solution.status != Status::converged || solution.uniqueness != Uniqueness::limit)
    return false;
  const Vector& masses = system.masses();
  return masses.size() - std::count(masses.begin(), masses.end(), 0.0) <= cheap_size ||
         (system.facts().semidefinite && system.matrix() != nullptr);
}

}  // namespace bellwether
