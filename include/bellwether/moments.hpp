#pragma once

#include <memory>

#include "bellwether/problem.hpp"
#include "bellwether/system.hpp"

namespace bellwether {

/// The second moments of a problem's rows, from one pass over its data. They give H2 at every beta
/// and gamma. It is immutable and cheap to copy.
class BELLWETHER_API Moments {
 public:
  explicit Moments(const Problem& problem, const Execution& execution = {});

  /// H2's system, in one pass over the moments: TD(0) at beta 0, and residual gradient at beta 1.
  /// Systems share one sparsity pattern, but for those in which an entry vanishes, as at beta 0.
  /// The masses are exact where beta gamma is 0 or 1, and interpolated between. The Bellman error
  /// of the system comes from the moments too, wherever they hold enough of its digits.
  [[nodiscard]] System system(double beta, double gamma, double ridge = 0) const;

  /// Half the weighted mean square of the Bellman residual's projection on the features. The first
  /// call prepares solves with Phi^T D Phi.
  [[nodiscard]] double projected_bellman_error(const Vector& weights, double gamma) const;

  struct Parts;

 private:
  std::shared_ptr<const Parts> parts_;
};

}  // namespace bellwether
