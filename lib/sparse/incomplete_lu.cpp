#include "sparse/incomplete_lu.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"

namespace bellwether {
namespace {

/// In a row with the signs of a Markov chain, this share of the dropped fill goes to the pivot.
/// That nearly keeps the row's sum, and so the slow, smooth modes: it halves the iterations on a
/// grid.
constexpr double relaxation = 0.85;
constexpr double least_markov_share = 1e-6;
/// In any other row, a pivot that falls below this share of the diagonal makes the solves unstable.
constexpr double least_pivot_share = 0.3;
/// Such a row also drops the entries that are below both this share of its pivot and the second
/// over its length. On interpolated features that costs no iterations.
constexpr float negligible_entry = 0.025F;
constexpr float negligible_row = 0.4F;

/// The sign of most diagonal entries, from a sample of rows.
double usual_sign(const CsrView& a) {
  const Count samples = std::min<Count>(a.rows / 8 + 1, 100) | 1;
  Count balance = 0;
  for (Count s = 0; s < samples; ++s) {
    const Count i = s * a.rows / samples;
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      if (a.columns[k] == i) balance += a.values[k] > 0 ? 1 : -1;
    }
  }
  return balance > 0 ? 1 : -1;
}

/// One over the pivot, if it has the usual sign and exceeds `least`. Otherwise the row's largest
/// entry stands in.
double inverse_of(double pivot, double sign, double least, const CsrView& a, Index row) {
  if (sign * pivot > least && least > 0) return 1 / pivot;
  double largest = 0;
  for (Count k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
    largest = std::max(largest, std::abs(a.values[k]));
  }
  return largest > 0 ? sign / largest : 0;
}

void factor_rows(const CsrView& a, double sign, bool symmetric, TriangleBlock& block,
                 Span inverses) {
  const Index first = block.begin;
  const Index n = block.end - first;
  TriangleWriter writer(block);
  // The row under elimination, by slot. Slot 0 takes what is dropped, and slot 1 is the pivot.
  Buffer<Index> slots(Count{n} + 1, 0);
  std::vector<double> row;

  for (Index i = 0; i < n; ++i) {
    const auto [begin, end] = block.inside(a, first + i);
    const auto length = static_cast<Index>(end - begin);
    const Index* columns = a.columns + begin;
    row.resize(std::max<std::size_t>(row.size(), length + 2));
    int like_diagonal = 0;
    for (Index k = 0; k < length; ++k) {
      slots[columns[k] - first] = k + 2;
      row[k + 2] = a.values[begin + k];
      like_diagonal += sign * row[k + 2] > 0 ? 1 : 0;
    }
    row[0] = 0;
    const double diagonal = row[1] = row[slots[i]];
    slots[i] = 1;
    const bool markov = like_diagonal == 1 && sign * diagonal > 0;
    const float negligible =
        markov || symmetric
            ? 0
            : std::min(negligible_entry, negligible_row / static_cast<float>(length + 1));

    for (Index k = 0; k < length && columns[k] - first < i; ++k) {
      const double multiple = row[k + 2];
      if (std::abs(multiple) < negligible * std::abs(diagonal)) continue;
      writer.each_upper(columns[k] - first,
                        [&](Index column, float value) { row[slots[column]] -= multiple * value; });
    }
    const double pivot = row[1] + (markov && !symmetric ? relaxation * row[0] : 0);
    const double least = (markov ? least_markov_share : least_pivot_share) * sign * diagonal;
    inverses[first + i] = inverse_of(pivot, sign, least, a, first + i);
    writer.write(i, columns, row.data() + 2, length, inverses[first + i], negligible);
    for (Index k = 0; k < length; ++k) slots[columns[k] - first] = 0;
    slots[i] = 0;
  }
}

}  // namespace

IncompleteLu::IncompleteLu(const Matrix& a, bool symmetric)
    : blocks_(TriangleBlock::cut(a.view())), inverse_pivots_(a.rows()) {
  const double sign = usual_sign(a.view());
  parallel_each(blocks_, [&](TriangleBlock& block) {
    factor_rows(a.view(), sign, symmetric, block, inverse_pivots_);
  });
}

void IncompleteLu::solve(ConstSpan b, Span x) const {
  parallel_each(blocks_, [&](const TriangleBlock& block) {
    const double* rhs = b.data() + block.begin;
    const double* inverses = inverse_pivots_.data() + block.begin;
    double* y = x.data() + block.begin;
    with_wide_vectors([=, &block] {
      block.lower.solve<1>(y, [=](Count i) { return rhs[i] * inverses[i]; });
      block.upper.solve<-1>(y, [=](Count i) { return y[i]; });
    });
  });
}

LinearMap incomplete_inverse(const Matrix& a, bool symmetric) {
  const auto factors = std::make_shared<const IncompleteLu>(a, symmetric);
  return [factors](ConstSpan x, Span y) { factors->solve(x, y); };
}

}  // namespace bellwether
