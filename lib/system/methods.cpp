#include "bellwether/methods.hpp"

#include "base/fail.hpp"
#include "base/job.hpp"
#include "system/assembly.hpp"

namespace bellwether {
namespace {

const MethodKind& kind_of(const Method& method) {
  const MethodKind* kind = Registry<MethodKind>::find(method.name);
  if (kind == nullptr) {
    fail("there is no method '{}'. Choose one of: {}.", method.name,
         Registry<MethodKind>::usages());
  }
  return *kind;
}

void check_fraction(std::string_view parameter, double value) {
  if (!(value >= 0 && value <= 1)) fail("{} is {}. It must be from 0 to 1.", parameter, value);
}

void check_size(std::string_view parameter, double value) {
  if (!(value >= 0) || !std::isfinite(value)) {
    fail("{} is {}. It must be finite and at least 0.", parameter, value);
  }
}

}  // namespace

void check(const Method& method, double gamma, const AssembleOptions& options) {
  const MethodKind& kind = kind_of(method);
  const auto refuse_unused = [&](bool given, Parameter parameter, std::string_view name) {
    if (!given || kind.parameter == parameter) return;
    std::string takers;
    for (const Choice& other : method_choices()) {
      if (Registry<MethodKind>::find(other.name)->parameter != parameter) continue;
      takers.append(takers.empty() ? "" : " or ").append(other.name);
    }
    fail("the method {} has no {}. Leave it out, or use the method {}.", method.name, name, takers);
  };
  refuse_unused(method.beta.has_value(), Parameter::beta, "beta");
  refuse_unused(method.lambda.value_or(0) != 0, Parameter::lambda, "lambda");
  refuse_unused(method.epsilon.has_value(), Parameter::ntd_epsilon, "epsilon");
  refuse_unused(method.psi || method.rule, Parameter::psi, "Psi to give");
  if (kind.parameter == Parameter::beta && !method.beta) {
    fail("the method {} needs a beta, from 0 for TD(0) to 1 for residual gradient.", method.name);
  }
  if (kind.parameter == Parameter::psi && method.psi.has_value() == (method.rule != nullptr)) {
    fail("the method {} needs Psi, either as features or as a function.", method.name);
  }
  check_fraction("gamma", gamma);
  check_fraction("beta", method.beta.value_or(0));
  check_fraction("lambda", method.lambda.value_or(0));
  check_size("epsilon", method.epsilon.value_or(0));
  check_size("the ridge", options.ridge);
}

Rule rule_of(const Problem& problem, const Method& method, double gamma) {
  return kind_of(method).rule(problem, method, gamma);
}

System assemble(const Problem& problem, const Method& method, double gamma,
                const AssembleOptions& options) {
  check(method, gamma, options);
  const Job job(options.execution);
  const MethodKind& kind = kind_of(method);
  if (kind.system != nullptr) return kind.system(problem, method, gamma, options.ridge);
  const auto factors =
      std::make_shared<RowFactors>(problem, rule_of(problem, method, gamma), gamma, options.ridge);
  const Product product = factors->product();
  return System({.matrix = product.matrix,
                 .rhs = product.rhs,
                 .masses = product.masses,
                 .facts = factors->facts(),
                 .factors = factors});
}

std::string title(const Method& method) {
  const MethodKind& kind = kind_of(method);
  if (kind.parameter == Parameter::lambda)
    return fmt::format("{}({})", kind.title, method.lambda.value_or(0));
  if (method.beta) return fmt::format("{} with beta {}", kind.title, *method.beta);
  return std::string(kind.title);
}

std::vector<Choice> method_choices() { return Registry<MethodKind>::choices(); }

}  // namespace bellwether
