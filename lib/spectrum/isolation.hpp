#pragma once

#include "spectrum/verification.hpp"

namespace bellwether {

/// Converges on both eigenvectors near the suspect, which lies outside the disc of `rate`, and
/// updates the suspect. Returns the eigenvalue if it can be trusted. Each way of converging is
/// given up after `work`, unless it is going fast.
[[nodiscard]] std::optional<Enclosure> verify(SpectralFilter& filter, double rate, Suspect& suspect,
                                              double work);

}  // namespace bellwether
