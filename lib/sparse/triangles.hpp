#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "base/memory.hpp"
#include "bellwether/matrix.hpp"

namespace bellwether {

/// A unit triangular matrix. Its entries are ratios to their row's pivot, so single precision
/// holds them whatever the rows' scales are.
struct Triangle {
  struct Row {
    Index length;
    /// The entry next to the diagonal. It is kept apart, so that a solve takes the unknown that it
    /// has just found from a register.
    float adjacent;
  };
  struct Entry {
    Index column;
    float value;
  };
  /// A longer row is padded with zeros to a multiple of this. Its terms are then summed side by
  /// side, and its length is easier to predict.
  static constexpr Count group = 4;
  static constexpr Count lookahead = 256;  ///< How many entries ahead a solve prefetches.

  Buffer<Row> rows;
  Buffer<Entry> entries;

  /// Solves for y, with the right side `rhs(i)`, and calls `found(i, y[i])`. `Step` is 1 for a
  /// lower triangle, and -1 for an upper one.
  template <int Step, class T, class Rhs, class Found>
  void solve(T* y, const Rhs& rhs, const Found& found) const {
    const Count n = std::ssize(rows);
    const Row* const heads = rows.data();
    const Entry* entry = entries.data() + (Step > 0 ? 0 : entries.size());
    T last = 0;
    for (Count i = Step > 0 ? 0 : n - 1; i != (Step > 0 ? n : -1); i += Step) {
      const Row row = heads[i];
      T sum = rhs(i);
      const Entry* const end = entry + Count{Step} * row.length;
      const auto term = [&](int k) {
        const Entry next = entry[Step > 0 ? k : -1 - k];
        return next.value * y[next.column];
      };
      if (row.length < group) {
#pragma GCC unroll 1
        for (; entry != end; entry += Step) sum -= term(0);
      } else {
#pragma GCC unroll 1
        for (; entry != end; entry += Step * group) {
          __builtin_prefetch(entry + Step * lookahead);
          sum -= (term(0) + term(1)) + (term(2) + term(3));
        }
      }
      y[i] = last = sum - row.adjacent * last;
      found(i, last);
    }
  }
  template <int Step, class T, class Rhs>
  void solve(T* y, const Rhs& rhs) const {
    solve<Step>(y, rhs, [](Count, T) {});
  }
};

/// The factors of a diagonal block of A, which one thread makes and solves with. Their rows and
/// columns count from `begin`.
struct TriangleBlock {
  Index begin = 0, end = 0;
  Triangle lower, upper;

  /// One block for each thread that pays, with room for its entries.
  [[nodiscard]] static std::vector<TriangleBlock> cut(const CsrView& a);

  /// The entries of a row of A that lie in this block are those from `first` to `last`.
  struct Range {
    Count first, last;
  };
  [[nodiscard]] Range inside(const CsrView& a, Index row) const {
    Range range{a.offsets[row], a.offsets[row + 1]};
    while (range.first < range.last && a.columns[range.first] < begin) ++range.first;
    while (range.first < range.last && a.columns[range.last - 1] >= end) --range.last;
    return range;
  }
};

/// Fills a block's triangles, row by row.
class TriangleWriter {
 public:
  explicit TriangleWriter(TriangleBlock& block)
      : block_(block),
        lower_(block.lower.entries.data()),
        upper_(block.upper.entries.data()),
        upper_starts_(block.end - block.begin) {}
  ~TriangleWriter() {
    block_.lower.entries.resize(lower_ - block_.lower.entries.data());
    block_.upper.entries.resize(upper_ - block_.upper.entries.data());
  }
  TriangleWriter(const TriangleWriter&) = delete;
  TriangleWriter& operator=(const TriangleWriter&) = delete;

  /// Row i has `factor` times these values, at ascending columns of A. Its diagonal is left out,
  /// and so are the entries below `least`.
  void write(Index i, const Index* columns, const double* values, Count length, double factor,
             float least = 0) {
    const Index diagonal = block_.begin + i;
    const auto ratio = [&](Count k) { return static_cast<float>(values[k] * factor); };
    Count k = 0;
    const auto copy_below = [&](Index end, Triangle::Entry*& to) {
      Triangle::Entry* next = to;
      for (; k < length && columns[k] < end; ++k) {
        *next = {columns[k] - block_.begin, ratio(k)};
        next += std::abs(next->value) < least ? 0 : 1;
      }
      for (; next - to > Triangle::group && (next - to) % Triangle::group != 0; ++next) {
        *next = {next[-1].column, 0};
      }
      return static_cast<Index>(next - std::exchange(to, next));
    };
    const auto take = [&](Index column) {
      return k < length && columns[k] == column ? ratio(k++) : 0;
    };
    const Triangle::Row left{copy_below(diagonal - 1, lower_), take(diagonal - 1)};
    take(diagonal);
    const float after = take(diagonal + 1);
    upper_starts_[i] = upper_;
    const Triangle::Row right{copy_below(block_.end, upper_), after};
    block_.lower.rows[i] = left;
    block_.upper.rows[i] = right;
  }

  /// Calls `visit(column, value)` for the upper entries of a row that is written.
  template <class Visit>
  void each_upper(Index i, const Visit& visit) const {
    const Triangle::Row row = block_.upper.rows[i];
    visit(i + 1, row.adjacent);
    for (const auto* entry = upper_starts_[i]; entry < upper_starts_[i] + row.length; ++entry) {
      visit(entry->column, entry->value);
    }
  }

 private:
  TriangleBlock& block_;
  Triangle::Entry *lower_, *upper_;
  Buffer<const Triangle::Entry*> upper_starts_;
};

}  // namespace bellwether
