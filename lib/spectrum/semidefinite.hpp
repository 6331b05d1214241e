#pragma once

#include "spectrum/knowledge.hpp"

namespace bellwether {

/// For a system that is negative semidefinite, or similar to one. It converges (Proposition 1), and
/// alpha_L is 2 over its spectral radius, which all eigenvalues or the Lanczos recurrence bound.
[[nodiscard]] Knowledge know_semidefinite(const System& system, const AnalyzeOptions& options);

/// The symmetric matrix with the eigenvalues of such a system.
[[nodiscard]] LinearMap symmetric_form(const System& system);

}  // namespace bellwether
