#pragma once

#include <memory>
#include <stdexcept>

#include "sparse/factorization.hpp"
#include "spectrum/knowledge.hpp"

namespace bellwether {

/// An iterative solve missed its tolerance, so nothing that rests on it can be used.
struct ShiftStalled : std::runtime_error {
  ShiftStalled() : std::runtime_error("a shifted solve stalled") {}
};

/// Solves with A - shift I by preconditioned Krylov methods, where its factors would not fit. Each
/// solve has its residual recomputed and is charged to the budget. One call at a time.
[[nodiscard]] std::unique_ptr<const Factorization> iterative_shift(const Matrix& a, double shift,
                                                                   Budget& budget);

}  // namespace bellwether
