// H2, and residual gradient at its end.

#include "system/rule.hpp"

namespace bellwether {
namespace {

const Registry<MethodKind> h2_kind(
    {{"h2", "h2", "psi = phi - beta gamma phi', from TD(0) at beta 0 to residual gradient at 1"},
     "H2",
     Parameter::beta,
     [](const Problem&, const Method& method, double gamma) {
       return h2_rule(*method.beta, gamma);
     }});

const Registry<MethodKind> rg_kind({{"rg", "rg", "residual gradient: psi = phi - gamma phi'"},
                                    "Residual gradient",
                                    Parameter::none,
                                    [](const Problem&, const Method&, double gamma) {
                                      return h2_rule(1, gamma);
                                    }});

}  // namespace

Rule h2_rule(double beta, double gamma) {
  const double lookahead = beta * gamma;
  const auto psi = [lookahead](const RowBlock& block, Csr& scratch) {
    return lookahead == 0 ? block.phi
                          : combine_features(-lookahead, block.second, 1, block.phi, scratch);
  };
  return {.psi = psi, .follows_phi = lookahead == 0, .beta = beta};
}

}  // namespace bellwether
