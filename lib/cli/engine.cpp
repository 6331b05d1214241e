#include "cli/engine.hpp"

#include "bellwether/fixed_points.hpp"
#include "cli/labels.hpp"

namespace bellwether::cli {

LogFile Engine::read_logs(const std::vector<std::filesystem::path>& paths,
                          const ReadOptions& options) {
  return read_log_files(paths, options);
}

ModelFile Engine::read_model(const ModelPaths& paths, const ReadOptions& options) {
  return read_model_file(paths, options);
}

Matrix Engine::read_matrix(const std::string& path, const ReadOptions& options) {
  return bellwether::read_matrix(path, options);
}

Vector Engine::read_vector(const std::string& path, const ReadOptions& options) {
  return bellwether::read_vector(path, options);
}

Example Engine::make_example(std::string_view spec, const ExampleOptions& options) {
  return bellwether::make_example(spec, options);
}

Problem Engine::make_problem(Data data, const FeatureSpec& spec, const Execution& execution) {
  return Problem(std::move(data), spec, execution);
}

System Engine::make_system(const Matrix& a, const Vector& b) { return {a, b}; }

System Engine::assemble(const Problem& problem, const Method& method, double gamma,
                        const AssembleOptions& options) {
  return bellwether::assemble(problem, method, gamma, options);
}

System Engine::precondition(const System& system) { return precondition_by_mass(system); }

Analysis Engine::analyze(const System& system, const AnalyzeOptions& options) {
  return bellwether::analyze(system, options);
}

Solution Engine::iterate(const System& system, const IterateOptions& options) {
  return bellwether::iterate(system, options);
}

Solution Engine::solve(const System& system, const SolveOptions& options) {
  return bellwether::solve(system, options);
}

std::optional<double> Engine::bellman_error(const System& system, const Vector& weights,
                                            const Execution& execution) {
  return bellwether::bellman_error(system, weights, execution);
}

std::optional<bool> Engine::same_bellman_error(const System& system, const Execution& execution) {
  return bellwether::same_bellman_error(system, execution);
}

void Engine::write_weights(const std::string& path, const Vector& weights) {
  bellwether::write_weights(path, weights);
}

void Engine::write_values(const std::string& path, const Subject& subject, const Vector& weights,
                          const Execution& execution) {
  bellwether::write_values(path, subject.problem.value().values(weights, execution),
                           state_labels(subject));
}

}  // namespace bellwether::cli
