// One job of interfaces.py through the C++ library.
//
//   bench_interfaces COMMAND FOLDER RUNS [KEY=VALUE...]
//
// It prints one JSON object. The time runs from the data in memory to the result.

#include <map>
#include <numeric>

#include "bellwether/compare.hpp"
#include "bellwether/report.hpp"
#include "timing.hpp"

namespace bellwether::bench {
namespace {

double mean(const Vector& x) {
  return std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size());
}

/// The inputs in a folder, and the keys that choose what is done with them.
class Workbench {
 public:
  Workbench(std::filesystem::path folder, std::span<char*> pairs) : folder_(std::move(folder)) {
    for (const std::string pair : pairs) {
      keys_[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
    }
  }

  /// The job, which returns a number that sums up its answer.
  [[nodiscard]] std::function<double()> job(const std::string& command) const {
    if (command == "read")
      return [this] { return mean(read_transitions(file("log.csv")).rewards); };
    if (command == "raw") {
      return [this] {
        return mean(solve({read_matrix(file("A.mtx")), read_vector(file("b.npy"))}).w);
      };
    }
    if (command == "evaluate") {
      return [this, weights = read_vector(file("w.npy")),
              states = read_states(file("states.npy"), 2)] {
        const Features grid = make_features({text("features"), Bounds{{-4, -4}, {4, 4}}}, {});
        return mean(grid.values(weights, states));
      };
    }
    if (command != "model" && command != "stationary") {
      return on_log(command, read_transitions(file("log.npz")));
    }
    const Model given = read_model({file("P.npz"), {file("R.npy")}, {}, file("policy.npy")});
    return [=, this] {
      Model model = given;
      if (command == "stationary") model.distribution = stationary_distribution(model);
      const Problem problem(model, FeatureSpec{text("features")});
      return mean(problem.values(solve(system(problem)).w));
    };
  }

 private:
  [[nodiscard]] std::function<double()> on_log(const std::string& command, const Log& log) const {
    return [=, this] {
      const Problem problem(log, FeatureSpec{text("features")});
      if (command == "control") {
        const auto iterations = static_cast<Count>(number("iterations").value());
        return mean(
            control(problem, TD{}, gamma(), {.iterations = iterations}).policy.decide().values);
      }
      if (command == "study" || command == "compare") return on_path(command, problem);
      return on_system(command, problem);
    };
  }

  [[nodiscard]] double on_path(const std::string& command, const Problem& problem) const {
    StudyOptions options{.betas = evenly_spaced(0, 1, static_cast<Count>(number("betas").value())),
                         .gammas = {gamma()},
                         .verdicts = !keys_.contains("no-verdicts")};
    if (command == "study") {
      options.holdout = 0;
      return study(problem, options).points.back().bellman_error.value();
    }
    const Features rival = make_features({text("compare")}, problem.domain());
    const Comparison found = compare(problem, {{"", problem.features()}, {"", rival}}, options);
    return found.standings[found.best].error.value();
  }

  [[nodiscard]] double on_system(const std::string& command, const Problem& problem) const {
    const System made = system(problem);
    if (command == "eigenvalues") return std::abs(eigenvalues(made, {.count = 6}).at(0).value);
    if (command == "export") {
      write_matrix(file("out.mtx"), *made.matrix());
      return mean(made.rhs());
    }
    if (command == "analyze" || command == "report") {
      const Analysis analysis = analyze(made);
      if (command == "report") write_text(file("out.html"), html_report(analysis, made, {problem}));
      return analysis.alpha_limit.value_or(0);
    }
    const Solution solution =
        command == "iterate"
            ? iterate(made, {.alpha = number("alpha"),
                             .sweeps = static_cast<Count>(number("sweeps").value()),
                             .tol = 0})
            : solve(made, {.solver = text("solver") == "map" ? Solver::map : Solver::automatic,
                           .l1 = number("l1").value_or(0)});
    return mean(problem.values(solution.w));
  }

  [[nodiscard]] System system(const Problem& problem) const {
    const Method method{text("method", "td"), number("beta"), number("lambda")};
    return assemble(problem, method, gamma(), {.ridge = number("ridge").value_or(0)});
  }

  [[nodiscard]] std::filesystem::path file(const char* name) const { return folder_ / name; }
  [[nodiscard]] double gamma() const { return number("gamma").value(); }
  [[nodiscard]] std::string text(const std::string& key, const std::string& usual = "") const {
    return keys_.contains(key) ? keys_.at(key) : usual;
  }
  [[nodiscard]] std::optional<double> number(const std::string& key) const {
    return keys_.contains(key) ? std::optional(std::stod(keys_.at(key))) : std::nullopt;
  }

  std::filesystem::path folder_;
  std::map<std::string, std::string> keys_;
};

}  // namespace
}  // namespace bellwether::bench

int main(int argc, char** argv) {
  using namespace bellwether::bench;
  if (argc < 4) return 2;
  const Workbench inputs(argv[2], {argv + 4, argv + argc});
  const std::function<double()> job = inputs.job(argv[1]);
  double answer = 0;
  const std::vector<double> seconds = time_runs(std::stoi(argv[3]), [&] { answer = job(); });
  report(argv[1], "C++", seconds, fmt::format("\"answer\": {}", bellwether::bench::finite(answer)));
}
