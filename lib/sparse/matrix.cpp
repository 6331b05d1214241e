#include "bellwether/matrix.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "base/parallel.hpp"
#include "sparse/csr.hpp"

namespace bellwether {
namespace {

void check_shape(Index rows, Index cols, const void* offsets) {
  if (rows < 0 || cols < 0) fail("a matrix cannot have the size {} x {}.", rows, cols);
  if (rows > 0 && offsets == nullptr) fail("the matrix has {} rows but no row offsets.", rows);
}

void check_offsets(const CsrView& a) {
  if (a.offsets[0] != 0) {
    fail("the matrix's row offsets start at {}. Count entries from 0.", a.offsets[0]);
  }
  for (Index i = 0; i < a.rows; ++i) {
    if (a.offsets[i + 1] < a.offsets[i]) {
      fail("the matrix's row offsets fall after row {}. Pass compressed sparse rows.", i);
    }
  }
  if (a.entries() > 0 && (a.columns == nullptr || a.values == nullptr)) {
    fail("the matrix has {} entries but no columns or values.", a.entries());
  }
}

/// Checks the entries, and counts those whose column does not exceed the one before.
Count count_unsorted(const CsrView& a) {
  return parallel_reduce(a.rows, a.entries(), [&](Count begin, Count end) {
    Count unsorted = 0;
    for (Count i = begin; i < end; ++i) {
      Index previous = -1;
      for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        const Index j = a.columns[k];
        if (j < 0 || j >= a.cols) {
          fail("row {} of the matrix has column {}, but it has {} columns. Count them from 0.", i,
               j, a.cols);
        }
        if (!std::isfinite(a.values[k])) {
          fail("entry ({}, {}) of the matrix is {}. Entries must be finite.", i, j, a.values[k]);
        }
        unsorted += j <= previous ? 1 : 0;
        previous = j;
      }
    }
    return unsorted;
  });
}

}  // namespace

Matrix::Matrix(const CsrView& view, std::shared_ptr<const void> owner)
    : view_(view), owner_(std::move(owner)) {
  check_shape(view.rows, view.cols, view.offsets);
  if (view.rows == 0) return;
  check_offsets(view);
  if (count_unsorted(view) == 0) return;
  *this = adopt_unsorted({view.cols,
                          {view.offsets, view.offsets + view.rows + 1},
                          {view.columns, view.columns + view.entries()},
                          {view.values, view.values + view.entries()}});
}

Matrix borrow(Index rows, Index cols, const Index* offsets, const Index* columns,
              const double* values) {
  check_shape(rows, cols, offsets);
  if (rows == 0) return Matrix({0, cols});
  const auto wide = std::make_shared<const Buffer<Count>>(offsets, offsets + rows + 1);
  return Matrix({rows, cols, wide->data(), columns, values}, wide);
}

}  // namespace bellwether
