#include "sparse/equilibration.hpp"

#include <cmath>

#include "sparse/csr.hpp"
#include "sparse/halo.hpp"

namespace bellwether {
namespace {

/// The power of two that brings x into [1, 2), so that scaling by it is exact.
double unit_factor(double x) {
  constexpr int max_exponent = 1000;
  return x > 0 ? std::ldexp(1.0, std::clamp(-std::ilogb(x), -max_exponent, max_exponent)) : 1.0;
}

/// Of a vector with an entry for each column.
ConstSpan own_part(const CsrView& a, ConstSpan wide) {
  return a.halo != nullptr ? wide.subspan(a.halo->own, a.rows) : wide;
}

/// Finds R for the given C, and then C for that R. Returns the sum of the factors' exponents: of
/// two such scalings, the one with the greater sum has the greater determinant.
double fit_rows_then_columns(const CsrView& a, Buffer<double>& rows, Buffer<double>& columns) {
  Buffer<double> maxima(a.cols, 0.0);
  double exponents = 0;
  for (Index i = 0; i < a.rows; ++i) {
    double largest = 0;
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      largest = std::max(largest, std::abs(a.values[k]) * columns[a.columns[k]]);
    }
    rows[i] = unit_factor(largest);
    exponents += std::ilogb(rows[i]);
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      maxima[a.columns[k]] = std::max(maxima[a.columns[k]], rows[i] * std::abs(a.values[k]));
    }
  }
  fold_for_all(a, maxima, Fold::max);
  std::ranges::transform(maxima, columns.begin(), unit_factor);
  for (const double factor : own_part(a, columns)) exponents += std::ilogb(factor);
  return sum_over_ranks(exponents);
}

}  // namespace

Equilibration::Equilibration(const CsrView& a) : rows(a.rows), columns(a.cols, 1.0) {
  double best = fit_rows_then_columns(a, rows, columns);

  // That undoes any scaling of the rows, as by visit counts. If it leaves the diagonal weak, the
  // columns may be scaled too, by the features' units: start from the diagonal, or from its root.
  constexpr double weak_diagonal = 1e-3;
  const Buffer<double> centre = diagonal(a);
  bool weak = false;
  for (Index i = 0; i < a.rows; ++i) {
    weak |= centre[i] != 0 &&
            rows[i] * std::abs(centre[i]) * columns[own_column(a) + i] < weak_diagonal;
  }
  weak = on_any_rank(weak);
  for (const double power : {0.5, 1.0}) {
    if (!weak) break;
    Buffer<double> other_rows(a.rows);
    Buffer<double> other_columns(a.cols);
    Buffer<double> storage;
    std::ranges::transform(widen(a, centre, storage), other_columns.begin(),
                           [&](double x) { return unit_factor(std::pow(std::abs(x), power)); });
    const double exponents = fit_rows_then_columns(a, other_rows, other_columns);
    if (exponents > best) {
      best = exponents;
      rows = std::move(other_rows);
      columns = std::move(other_columns);
    }
  }

  for (Index i = 0; i < a.rows; ++i) {
    double sum = 0;
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      sum += rows[i] * std::abs(a.values[k]) * columns[a.columns[k]];
    }
    norm = std::max(norm, sum);
  }
  norm = over_ranks(Fold::max, norm);
  if (a.halo != nullptr) columns = copy_of(own_part(a, columns));
  inverse_columns = columns;
  for (double& factor : inverse_columns) factor = 1 / factor;
}

double Equilibration::null_defect(const CsrView& a, ConstSpan z, Side side) const {
  Buffer<double> product(z.size());
  if (side == Side::right) {
    multiply(a, z, product);
    return weighted_norm(rows, product) / (norm * length(z));
  }
  multiply_transpose(a, z, product);
  const double residual = weighted_norm(columns, product);
  each_index(a.rows, [&](Count i) { product[i] = z[i] / rows[i]; });
  return residual / (norm * bellwether::norm(product));
}

}  // namespace bellwether
