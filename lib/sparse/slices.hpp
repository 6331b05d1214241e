#pragma once

#include <cstdint>

#include "base/memory.hpp"
#include "bellwether/matrix.hpp"

namespace bellwether {

/// Rows to a slice: one AVX-512 vector, or several narrower ones.
inline constexpr int lanes = 8;

/// How far ahead the kernel prefetches, in elements. The arrays are padded by as many.
inline constexpr Count stream_lookahead = 384;
inline constexpr Count gather_lookahead = 96;

/// A square matrix laid out for vectors. Each slice of `lanes` rows keeps its entries in four
/// ways:
/// - a diagonal is one column offset for all lanes, so that x is loaded contiguously;
/// - a constant is a diagonal with one value for all lanes, as in a queue;
/// - a gather is one column for each lane;
/// - strays are single entries, such as the tail of a long row, kept per chunk of slices.
struct Slices {
  struct Header {
    std::int32_t constants, diagonals, gathers;
  };
  /// Where a chunk begins in each array.
  struct Start {
    Count constants, indices, values, strays;
  };

  /// `rows_per_chunk` is a multiple of `lanes`. In a `random` matrix, only the main diagonal is
  /// sought.
  Slices(const CsrView& a, Index rows_per_chunk, bool random);

  [[nodiscard]] Count chunks() const { return std::ssize(starts) - 1; }
  [[nodiscard]] double bytes() const;

  Index chunk_rows;
  Buffer<Header> headers;
  Buffer<Start> starts;
  struct Constant {
    Index column;  ///< The first.
    double value;
  };
  Buffer<Constant> constants;
  /// Per slice: each diagonal's first column, which is above -lanes, then each gather's columns.
  Buffer<Index> indices;
  Buffer<double> values;  ///< Per slice: `lanes` for each diagonal, then for each gather.
  struct Stray {
    Index row, column;
    double value;
  };
  Buffer<Stray> strays;
};

}  // namespace bellwether
