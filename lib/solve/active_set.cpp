#include "solve/active_set.hpp"

#include "base/fail.hpp"
#include "sparse/csr.hpp"
#include "sparse/lapack.hpp"

namespace bellwether {
namespace {

/// About the number of solves that a sparse factorization costs.
constexpr int widest_border = 48;

}  // namespace

ActiveSet::ActiveSet(const Matrix& a)
    : a_(a),
      columns_(transpose(a.view())),
      signs_(a.rows()),
      position_(a.rows(), -1),
      schur_(std::size_t{widest_border} * widest_border) {}

bool ActiveSet::renew() {
  border_.clear();
  base_.clear();
  Buffer<double> rhs;
  for (Index i = 0; i < a_.rows(); ++i) {
    position_[i] = signs_[i] != 0 ? static_cast<Index>(base_.size()) : -1;
    if (signs_[i] == 0) continue;
    base_.push_back(i);
    rhs.push_back(-signs_[i]);
  }
  factors_.reset();
  if (!base_.empty()) {
    const Matrix block = submatrix(a_.view(), base_, position_);
    const FactorPlan plan(block);
    if (!plan.fits()) {
      fail("the factors for {} nonzero weights do not fit in memory. Use a larger l1.",
           base_.size());
    }
    factors_ = plan.factor(block);
    if (!factors_) return false;
  }
  base_direction_ = solve_base(rhs);
  return true;
}

Buffer<double> ActiveSet::solve_base(ConstSpan b) const {
  Buffer<double> x(b.size());
  if (factors_) factors_->solve(b, x, Side::right);
  return x;
}

double ActiveSet::row_times(Index feature, ConstSpan x) const {
  if (!added(feature)) return x[position_[feature]];
  const CsrView& a = a_.view();
  double sum = 0;
  for (Count k = a.offsets[feature]; k < a.offsets[feature + 1]; ++k) {
    if (!added(a.columns[k])) sum += a.values[k] * x[position_[a.columns[k]]];
  }
  return sum;
}

double ActiveSet::schur_entry(const Change& row, const Change& column) const {
  const CsrView& a = a_.view();
  const Index* last = a.columns + a.offsets[row.feature + 1];
  const Index* found = std::lower_bound(a.columns + a.offsets[row.feature], last, column.feature);
  const bool stored =
      added(row.feature) && added(column.feature) && found != last && *found == column.feature;
  return (stored ? a.values[found - a.columns] : 0) - row_times(row.feature, column.solved);
}

bool ActiveSet::set(Index feature, int sign) {
  signs_[feature] = static_cast<signed char>(sign);
  const auto again = [&](const Change& change) { return change.feature == feature; };
  if (std::ssize(border_) == widest_border || std::any_of(border_.begin(), border_.end(), again))
    return renew();

  Buffer<double> column = zeros(std::ssize(base_));
  if (added(feature)) {
    const CsrView& t = columns_.view();
    for (Count k = t.offsets[feature]; k < t.offsets[feature + 1]; ++k) {
      if (!added(t.columns[k])) column[position_[t.columns[k]]] = t.values[k];
    }
  } else {
    column[position_[feature]] = 1;
  }
  const std::size_t last = border_.size();
  border_.push_back({feature, solve_base(column)});
  for (std::size_t k = 0; k <= last; ++k) {
    schur_[k + last * widest_border] = schur_entry(border_[k], border_[last]);
    schur_[last + k * widest_border] = schur_entry(border_[last], border_[k]);
  }
  return true;
}

bool ActiveSet::direction(Span x) const {
  const auto width = static_cast<lapack_int>(border_.size());
  std::vector<double> y;
  for (const Change& change : border_)
    y.push_back(-signs_[change.feature] - row_times(change.feature, base_direction_));
  if (width > 0) {
    std::vector<double> schur = schur_;
    std::vector<lapack_int> pivots(width);
    const lapack_int one = 1;
    const lapack_int stride = widest_border;
    lapack_int singular = 0;
    const OneThread alone;
    LAPACK_dgesv(&width, &one, schur.data(), &stride, pivots.data(), y.data(), &width, &singular);
    if (singular != 0) return false;
  }
  Buffer<double> on_base = base_direction_;
  for (lapack_int k = 0; k < width; ++k) add_scaled(-y[k], border_[k].solved, on_base);
  std::fill(x.begin(), x.end(), 0.0);
  scatter(on_base, base_, x);
  for (lapack_int k = 0; k < width; ++k)
    x[border_[k].feature] = added(border_[k].feature) ? y[k] : 0;
  return std::isfinite(norm(on_base) + norm(y));
}

void ActiveSet::correction(ConstSpan r, Span x) const {
  std::fill(x.begin(), x.end(), 0.0);
  Buffer<double> on_base = solve_base(gather(r, base_));
  scale_by(-1, on_base);
  scatter(on_base, base_, x);
}

void ActiveSet::add_product(ConstSpan x, Span y) const {
  const CsrView& t = columns_.view();
  const auto add_column = [&](Index j) {
    for (Count k = t.offsets[j]; k < t.offsets[j + 1]; ++k) y[t.columns[k]] += t.values[k] * x[j];
  };
  for (const Index j : base_) add_column(j);
  for (const Change& change : border_) {
    if (added(change.feature)) add_column(change.feature);
  }
}

}  // namespace bellwether
