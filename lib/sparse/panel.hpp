#pragma once

#include <algorithm>

#include "sparse/vectors.hpp"

namespace bellwether {

/// Consecutive columns of a lower triangular matrix: the rows of the pivots, and then the `others`.
/// They are stored as square tiles, in the order in which `forward` reads them, so that a solve is
/// one stream through memory. Both sets of rows are padded to whole tiles.
struct Panel {
  static constexpr Count side = 4;
  static constexpr Count tile = side * side;

  const double* values;
  Index first, pivots;
  std::span<const Index> others;

  [[nodiscard]] static constexpr Count tiles_for(Count rows) { return (rows + side - 1) / side; }
  /// How many values a panel of this shape has.
  [[nodiscard]] static constexpr Count size(Count pivots, Count others) {
    const Count across = tiles_for(pivots);
    return tile * (across * (across + 1) / 2 + across * tiles_for(others));
  }

  /// Writes the values, from `top(i, j)` for the pivots' rows with i >= j and from `bottom(i, j)`.
  template <class Top, class Bottom>
  static void pack(Count pivots, Count others, const Top& top, const Bottom& bottom, double* to) {
    for (Count column = 0; column < pivots; column += side) {
      const auto write = [&](Count row, Count rows, const auto& entry) {
        std::fill_n(to, tile, 0.0);
        for (Count j = 0; j < std::min(side, pivots - column); ++j) {
          for (Count i = 0; i < std::min(side, rows - row); ++i) {
            to[j * side + i] = entry(row + i, column + j);
          }
        }
        to += tile;
      };
      write(column, pivots, [&](Count i, Count j) { return i >= j ? top(i, j) : 0; });
      for (Count j = pivots - column; j < side; ++j) to[j * side + j - tile] = 1;
      for (Count row = column + side; row < pivots; row += side) write(row, pivots, top);
      for (Count row = 0; row < others; row += side) write(row, others, bottom);
    }
  }

  /// This panel's share of solving with the matrix, in place. `work` holds a padded column.
  void forward(Span x, Span work) const;
  /// The same with the transpose.
  void backward(Span x, Span work) const;
};

}  // namespace bellwether
