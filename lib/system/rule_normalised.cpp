// The Kaczmarz rule and normalised TD: psi = phi / (epsilon + phi . phi).

#include <numeric>

#include "system/rule.hpp"

namespace bellwether {
namespace {

Rule normalised_rule(double epsilon) {
  return reweighing_rule([epsilon](std::span<double> phi) {
    const double divisor = std::inner_product(phi.begin(), phi.end(), phi.begin(), epsilon);
    if (divisor == 0) return;
    for (double& value : phi) value /= divisor;
  });
}

const Registry<MethodKind> kaczmarz_kind({{"kaczmarz", "kaczmarz", "psi = phi / (phi . phi)"},
                                          "The Kaczmarz rule",
                                          Parameter::none,
                                          [](const Problem&, const Method&, double) {
                                            return normalised_rule(0);
                                          }});

const Registry<MethodKind> ntd_kind(
    {{"ntd", "ntd", "normalised TD: psi = phi / (epsilon + phi . phi)"},
     "Normalised TD",
     Parameter::ntd_epsilon,
     [](const Problem&, const Method& method, double) {
       return normalised_rule(method.epsilon.value_or(NTD().epsilon));
     }});

}  // namespace
}  // namespace bellwether
