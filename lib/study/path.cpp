#include "study/path.hpp"

#include <algorithm>

#include "sparse/csr.hpp"

namespace bellwether {

Path::Path(Moments moments, double gamma, double ridge)
    : moments_(std::move(moments)),
      gamma_(gamma),
      ridge_(ridge),
      td_(moments_.system(0, gamma, ridge)),
      rg_(moments_.system(1, gamma, ridge)) {}

System Path::at(double beta) const {
  return beta == 0 ? td_ : beta == 1 ? rg_ : moments_.system(beta, gamma_, ridge_);
}

Buffer<double> Path::apply(double beta, ConstSpan x) const {
  Buffer<double> y = zeros(size());
  Buffer<double> part(size());
  for (const auto& [end, share] : {std::pair(&td_, 1 - beta), {&rg_, beta}}) {
    if (share == 0) continue;
    end->apply(x, part);
    add_scaled(share, part, y);
  }
  return y;
}

const FactorPlan& Path::plan() const {
  if (!plan_) {
    constexpr double generic_beta = 0.4142135623730951;
    planned_ = *at(generic_beta).matrix();
    plan_.emplace(planned_);
  }
  return *plan_;
}

FactorPlan Path::plan_for(const Matrix& a) const {
  const FactorPlan& shared = plan();
  // An entry can vanish at some beta, and is then not stored.
  const CsrView &x = a.view(), &y = planned_.view();
  const bool same_pattern = std::equal(x.offsets, x.offsets + x.rows + 1, y.offsets) &&
                            std::equal(x.columns, x.columns + x.entries(), y.columns);
  return same_pattern ? shared : FactorPlan(a);
}

}  // namespace bellwether
