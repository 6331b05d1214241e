#include "sparse/csr.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/parallel.hpp"
#include "sparse/halo.hpp"

namespace bellwether {
namespace {

/// Sorts the entries from `begin` to `end` by column and sums repeats. Returns how many remain.
Count merge_row(Csr& csr, Count begin, Count end, std::vector<std::pair<Index, double>>& row) {
  const Index* first = csr.columns.data() + begin;
  const Index* last = csr.columns.data() + end;
  if (std::adjacent_find(first, last, std::greater_equal<>()) == last) return end - begin;
  row.clear();
  for (Count k = begin; k < end; ++k) row.emplace_back(csr.columns[k], csr.values[k]);
  std::sort(row.begin(), row.end());
  Count kept = begin;
  for (const auto& [column, value] : row) {
    if (kept > begin && csr.columns[kept - 1] == column) {
      csr.values[kept - 1] += value;
    } else {
      csr.columns[kept] = column;
      csr.values[kept++] = value;
    }
  }
  return kept - begin;
}

/// Buckets entries by row. `each(emit)` calls `emit(row, column, value)` for all of them.
template <class Each>
Csr bucket_by_row(Index rows, Index cols, Count entries, const Each& each) {
  Csr csr{cols, Buffer<Count>(Count{rows} + 2, 0), Buffer<Index>(entries), Buffer<double>(entries)};
  each([&](Index row, Index /*column*/, double /*value*/) { ++csr.offsets[Count{row} + 2]; });
  std::partial_sum(csr.offsets.begin(), csr.offsets.end(), csr.offsets.begin());
  each([&](Index row, Index column, double value) {
    const Count k = csr.offsets[row + 1]++;
    csr.columns[k] = column;
    csr.values[k] = value;
  });
  csr.offsets.pop_back();
  return csr;
}

}  // namespace

Matrix adopt(Csr&& csr) {
  const auto owner = std::make_shared<const Csr>(std::move(csr));
  return {Matrix::Unchecked{}, owner->view(), owner};
}

Matrix adopt_unsorted(Csr&& csr) {
  const Index rows = csr.rows();
  Buffer<Count> lengths(rows);
  const Count kept = parallel_reduce(rows, csr.offsets[rows], [&](Count begin, Count end) {
    std::vector<std::pair<Index, double>> row;
    Count sum = 0;
    for (Count i = begin; i < end; ++i) {
      lengths[i] = merge_row(csr, csr.offsets[i], csr.offsets[i + 1], row);
      sum += lengths[i];
    }
    return sum;
  });
  if (kept < csr.offsets[rows]) {
    Count to = 0;
    for (Index i = 0; i < rows; ++i) {
      const Count from = std::exchange(csr.offsets[i], to);
      for (Count k = from; k < from + lengths[i]; ++k, ++to) {
        csr.columns[to] = csr.columns[k];
        csr.values[to] = csr.values[k];
      }
    }
    csr.offsets[rows] = kept;
    csr.columns.resize(kept);
    csr.values.resize(kept);
  }
  return adopt(std::move(csr));
}

Matrix from_triplets(Index rows, Index cols, std::span<const Index> row,
                     std::span<const Index> column, std::span<const double> value) {
  return adopt_unsorted(bucket_by_row(rows, cols, std::ssize(value), [&](const auto& emit) {
    for (std::size_t k = 0; k < value.size(); ++k) emit(row[k], column[k], value[k]);
  }));
}

Matrix transpose(const CsrView& a) {
  return adopt(bucket_by_row(a.cols, a.rows, a.entries(), [&](const auto& emit) {
    for (Index i = 0; i < a.rows; ++i) {
      for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) emit(a.columns[k], i, a.values[k]);
    }
  }));
}

Matrix scaled(const Matrix& a, std::span<const double> row_factors,
              std::span<const double> column_factors) {
  CsrView view = a.view();
  const auto owner = std::make_shared<std::pair<Matrix, Buffer<double>>>(a, a.entries());
  double* values = owner->second.data();
  parallel_ranges(a.rows(), a.entries(), [&](Count begin, Count end) {
    for (Count i = begin; i < end; ++i) {
      for (Count k = view.offsets[i]; k < view.offsets[i + 1]; ++k) {
        values[k] = row_factors.empty() ? view.values[k] : view.values[k] * row_factors[i];
        if (!column_factors.empty()) values[k] *= column_factors[view.columns[k]];
      }
    }
  });
  view.values = values;
  return {Matrix::Unchecked{}, view, owner};
}

Matrix shifted(const CsrView& a, double shift, std::span<const double> weights) {
  Csr csr{a.cols};
  csr.columns.reserve(a.entries() + a.rows);
  csr.values.reserve(a.entries() + a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    Count k = a.offsets[i];
    for (; k < a.offsets[i + 1] && a.columns[k] < i; ++k) csr.push(a.columns[k], a.values[k]);
    const double entry = k < a.offsets[i + 1] && a.columns[k] == i ? a.values[k++] : 0;
    csr.push(i, entry - shift * (weights.empty() ? 1 : weights[i]));
    for (; k < a.offsets[i + 1]; ++k) csr.push(a.columns[k], a.values[k]);
    csr.end_row();
  }
  return adopt(std::move(csr));
}

