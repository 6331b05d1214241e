#pragma once

#include "bellwether/matrix.hpp"
#include "sparse/refinement.hpp"

namespace bellwether {

/// Refines w by Gauss-Seidel sweeps on a diagonally dominant A, for as long as they converge fast.
/// After each, it adds the multiple of the constant vector that removes the mean step. That vector
/// is the one slow mode of a chain that mixes fast, and the other eigenvalues fill a disc, on which
/// no Krylov method does better. A zero row keeps its weight.
Refinement improve_by_relaxation(const Goal& goal, const CsrView& a, Span w);

}  // namespace bellwether
