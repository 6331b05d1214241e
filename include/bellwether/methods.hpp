#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bellwether/choice.hpp"
#include "bellwether/problem.hpp"
#include "bellwether/system.hpp"

namespace bellwether {

/// Appends a row of Psi to the empty `psi`, given that row's features and mean next features. It
/// is called from several threads at once.
using PsiFunction = std::function<void(const SparseRow& phi, const SparseRow& next_phi,
                                       double gamma, SparseRow& psi)>;

/// A choice of Psi in A = Psi^T D Theta, by name. A parameter that the method does not take is
/// refused. The types below convert to it.
struct Method {
  std::string name = "td";
  std::optional<double> beta{};     ///< For h2 and h1, in [0, 1]. Required.
  std::optional<double> lambda{};   ///< For td on a log of episodes, in [0, 1].
  std::optional<double> epsilon{};  ///< For ntd. The default is 1.
  /// For custom, one of these: Psi as features of the start state, or as a function of each row.
  std::optional<Features> psi{};
  PsiFunction rule{};
};

/// TD(lambda): psi = phi, or its eligibility trace.
struct TD {
  double lambda = 0;
  operator Method() const { return {.name = "td", .lambda = lambda}; }
};

/// Residual gradient: psi = phi - gamma phi'.
struct RG {
  operator Method() const { return {.name = "rg"}; }
};

/// psi = phi - beta gamma phi'.
struct H2 {
  double beta = 0;
  operator Method() const { return {.name = "h2", .beta = beta}; }
};

/// Gradient descent on beta times the squared Bellman residual plus 1 - beta times its squared
/// projection. Its system has an operator and no matrix.
struct H1 {
  double beta = 0;
  operator Method() const { return {.name = "h1", .beta = beta}; }
};

/// psi = phi / (phi . phi).
struct Kaczmarz {
  operator Method() const { return {.name = "kaczmarz"}; }
};

/// Normalised TD: psi = phi / (epsilon + phi . phi).
struct NTD {
  double epsilon = 1;
  operator Method() const { return {.name = "ntd", .epsilon = epsilon}; }
};

/// psi = 1/k on each of the k nonzero features.
struct Uniform {
  operator Method() const { return {.name = "uniform"}; }
};

/// A Psi of your own. Set one of the two.
struct CustomRule {
  std::optional<Features> psi{};
  PsiFunction rule{};
  operator Method() const { return {.name = "custom", .psi = psi, .rule = rule}; }
};

struct AssembleOptions {
  double ridge = 0;  ///< Replaces A by A - ridge I.
  Execution execution{};
};

/// A = Psi^T D Theta and b = Psi^T D r, where Theta = gamma Phi' - Phi, in one pass over the data.
/// They are sums over the transitions, not means.
[[nodiscard]] BELLWETHER_API System assemble(const Problem& problem, const Method& method,
                                             double gamma, const AssembleOptions& options = {});

/// Throws Error for what `assemble` would refuse on any data, so that a front can ask before it
/// reads a file.
BELLWETHER_API void check(const Method& method, double gamma, const AssembleOptions& options = {});

/// The method as a report names it, such as "TD(0)" or "H2 with beta 0.3".
[[nodiscard]] BELLWETHER_API std::string title(const Method& method);

[[nodiscard]] BELLWETHER_API std::vector<Choice> method_choices();

}  // namespace bellwether
