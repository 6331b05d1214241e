#include "system/product.hpp"

#include <cblas.h>

#include <array>
#include <bit>
#include <numeric>

#include "features/feature_map.hpp"
#include "system/pieces.hpp"

namespace bellwether {

/// The columns that a block uses, numbered from 0 as they come.
class LocalColumns {
 public:
  void number(const CsrView& block) {
    const Index* columns = block.columns + block.offsets[0];
    const Count entries = block.entries();
    if (ranks_.empty()) ranks_.assign(block.cols, -1);
    local_.resize(entries);
    global_.resize(std::min<Count>(entries, block.cols) + 1);
    Index count = 0;
    for (Count k = 0; k < entries; ++k) {
      const Index column = columns[k];
      const Index rank = ranks_[column];
      // All ones if the column is new. A branch on that would often be mispredicted.
      const Index fresh = rank >> 31;
      ranks_[column] = local_[k] = rank + (fresh & (count + 1));
      global_[count] = column;
      count -= fresh;
    }
    global_.resize(count);
    for (const Index column : global_) ranks_[column] = -1;
  }

  /// For a full block, which needs no `local`.
  void take_all(Index cols) {
    global_.resize(cols);
    std::iota(global_.begin(), global_.end(), 0);
  }

  [[nodiscard]] Index size() const { return static_cast<Index>(global_.size()); }
  [[nodiscard]] Index global(Index column) const { return global_[column]; }
  /// The local column of each of the block's entries, from its first.
  [[nodiscard]] const Index* local() const { return local_.data(); }

 private:
  Buffer<Index> ranks_;  ///< By column. Between blocks, each is -1.
  Buffer<Index> local_, global_;
};

namespace {

double absolute_sum(const CsrView& block, Index row) {
  // Two sums, so that each addition does not wait for the one before.
  std::array<double, 2> sums{};
  Count k = block.offsets[row];
  for (; k + 1 < block.offsets[row + 1]; k += 2) {
    sums[0] += std::abs(block.values[k]);
    sums[1] += std::abs(block.values[k + 1]);
  }
  return sums[0] + sums[1] + (k < block.offsets[row + 1] ? std::abs(block.values[k]) : 0);
}

/// The block's rows, times their weights if there are any, as a dense row-major matrix.
void densify(const CsrView& block, const LocalColumns& columns, const double* weights,
             Buffer<double>& dense) {
  dense.assign(Count{block.rows} * columns.size(), 0.0);
  const Index* local = columns.local();
  for (Index i = 0; i < block.rows; ++i) {
    double* row = dense.data() + Count{i} * columns.size();
    const double weight = weights != nullptr ? weights[i] : 1;
    for (Count k = block.offsets[i]; k < block.offsets[i + 1]; ++k)
      row[*local++] = weight * block.values[k];
  }
}

}  // namespace

/// Multiplies a block on the columns that it uses, which are few where its states are neighbours.
struct ProductSum::Lane {
  struct Term {
    Index row;
    double factor;
  };

  Lane(Index features, int lanes) : sum(features, lanes) {}

  void add(const CsrView& left, const CsrView& right, const double* weights,
           const double* rewards) {
    sum.fold_if_wasteful();
    if (is_full(left) && is_full(right)) {
      left_columns.take_all(left.cols);
      right_columns.take_all(right.cols);
      total_full_rows(left, right, weights, rewards);
      return multiply_dense(left.rows, right.values + right.offsets[0]);
    }
    left_columns.number(left);
    const double terms = transpose_left(left, right, weights);
    if (!dense_pays(right, terms)) return multiply_sparse(right, rewards);
    totals.assign(left_columns.size(), {});
    for (Index i = 0; i < left_columns.size(); ++i) {
      for (Count k = starts[i]; k < starts[i + 1]; ++k) count_in(transposed[k], rewards, totals[i]);
    }
    densify(left, left_columns, weights, dense_left);
    densify(right, right_columns, nullptr, dense_right);
    multiply_dense(left.rows, dense_right.data());
  }

  /// Fills `totals` and `dense_left`, in loops that vectorise.
  void total_full_rows(const CsrView& left, const CsrView& right, const double* weights,
                       const double* rewards) {
    // So few terms of b are summed plainly that their rounding still counts as cancellation.
    constexpr Index batch = 8;
    const Count n = left.cols;
    totals.assign(n, {});
    dense_left.resize(left.entries());
    for (Index first = 0; first < left.rows; first += batch) {
      const Index count = std::min(batch, left.rows - first);
      std::array<double, batch> sums{};
      for (Index i = 0; i < count; ++i) sums[i] = absolute_sum(right, first + i);
      const double* in = left.values + left.offsets[first];
      double* out = dense_left.data() + first * n;
      const auto total_columns = [&]<int Width>(Count j) {
        std::array<double, Width> rhs{}, size{}, mass{}, magnitude{};
        for (Index i = 0; i < count; ++i) {
          const double weight = weights[first + i];
          const double reward = rewards[first + i];
#pragma omp simd
          for (int c = 0; c < Width; ++c) {
            const double factor = out[i * n + j + c] = weight * in[i * n + j + c];
            rhs[c] += factor * reward;
            size[c] += std::abs(factor * reward);
            mass[c] += std::abs(factor);
            magnitude[c] += std::abs(factor) * sums[i];
          }
        }
        for (int c = 0; c < Width; ++c) totals[j + c] += {{rhs[c], size[c]}, mass[c], magnitude[c]};
      };
      for (Count j = 0; j + 1 < n; j += 2) total_columns.operator()<2>(j);
      if (n % 2 == 1) total_columns.operator()<1>(n - 1);
    }
  }

