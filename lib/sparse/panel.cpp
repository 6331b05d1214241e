// BLAS would do the same, but most panels are too small to pay for its calls.

#include "sparse/panel.hpp"

#include <array>

namespace bellwether {
namespace {

/// How many values ahead a solve prefetches.
constexpr Count values_ahead = 512;

/// It is read in place: GCC 12 copies a vector through the stack, at half the speed.
using TileColumn [[gnu::vector_size(Panel::side * sizeof(double)), gnu::aligned(sizeof(double)),
                   gnu::may_alias]] = double;

const TileColumn* read_tile(const double* values, Count ahead) {
  __builtin_prefetch(values + ahead);
  __builtin_prefetch(values + ahead + Panel::tile / 2);
  return reinterpret_cast<const TileColumn*>(values);
}

}  // namespace

void Panel::forward(Span x, Span work) const {
  const Count top = side * tiles_for(pivots);
  const Count height = top + side * tiles_for(std::ssize(others));
  double* const t = work.data();
  std::copy_n(x.data() + first, pivots, t);
  std::fill(t + pivots, t + height, 0.0);
  with_wide_vectors([=, this] {
    const double* next = values;
    for (Count column = 0; column < top; column += side) {
      std::array<double, side> known{};
      const TileColumn* block = read_tile(next, values_ahead);
      next += tile;
      for (Count j = 0; j < side; ++j) {
        double rest = t[column + j];
        for (Count k = 0; k < j; ++k) rest -= block[k][j] * known[k];
        t[column + j] = known[j] = rest / block[j][j];
      }
      for (Count row = column + side; row < height; row += side, next += tile) {
        block = read_tile(next, values_ahead);
        *reinterpret_cast<TileColumn*>(t + row) -=
            block[0] * known[0] + block[1] * known[1] + block[2] * known[2] + block[3] * known[3];
      }
    }
  });
  std::copy_n(t, pivots, x.data() + first);
  for (std::size_t i = 0; i < others.size(); ++i) x[others[i]] += t[top + i];
}

void Panel::backward(Span x, Span work) const {
  const Count top = side * tiles_for(pivots);
  const Count height = top + side * tiles_for(std::ssize(others));
  double* const t = work.data();
  std::copy_n(x.data() + first, pivots, t);
  std::fill(t + pivots, t + top, 0.0);
  for (std::size_t i = 0; i < others.size(); ++i) t[top + i] = x[others[i]];
  std::fill(t + top + others.size(), t + height, 0.0);
  with_wide_vectors([=, this] {
    const double* next = values + size(pivots, std::ssize(others));
    for (Count column = top - side; column >= 0; column -= side) {
      TileColumn s0{};
      TileColumn s1{};
      TileColumn s2{};
      TileColumn s3{};
      for (Count row = height - side; row > column; row -= side) {
        const TileColumn known = *reinterpret_cast<const TileColumn*>(t + row);
        const TileColumn* block = read_tile(next -= tile, -values_ahead);
        s0 += block[0] * known;
        s1 += block[1] * known;
        s2 += block[2] * known;
        s3 += block[3] * known;
      }
      const auto total = [](const TileColumn& s) { return (s[0] + s[1]) + (s[2] + s[3]); };
      const std::array sums = {total(s0), total(s1), total(s2), total(s3)};
      const TileColumn* block = read_tile(next -= tile, -values_ahead);
      for (Count j = side - 1; j >= 0; --j) {
        double rest = t[column + j] - sums[j];
        for (Count k = side - 1; k > j; --k) rest -= block[j][k] * t[column + k];
        t[column + j] = rest / block[j][j];
      }
    }
  });
  std::copy_n(t, pivots, x.data() + first);
}

}  // namespace bellwether
