#pragma once

#include <optional>

#include "bellwether/examples.hpp"
#include "bellwether/methods.hpp"
#include "bellwether/report.hpp"

namespace bellwether::cli {

/// What the commands compute with: here, the library in one process. The distributed tool overrides
/// it, and then data, systems and vectors are this rank's parts.
class Engine {
 public:
  virtual ~Engine() = default;

  /// Whether this is the process that prints.
  [[nodiscard]] virtual bool speaks() const { return true; }
  /// Runs a command so that it ends in the same way in every process.
  virtual void run(const std::function<void()>& command) { command(); }
  /// Throws Error if the engine lacks this command or flag, or this method.
  virtual void require(std::string_view /*what*/) const {}
  virtual void require(const Method& /*method*/) const {}
  /// The size of a whole vector, given that of this process's part.
  [[nodiscard]] virtual Count total(Count own) const { return own; }
  /// All of the weights, if a report may list them.
  [[nodiscard]] virtual Vector to_list(const Vector& weights) const { return weights; }
  /// Sentences about the run itself.
  [[nodiscard]] virtual Sentences notes() const { return {}; }

  [[nodiscard]] virtual LogFile read_logs(const std::vector<std::filesystem::path>& paths,
                                          const ReadOptions& options);
  [[nodiscard]] virtual ModelFile read_model(const ModelPaths& paths, const ReadOptions& options);
  [[nodiscard]] virtual Matrix read_matrix(const std::string& path, const ReadOptions& options);
  [[nodiscard]] virtual Vector read_vector(const std::string& path, const ReadOptions& options);
  [[nodiscard]] virtual Example make_example(std::string_view spec, const ExampleOptions& options);

  // A command has one problem and one system, and passes the latest that it was given.
  [[nodiscard]] virtual Problem make_problem(Data data, const FeatureSpec& spec,
                                             const Execution& execution);
  [[nodiscard]] virtual System make_system(const Matrix& a, const Vector& b);
  [[nodiscard]] virtual System assemble(const Problem& problem, const Method& method, double gamma,
                                        const AssembleOptions& options);
  [[nodiscard]] virtual System precondition(const System& system);

  [[nodiscard]] virtual Analysis analyze(const System& system, const AnalyzeOptions& options);
  [[nodiscard]] virtual Solution iterate(const System& system, const IterateOptions& options);
  [[nodiscard]] virtual Solution solve(const System& system, const SolveOptions& options);
  [[nodiscard]] virtual std::optional<double> bellman_error(const System& system,
                                                            const Vector& weights,
                                                            const Execution& execution);
  [[nodiscard]] virtual std::optional<bool> same_bellman_error(const System& system,
                                                               const Execution& execution);

  virtual void write_weights(const std::string& path, const Vector& weights);
  virtual void write_values(const std::string& path, const Subject& subject, const Vector& weights,
                            const Execution& execution);
};

}  // namespace bellwether::cli
