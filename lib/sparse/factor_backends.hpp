#pragma once

// The libraries behind FactorPlan. SuiteSparse and LAPACK read our rows as their columns, so they
// factor the transpose.

#include <SuiteSparse_config.h>

#include <functional>
#include <memory>

#include "sparse/factorization.hpp"

namespace bellwether {

/// A square pattern with every diagonal entry, in SuiteSparse's 64-bit indices.
struct WidePattern {
  Index size = 0;
  Buffer<SuiteSparse_long> offsets, columns;
};

/// Factors the values of the pattern that it was made for, or returns null at a zero pivot.
using NumericStep = std::function<std::unique_ptr<const Factorization>(ConstSpan values)>;

/// A symmetric order of the pattern plus its transpose, with what Cholesky would cost in it.
struct FillOrder {
  Buffer<SuiteSparse_long> order;
  double entries = 0;
  double flops = 0;
};

/// By minimum degree, or by nested dissection where that pays. `known` is as for FactorPlan.
[[nodiscard]] FillOrder fill_order(const WidePattern& pattern, std::span<const Index> known = {});

/// That order, rearranged so that runs of it have about the same fill and follow their descendants.
struct Supernodes {
  Buffer<Index> order;
  Buffer<Index> starts;   ///< Where each run begins, and then the end.
  Buffer<Index> parents;  ///< In the elimination tree, or -1.
};

[[nodiscard]] Supernodes find_supernodes(const WidePattern& pattern, const FillOrder& fill);

// The pattern must outlive each of these steps, but not the factorizations that they return.
[[nodiscard]] NumericStep plan_cholmod(const WidePattern& pattern, const FillOrder& fill);
/// It pivots within each front alone, so the caller must test the factors' accuracy.
[[nodiscard]] NumericStep plan_frontal(const WidePattern& pattern, const FillOrder& fill);
[[nodiscard]] NumericStep plan_umfpack(const WidePattern& pattern, const FillOrder& fill);
[[nodiscard]] NumericStep plan_klu(const WidePattern& pattern, const FillOrder& fill);
[[nodiscard]] NumericStep plan_lapack(const WidePattern& pattern);

}  // namespace bellwether
