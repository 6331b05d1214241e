#pragma once

#include "spectrum/knowledge.hpp"

namespace bellwether {

/// Conditions (a), (b) and (c) of Theorem 1, with C = D^(1/2) Psi and the theorem's D = D^(1/2)
/// Theta.
[[nodiscard]] Theorem1 theorem1_conditions(const System& system, const Knowledge& knowledge,
                                           Index dense_limit);

}  // namespace bellwether