Matrix submatrix(const CsrView& a, std::span<const Index> indices,
                 std::span<const Index> position) {
  const auto n = static_cast<Index>(indices.size());
  const bool whole = n == a.cols;
  const auto each_entry = [&](Count i, const auto& emit) {
    constexpr Count lookahead = 8;
    if (i + 2 * lookahead < n) {
      __builtin_prefetch(a.offsets + indices[i + 2 * lookahead]);
      __builtin_prefetch(a.columns + a.offsets[indices[i + lookahead]]);
      __builtin_prefetch(a.values + a.offsets[indices[i + lookahead]]);
    }
    for (Count k = a.offsets[indices[i]]; k < a.offsets[indices[i] + 1]; ++k) {
      const Index j = position[a.columns[k]];
      if (whole || (j >= 0 && j < n && indices[j] == a.columns[k])) emit(j, a.values[k]);
    }
  };
  Csr csr{n, Buffer<Count>(Count{n} + 1, 0)};
  parallel_ranges(n, Count{n} * 4, [&](Count begin, Count end) {
    for (Count i = begin; i < end; ++i) {
      if (whole) csr.offsets[i + 1] = a.offsets[indices[i] + 1] - a.offsets[indices[i]];
      if (!whole) each_entry(i, [&](Index, double) { ++csr.offsets[i + 1]; });
    }
  });
  std::partial_sum(csr.offsets.begin(), csr.offsets.end(), csr.offsets.begin());
  csr.columns.resize(csr.offsets[n]);
  csr.values.resize(csr.offsets[n]);
  parallel_ranges(n, csr.offsets[n], [&](Count begin, Count end) {
    Count k = csr.offsets[begin];
    for (Count i = begin; i < end; ++i) {
      each_entry(i, [&](Index column, double value) {
        csr.columns[k] = column;
        csr.values[k++] = value;
      });
    }
  });
  return std::is_sorted(indices.begin(), indices.end()) ? adopt(std::move(csr))
                                                        : adopt_unsorted(std::move(csr));
}

Matrix submatrix(const CsrView& a, std::span<const Index> indices) {
  Buffer<Index> position(a.cols, -1);
  for (std::size_t i = 0; i < indices.size(); ++i) position[indices[i]] = static_cast<Index>(i);
  return submatrix(a, indices, position);
}

void multiply(const CsrView& a, std::span<const double> x, std::span<double> y) {
  Buffer<double> storage;
  x = widen(a, x, storage);
  parallel_ranges(a.rows, a.entries(), [&](Count begin, Count end) {
    for (Count i = begin; i < end; ++i) y[i] = add_row_times(0, a, i, x.data());
  });
}

void multiply_transpose(const CsrView& a, std::span<const double> x, std::span<double> y) {
  Buffer<double> storage(a.halo != nullptr ? a.cols : 0);
  const Span sums = a.halo != nullptr ? Span(storage) : y;
  std::fill(sums.begin(), sums.end(), 0.0);
  for (Index i = 0; i < a.rows; ++i) {
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      sums[a.columns[k]] += a.values[k] * x[i];
  }
  if (a.halo == nullptr) return;
  ranks()->meet();
  a.halo->fold(sums, y, Fold::sum);
}

Buffer<double> absolute_product(const CsrView& a, std::span<const double> x) {
  Buffer<double> storage;
  x = widen(a, x, storage);
  Buffer<double> sums = zeros(a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
      sums[i] += std::abs(a.values[k] * x[a.columns[k]]);
  }
  return sums;
}

Buffer<double> diagonal(const CsrView& a) {
  Buffer<double> entries(a.rows);
  const Index own = own_column(a);
  parallel_ranges(a.rows, a.entries(), [&](Count begin, Count end) {
    for (Count i = begin; i < end; ++i) {
      // Counting has no branch to mispredict, as a search would.
      Count k = a.offsets[i];
      for (Count j = k; j < a.offsets[i + 1]; ++j) k += a.columns[j] < own + i ? 1 : 0;
      entries[i] = k < a.offsets[i + 1] && a.columns[k] == own + i ? a.values[k] : 0;
    }
  });
  return entries;
}

Buffer<double> row_maxima(const CsrView& a) {
  Buffer<double> maxima(a.rows);
  parallel_ranges(a.rows, a.entries(), [&](Count begin, Count end) {
    for (Count i = begin; i < end; ++i) {
      double largest = 0;
      for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        largest = std::max(largest, std::abs(a.values[k]));
      }
      maxima[i] = largest;
    }
  });
  return maxima;
}

Buffer<Index> nonzero_rows(const CsrView& a) {
  Buffer<Index> rows;
  rows.reserve(a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    if (!is_zero_row(a, i)) rows.push_back(i);
  }
  return rows;
}

double infinity_norm(const CsrView& a) {
  const auto largest_sum = [&](Count begin, Count end) {
    double largest = 0;
    for (Count i = begin; i < end; ++i) {
      double sum = 0;
      for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) sum += std::abs(a.values[k]);
      largest = std::max(largest, sum);
    }
    return largest;
  };
  return over_ranks(Fold::max, parallel_reduce(a.rows, a.entries(), largest_sum, larger));
}

}  // namespace bellwether
