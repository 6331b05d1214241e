#include "system/rule.hpp"

namespace bellwether {
namespace {

Rule uniform_rule(const Problem& /*problem*/, const Method& /*method*/, double /*gamma*/) {
  return reweighing_rule([](std::span<double> phi) {
    const auto active =
        static_cast<double>(std::ssize(phi) - std::count(phi.begin(), phi.end(), 0.0));
    for (double& value : phi) value = value != 0 ? 1 / active : 0;
  });
}

const Registry<MethodKind> uniform_kind({{"uniform", "uniform",
                                          "psi = 1/k on each of the k nonzero features"},
                                         "The uniform rule",
                                         Parameter::none,
                                         uniform_rule});

}  // namespace
}  // namespace bellwether
