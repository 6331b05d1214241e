#pragma once

#include <complex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bellwether/system.hpp"

namespace bellwether {

enum class Verdict {
  converges,  ///< From every w0, at every rate below alpha_L.
  diverges,   ///< An eigenvalue has a positive real part, or is imaginary.
  drifts,     ///< The zero eigenvalue is defective, or b is outside the range of A.
  undecided,
};

/// The costliest kind of evidence that the verdict or its certified rate rests on.
enum class Evidence { structure, dense, probe };

/// The function of A that the probe applies.
enum class Filter {
  automatic,
  rational,    ///< With sparse factorizations, if they fit.
  polynomial,  ///< With sweeps alone.
  iterative,   ///< The rational one, with Krylov solves in place of the factorizations.
};

/// The conditions of Theorem 1. An empty one is not established.
struct Theorem1 {
  std::optional<bool> a{}, b{}, c{};
};

/// low <= alpha_L <= high. `high` is empty unless a well-conditioned eigenvalue lies close to
/// `low`. `low` is infinite if A is zero.
struct RateBounds {
  double low = 0;
  std::optional<double> high{};
};

/// A feature's part in an unstable mode.
struct ModeEntry {
  Index feature = 0;
  double share = 0;  ///< Its part of the eigenvector's squared norm.
  double mass = 0;
};

struct AnalyzeOptions {
  /// Narrow the bounds on alpha_L until high <= (1 + tolerance) low. Infinity takes the first
  /// certified rate.
  double tolerance = 0.02;
  /// Multiplies the work that the probe may do.
  double budget = 1;
  /// The most features whose eigenvalues are all computed.
  Index dense_limit = 1000;
  Filter filter = Filter::automatic;
  Execution execution{};
};

struct Analysis {
  Verdict verdict = Verdict::undecided;
  Evidence evidence = Evidence::structure;
  /// The probe's filter, or `automatic` if the probe decided nothing.
  Filter filter = Filter::automatic;
  Theorem1 theorem1{};

  // These are set if, and only if, the verdict is `converges`.
  std::optional<double> alpha_limit{};  ///< 2/H, or `low` if there is no `high`.
  std::optional<RateBounds> alpha_limit_bounds{};
  std::optional<double> alpha{};  ///< The recommended rate: a margin and a bounded transient.

  std::optional<double> alpha_optimal{};  ///< The asymptotically best rate, if it was computed.
  std::optional<double> proposition1_rate{};
  /// About how many sweeps at `alpha` shrink the slowest mode by 1e-8.
  std::optional<double> sweeps_needed{};
  /// The eigenvalue that sets H, or an unstable one. Its imaginary part is not negative.
  std::optional<std::complex<double>> critical_eigenvalue{};
  /// Whether A is singular, so that the limit depends on w0.
  std::optional<bool> singular{};

  /// The eigenvalues that were computed and can be trusted, zeros apart.
  std::vector<std::complex<double>> spectrum{};
  /// On divergence, the modulus of each entry of the unstable eigenvector, if it was computed.
  Vector mode{};
  /// The largest entries of `mode`, largest first.
  std::vector<ModeEntry> mode_features{};

  /// Sentences for a person: what the evidence was and, if the verdict is `undecided`, what was
  /// established and what would settle it.
  std::vector<std::string> findings{};
  bool cancelled = false;
};

/// Whether w <- w + alpha (A w + b) converges, and at which rates.
[[nodiscard]] BELLWETHER_API Analysis analyze(const System& system,
                                              const AnalyzeOptions& options = {});

/// The word that reports and JSON use.
[[nodiscard]] BELLWETHER_API std::string_view name(Verdict verdict);
[[nodiscard]] BELLWETHER_API std::string_view name(Evidence evidence);
[[nodiscard]] BELLWETHER_API std::string_view name(Filter filter);

}  // namespace bellwether
