#include "bellwether/examples.hpp"
#include "python/bindings.hpp"

namespace bellwether::python {
namespace {

void make_problem(Noted<Problem>* self, const TableLike& source,
                  const std::optional<MatrixLike>& features, const std::optional<Bounds>& bounds,
                  int threads) {
  Example input;
  Subject said;
  if (nb::isinstance<Example>(source.object)) {
    input = nb::cast<Example>(source.object);
  } else if (nb::isinstance<ImplicitModel>(source.object)) {
    input.data = nb::cast<ImplicitModel>(source.object);
  } else if (nb::isinstance<Noted<Model>>(source.object)) {
    const auto& model = nb::cast<const Noted<Model>&>(source.object);
    input.data = Model(model);
    said = {.state_names = model.state_names_in_file, .notes = model.notes};
  } else {
    const auto log = nb::isinstance<Noted<Log>>(source.object) ? nb::cast<Noted<Log>>(source.object)
                                                               : log_of(source, {}, threads);
    input.data = Log(log);
    said.notes = log.notes;
  }
  std::optional<Features> map;
  if (!features) {
  } else if (nb::isinstance<Features>(features->object)) {
    map = nb::cast<Features>(features->object);
  } else if (Path text; nb::try_cast(features->object, text)) {
    input.features.text = text;
  } else {
    map = features->matrix();
  }
  if (bounds) {
    if (map) throw Error("bounds are for features by name, such as 'kuhn:40'. Leave them out.");
    input.features.bounds = bounds;
    input.features.periodic = bounds->periodic;
  }
  Problem problem = Call(threads)([&](const Execution& execution) {
    return map ? Problem(input.data, *map, execution)
               : Problem(input.data, input.features, execution);
  });
  new (self) Noted<Problem>{std::move(problem), said.notes, said.state_names};
}

}  // namespace

Subject subject_of(const Noted<Problem>& problem) {
  return {.problem = problem, .state_names = problem.state_names_in_file, .notes = problem.notes};
}

Vector states_in(const Subject& subject, const ArrayLike& states) {
  const Problem& problem = subject.problem.value();
  const auto& names = problem.log() != nullptr ? problem.log()->state_names : subject.state_names;
  const bool by_coordinates =
      problem.features().dimension() > 0 && !problem.domain().bounds.low.empty();
  if (names.empty() || by_coordinates)
    return states.points("states", std::max(problem.features().dimension(), 1));
  return ArrayLike{{converter("positions")(names, states.object)}}.numbers().values;
}

void bind_problem(nb::module_& module) {
  using Self = const Noted<Problem>&;
  nb::class_<Noted<Problem>>(
      module, "Problem",
      "Data with features. It lists states: those of a model, the ids of a log in ascending order, "
      "or the start of each transition between points.")
      .def("__init__", make_problem, "data"_a, "features"_a = nb::none(), nb::kw_only(),
           "bounds"_a = nb::none(), "threads"_a = 0,
           "`data` is a Log, Model, ImplicitModel or Example, or what `read_transitions` takes. "
           "`features` is a Features, a matrix with a row per state, or a name such as 'kuhn:40'.")
      .def_prop_ro("features", [](Self problem) { return problem.features(); })
      .def(
          "with_features",
          [](Self problem, const Features& features) {
            return Noted<Problem>{problem.with_features(features), problem.notes,
                                  problem.state_names_in_file};
          },
          "features"_a, "The same data, without checking it again.")
      .def_prop_ro(
          "visits", [](Self problem) { return to_numpy(problem.visits()); }, shares)
      .def(
          "values",
          [](Self problem, const ArrayLike& weights) {
            const Vector w = weights.vector("weights");
            return to_numpy(Call()([&](const auto& run) { return problem.values(w, run); }));
          },
          "weights"_a, "Phi w at each listed state.")
      .def(
          "values_at",
          [](Self problem, const ArrayLike& weights, const ArrayLike& states) {
            const Vector w = weights.vector("weights");
            const Vector at = states_in(subject_of(problem), states);
            return to_numpy(Call()([&](const auto& run) { return problem.values_at(w, at, run); }));
          },
          "weights"_a, "states"_a, "Phi w at any points or ids.")
      .def(
          "feature_matrix",
          [](Self problem) {
            return to_scipy(Call()([&](const auto& run) { return problem.feature_matrix(run); }));
          },
          "Phi, with a row for each listed state.")
      .def(
          "state_name",
          [](Self problem, Count state) {
            const auto& names = problem.state_names_in_file;
            return names.empty() ? problem.state_name(state) : names.at(state);
          },
          "state"_a, "The id or the coordinates of a listed state.")
      .def("__repr__", [](Self problem) { return lines_of(explain(subject_of(problem))); });
}

}  // namespace bellwether::python