  /// Fills `transposed`, `starts` and `norms`. Returns the product's number of terms.
  double transpose_left(const CsrView& left, const CsrView& right, const double* weights) {
    starts.assign(Count{left_columns.size()} + 2, 0);
    const Index* local = left_columns.local();
    for (Count k = 0, end = left.entries(); k < end; ++k) ++starts[local[k] + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    transposed.resize(left.entries());
    norms.resize(left.rows);
    Count terms = 0;
    for (Index i = 0; i < left.rows; ++i) {
      norms[i] = absolute_sum(right, i);
      terms += (left.offsets[i + 1] - left.offsets[i]) * (right.offsets[i + 1] - right.offsets[i]);
      const double weight = weights[i];
      for (Count k = left.offsets[i], end = left.offsets[i + 1]; k < end; ++k) {
        transposed[starts[*local++ + 1]++] = {i, weight * left.values[k]};
      }
    }
    return static_cast<double>(terms);
  }

  void count_in(const Term& term, const double* rewards, RowTotals& row) const {
    row.rhs += term.factor * rewards[term.row];
    row.mass += std::abs(term.factor);
    row.magnitude += std::abs(term.factor) * norms[term.row];
  }

  /// Numbers the right factor's columns if the answer is yes.
  bool dense_pays(const CsrView& right, double terms) {
    // BLAS does about this many multiplications in the time of one sparse one.
    constexpr double blas_advantage = 12;
    const double rows = right.rows;
    const auto entries = static_cast<double>(right.entries());
    if (terms < 4 * entries || terms == 0) return false;
    if (left_columns.size() * entries > blas_advantage * terms) return false;
    right_columns.number(right);
    return rows * left_columns.size() * right_columns.size() <= blas_advantage * terms;
  }

  void multiply_dense(Index rows, const double* right) {
    const Index height = left_columns.size();
    const Index width = right_columns.size();
    dense_product.resize(Count{height} * width);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, height, width, rows, 1, dense_left.data(),
                height, right, width, 0, dense_product.data(), width);
    for (Index i = 0; i < height; ++i) {
      const double* values = dense_product.data() + Count{i} * width;
      sum.add(left_columns.global(i), totals[i], width, [&](const auto& emit) {
        for (Index j = 0; j < width; ++j) emit(right_columns.global(j), values[j]);
      });
    }
  }

  /// Gustavson's product, on the transpose of the left factor.
  void multiply_sparse(const CsrView right, const double* rewards) {
    if (row_sums.empty()) row_sums.assign(right.cols, 0.0);
    touched.resize(right.entries() + 1);
    double* const sums = row_sums.data();
    for (Index i = 0; i < left_columns.size(); ++i) {
      // A column whose sum has cancelled is listed again, and then yields a zero, which is dropped.
      Index* last = touched.data();
      RowTotals total;
      for (Count k = starts[i]; k < starts[i + 1]; ++k) {
        const auto [row, factor] = transposed[k];
        count_in(transposed[k], rewards, total);
#pragma GCC unroll 1
        for (Count e = right.offsets[row], end = right.offsets[row + 1]; e < end; ++e) {
          const Index column = *last = right.columns[e];
          const double before = sums[column];
          last += std::bit_cast<std::uint64_t>(before) == 0 ? 1 : 0;
          sums[column] = before + factor * right.values[e];
        }
      }
      sum.add(left_columns.global(i), total, last - touched.data(), [&](const auto& emit) {
        for (const Index* column = touched.data(); column < last; ++column) {
          emit(*column, std::exchange(sums[*column], 0.0));
        }
      });
    }
  }

  PieceSum sum;
  LocalColumns left_columns, right_columns;
  std::vector<RowTotals> totals;
  std::vector<Count> starts;
  Buffer<Term> transposed;
  Buffer<double> norms;     ///< Of the right factor's rows.
  Buffer<double> row_sums;  ///< By column. Between rows, each is zero.
  Buffer<Index> touched;
  Buffer<double> dense_left, dense_right, dense_product;
};

ProductSum::ProductSum(Index features, int lanes) {
  for (int lane = 0; lane < lanes; ++lane)
    lanes_.push_back(std::make_unique<Lane>(features, lanes));
}

ProductSum::~ProductSum() = default;

void ProductSum::add(int lane, const CsrView& left, const CsrView& right, const double* weights,
                     const double* rewards) {
  lanes_[lane]->add(left, right, weights, rewards);
}

Product ProductSum::finish() && {
  const std::vector<std::unique_ptr<Lane>> lanes = std::move(lanes_);
  std::vector<const PieceSum*> sums;
  for (const auto& lane : lanes) sums.push_back(&lane->sum);
  return PieceSum::total(sums);
}

}  // namespace bellwether
