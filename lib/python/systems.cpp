#include "bellwether/fixed_points.hpp"
#include "bellwether/moments.hpp"
#include "python/bindings.hpp"

namespace bellwether::python {
namespace {

using Entries = std::map<Index, double>;
using RuleFunction = std::function<Entries(Entries phi, Entries next_phi, double gamma)>;

Entries entries_of(const SparseRow& row) {
  Entries entries;
  for (const Entry& entry : row) entries[entry.column] += entry.value;
  return entries;
}

Method custom_rule(const std::optional<MatrixLike>& psi, const std::optional<RuleFunction>& rule) {
  CustomRule custom;
  if (psi) {
    custom.psi = nb::isinstance<Features>(psi->object) ? nb::cast<Features>(psi->object)
                                                       : Features(psi->matrix());
  }
  if (rule) {
    custom.rule = [rule](const SparseRow& phi, const SparseRow& next, double gamma,
                         SparseRow& row) {
      for (const auto& [column, value] : (*rule)(entries_of(phi), entries_of(next), gamma)) {
        row.push_back({column, value});
      }
    };
  }
  return custom;
}

void bind_methods(nb::module_& module) {
  nb::class_<Method>(module, "Method",
                     "A choice of Psi. TD(), RG(), H2(beta) and the rest make one.")
      .def_ro("name", &Method::name)
      .def("__repr__", [](const Method& method) { return title(method); });
  module
      .def(
          "TD", [](double lambda) -> Method { return TD{lambda}; }, "lambda_"_a = 0.0,
          "TD(lambda): psi = phi, or its eligibility trace.")
      .def(
          "RG", []() -> Method { return RG{}; }, "Residual gradient: psi = phi - gamma phi'.")
      .def(
          "H2", [](double beta) -> Method { return H2{beta}; }, "beta"_a,
          "psi = phi - beta gamma phi'.")
      .def(
          "H1", [](double beta) -> Method { return H1{beta}; }, "beta"_a,
          "Descent on beta times the Bellman error plus 1 - beta times its projection.")
      .def(
          "Kaczmarz", []() -> Method { return Kaczmarz{}; }, "psi = phi / (phi . phi).")
      .def(
          "NTD", [](double epsilon) -> Method { return NTD{epsilon}; }, "epsilon"_a = NTD{}.epsilon,
          "psi = phi / (epsilon + phi . phi).")
      .def(
          "Uniform", []() -> Method { return Uniform{}; }, "psi = 1/k on the k nonzero features.")
      .def("CustomRule", custom_rule, "psi"_a = nb::none(), "rule"_a = nb::none(),
           "Your own Psi: as features, or as `rule(phi, next_phi, gamma)` over {feature: value}.");
}

NamedSystem named(System system, Subject subject, const Method& method, double gamma) {
  subject.method = title(method);
  subject.gamma = gamma;
  return {std::move(system), std::make_shared<Subject>(std::move(subject))};
}

struct NamedMoments : Moments {
  Subject subject;
};

void bind_moments(nb::module_& module) {
  using Self = const NamedMoments&;
  nb::class_<NamedMoments>(module, "Moments", "H2 at every beta and gamma, from one pass.")
      .def(
          "__init__",
          [](NamedMoments* self, const Noted<Problem>& problem, int threads) {
            Moments moments = Call(threads)([&](const auto& run) { return Moments(problem, run); });
            new (self) NamedMoments{std::move(moments), subject_of(problem)};
          },
          "problem"_a, nb::kw_only(), "threads"_a = 0)
      .def(
          "system",
          [](Self moments, double beta, double gamma, double ridge) {
            return named(
                Call()([&](const auto& /*run*/) { return moments.system(beta, gamma, ridge); }),
                moments.subject, H2{beta}, gamma);
          },
          "beta"_a, "gamma"_a, nb::kw_only(), "ridge"_a = 0.0)
      .def(
          "projected_bellman_error",
          [](Self moments, const ArrayLike& weights, double gamma) {
            const Vector w = weights.vector("weights");
            return Call()(
                [&](const auto& /*run*/) { return moments.projected_bellman_error(w, gamma); });
          },
          "weights"_a, "gamma"_a);
}

void bind_fixed_points(nb::module_& module) {
  nb::class_<HybridMap>(module, "HybridMap", "The map f, whose fixed point is H2's.")
      .def(
          "__init__",
          [](HybridMap* self, const NamedSystem& system, int threads) {
            new (self)
                HybridMap(Call(threads)([&](const auto& run) { return HybridMap(system, run); }));
          },
          "system"_a, nb::kw_only(), "threads"_a = 0)
      .def(
          "__call__",
          [](const HybridMap& map, const ArrayLike& weights) {
            const Vector w = weights.vector("weights");
            return to_numpy(Call()([&](const auto& /*run*/) { return map(w); }));
          },
          "weights"_a);
  module.def(
      "same_bellman_error",
      [](const NamedSystem& system) {
        return Call()([&](const auto& run) { return same_bellman_error(system, run); });
      },
      "system"_a, "Whether all fixed points have one Bellman error, or None if that is unclear.");
}

}  // namespace

Method method_of(const MethodLike& method) {
  if (const auto* name = std::get_if<std::string>(&method)) return {.name = *name};
  return std::get<Method>(method);
}

void bind_systems(nb::module_& module) {
  bind_methods(module);
  using Self = const NamedSystem&;
  nb::class_<NamedSystem>(module, "System", "The update w <- w + alpha (A w + b).")
      .def(
          "__init__",
          [](NamedSystem* self, const MatrixLike& a, const ArrayLike& b) {
            new (self) NamedSystem{System(a.matrix(), b.vector("b"))};
          },
          "a"_a, "b"_a)
      .def_prop_ro("size", [](Self system) { return system.size(); })
      .def_prop_ro(
          "rhs", [](Self system) { return to_numpy(system.rhs()); }, shares)
      .def_prop_ro(
          "masses", [](Self system) { return to_numpy(system.masses()); }, shares)
      .def(
          "matrix",
          [](Self system) {
            if (system.matrix() == nullptr) throw Error("this method never forms A. Use another.");
            return to_scipy(*system.matrix());
          },
          "A copy of A, as a SciPy CSR array.")
      .def("__repr__", [](Self system) {
        return nb::str("<System: {}, {} features>").format(system.subject->method, system.size());
      });

  module.def(
      "assemble",
      [](const Noted<Problem>& problem, const MethodLike& chosen, double gamma, double ridge,
         int threads) {
        const Method method = method_of(chosen);
        System system = Call(threads)([&](const Execution& execution) {
          return assemble(problem, method, gamma, {.ridge = ridge, .execution = execution});
        });
        return named(std::move(system), subject_of(problem), method, gamma);
      },
      "problem"_a, "method"_a, "gamma"_a, nb::kw_only(), "ridge"_a = 0.0, "threads"_a = 0,
      "A = Psi^T D Theta and b = Psi^T D r, as sums over the data.");
  module.def(
      "precondition_by_mass",
      [](Self system) {
        return NamedSystem{
            Call()([&](const auto& /*run*/) { return precondition_by_mass(system); }),
            std::make_shared<Subject>(preconditioned(*system.subject))};
      },
      "system"_a, "The iteration in which each feature's step is divided by its mass.");
  module.def(
      "bellman_error",
      [](Self system, const ArrayLike& weights) {
        const Vector w = weights.vector("weights");
        return Call()([&](const auto& run) { return bellman_error(system, w, run); });
      },
      "system"_a, "weights"_a, "E_B at these weights, or None for a raw system.");
  bind_moments(module);
  bind_fixed_points(module);
}

}  // namespace bellwether::python
