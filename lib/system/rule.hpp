#pragma once

#include "bellwether/methods.hpp"
#include "features/registry.hpp"
#include "problem/dataset.hpp"

namespace bellwether {

/// How a method makes Psi, and what follows from that.
struct Rule {
  /// Gives a block's rows of Psi, in `scratch` or in the block. Each lane has a copy of its own,
  /// which sees that lane's blocks in order.
  std::function<CsrView(const RowBlock& block, Csr& scratch)> psi;
  /// The rows that `psi` is to see, if not the problem's grouped ones.
  std::shared_ptr<const RowSource> source{};
  /// On features that are a single 1, a row of Psi is a positive multiple of phi.
  bool follows_phi = false;
  /// Set if psi = phi - beta gamma phi', which is H2.
  std::optional<double> beta{};
};

/// The one parameter of Method that a method takes.
enum class Parameter : std::uint8_t { none, beta, lambda, ntd_epsilon, psi };

/// How a method is made from its name.
struct MethodKind {
  Choice choice;
  std::string_view title;
  Parameter parameter;
  Rule (*rule)(const Problem& problem, const Method& method, double gamma);
  /// In place of `rule`, for a method whose Psi is not sparse.
  System (*system)(const Problem& problem, const Method& method, double gamma,
                   double ridge) = nullptr;
};

[[nodiscard]] Rule h2_rule(double beta, double gamma);

/// The rule whose row of Psi has the columns of phi. `reweigh(values)` turns phi's values to psi's.
template <class Reweigh>
[[nodiscard]] Rule reweighing_rule(Reweigh reweigh) {
  const auto psi = [reweigh](const RowBlock& block, Csr& scratch) {
    CsrView rows = block.phi;
    scratch.values.assign(rows.values, rows.values + rows.offsets[rows.rows]);
    double* values = scratch.values.data();
    for (Index i = 0; i < rows.rows; ++i) {
      reweigh(std::span<double>(values + rows.offsets[i], values + rows.offsets[i + 1]));
    }
    rows.values = values;
    return rows;
  };
  return {.psi = psi, .follows_phi = true};
}

}  // namespace bellwether
