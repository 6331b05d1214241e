#pragma once

#include <optional>

#include "bellwether/moments.hpp"
#include "sparse/factorization.hpp"

namespace bellwether {

/// H2's systems at one gamma: A(beta) = (1 - beta) A_td + beta A_rg, and b likewise.
class Path {
 public:
  Path(Moments moments, double gamma, double ridge);

  [[nodiscard]] Index size() const { return td_.size(); }
  [[nodiscard]] System at(double beta) const;
  /// A(beta) x, without forming A(beta).
  [[nodiscard]] Buffer<double> apply(double beta, ConstSpan x) const;
  /// The ordering and symbolic analysis that the betas share. The first
  /// call makes them, and must not race with another.
  [[nodiscard]] const FactorPlan& plan() const;
  /// That plan, unless this matrix of the path needs one of its own.
  [[nodiscard]] FactorPlan plan_for(const Matrix& a) const;

 private:
  Moments moments_;
  double gamma_, ridge_;
  System td_, rg_;
  mutable Matrix planned_;
  mutable std::optional<FactorPlan> plan_;
};

}  // namespace bellwether
