#pragma once

#include <vector>

#include "sparse/slices.hpp"

namespace bellwether {

/// One step y = keep x + alpha (A x + b). The vectors are padded with `lanes` entries at both ends,
/// and then to whole slices. A null b stands for zero.
struct SweepStep {
  const Slices* a;
  double alpha;
  const double* b;
  const double* x;
  double* y;
  double keep = 1;
  /// Whether the gathers range over more of x than the core's cache holds. They are then
  /// prefetched, and A bypasses the caches, which leaves them to x.
  bool far = false;
};

/// Takes the step on the chunks from `begin` to `end`.
using SweepKernel = void (*)(const SweepStep& step, Count begin, Count end);

/// The kernel for each instruction set that this processor has, the widest first.
[[nodiscard]] const std::vector<SweepKernel>& sweep_kernels();

}  // namespace bellwether
