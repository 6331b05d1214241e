#include "sparse/halo.hpp"

#include "sparse/csr.hpp"
#include "sparse/sweeper.hpp"

namespace bellwether {
namespace {

/// The wait for an exchange between ranks, in multiply-adds.
constexpr double exchange_work = 1e4;

/// Each row is summed in the order of its columns, so the bits do not depend on the ranks.
void sweep_through_halo(const CsrView& a, Span w, double alpha, ConstSpan b, Count count) {
  Buffer<double> wide(a.cols);
  ranks()->meet();
  for (Count sweep = 0; sweep < count; ++sweep) {
    a.halo->fill(w, wide);
    parallel_ranges(a.rows, a.entries(), [=, x = wide.data()](Count begin, Count end) {
      for (Count i = begin; i < end; ++i) {
        w[i] += alpha * add_row_times(b.empty() ? 0 : b[i], a, i, x);
      }
    });
  }
}

}  // namespace

double product_work(const CsrView& a) {
  return static_cast<double>(all_entries(a)) + (a.halo != nullptr ? exchange_work : 0);
}

ConstSpan widen(const CsrView& a, ConstSpan x, Buffer<double>& storage) {
  if (a.halo == nullptr) return x;
  storage.resize(a.cols);
  ranks()->meet();
  a.halo->fill(x, storage);
  return storage;
}

void fold_for_all(const CsrView& a, Span wide, Fold fold) {
  if (a.halo == nullptr) return;
  Buffer<double> part(a.rows);
  ranks()->meet();
  a.halo->fold(wide, part, fold);
  a.halo->fill(part, wide);
}

Matrix submatrix_across_ranks(const Matrix& a, std::span<const Index> rows) {
  const CsrView& all = a.view();
  const Count size = sum_over_ranks(std::ssize(rows));
  if (size == all_rows(all)) return a;
  Buffer<double> own(all.rows, -1.0);
  auto next = static_cast<double>(sum_before(std::ssize(rows)));
  for (const Index i : rows) own[i] = next++;
  Buffer<double> storage;
  const ConstSpan numbers = widen(all, own, storage);
  Csr kept{static_cast<Index>(size)};
  for (const Index i : rows) {
    for (Count k = all.offsets[i]; k < all.offsets[i + 1]; ++k) {
      const double column = numbers[all.columns[k]];
      if (column >= 0) kept.push(static_cast<Index>(column), all.values[k]);
    }
    kept.end_row();
  }
  return ranks()->connect(adopt(std::move(kept)));
}

Sweeps make_sweeps(const Matrix& a, Side side) {
  if (a.view().halo == nullptr) {
    const auto tuned = std::make_shared<Sweeper>(side == Side::right ? a : transpose(a.view()));
    return
        [tuned](Span w, double alpha, ConstSpan b, Count count) { tuned->run(w, alpha, b, count); };
  }
  return [a, side](Span w, double alpha, ConstSpan b, Count count) {
    if (side == Side::right) return sweep_through_halo(a.view(), w, alpha, b, count);
    plain_sweeps([&](ConstSpan x, Span y) { multiply_transpose(a.view(), x, y); }, w, alpha, b,
                 count);
  };
}

}  // namespace bellwether
