#pragma once

// The library on several ranks, as the target bellwether::mpi; docs/clusters.md shows its use.
//
// Every rank of the communicator makes each call, in the same order and with the same options. Data
// and vectors are passed and returned in *parts*: each rank has consecutive rows, those of rank 0
// come first, and a rank may have none. If a call throws on one rank, it throws the same on all.
// The caller initialises PETSc before, and finalises it after. A rank runs one thread, unless
// `Execution::threads` or OMP_NUM_THREADS asks for more.

#include <petscmat.h>

#include "bellwether/analyze.hpp"
#include "bellwether/examples.hpp"
#include "bellwether/io.hpp"
#include "bellwether/methods.hpp"
#include "bellwether/solve.hpp"

namespace bellwether::mpi {

/// PETSc ran out of memory within a step that the ranks take together. It is thrown on that rank
/// alone, and the others may wait for ever: call MPI_Abort.
class BELLWETHER_API Stranded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Team;

/// The ranks of a communicator. It is cheap to copy, and takes calls from one thread at a time.
class BELLWETHER_API Cluster {
 public:
  /// Sends its messages on a duplicate. Throws Error unless PETSc has been initialised.
  Cluster(MPI_Comm communicator);

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;

  /// Runs your own `work`, which may call the library on this Cluster. If it throws on any rank,
  /// all throw an Error with the message of the lowest such rank.
  void together(const std::function<void()>& work) const;
  [[nodiscard]] Count sum(Count own) const;
  /// All of a vector, on every rank.
  [[nodiscard]] Vector gather(const Vector& part) const;

  /// The library's own view of the ranks.
  [[nodiscard]] Team& team() const { return *team_; }

 private:
  std::shared_ptr<Team> team_;
};

// Each rank reads or makes its own part. The first alone reads a file that cannot be divided.

[[nodiscard]] BELLWETHER_API LogFile read_log_files(const Cluster& cluster,
                                                    const std::vector<std::filesystem::path>& paths,
                                                    const ReadOptions& options = {});
[[nodiscard]] BELLWETHER_API ModelFile read_model_file(const Cluster& cluster,
                                                       const ModelPaths& paths,
                                                       const ReadOptions& options = {});
[[nodiscard]] BELLWETHER_API Matrix read_matrix(const Cluster& cluster,
                                                const std::filesystem::path& path,
                                                const ReadOptions& options = {});
[[nodiscard]] BELLWETHER_API Vector read_vector(const Cluster& cluster,
                                                const std::filesystem::path& path,
                                                const ReadOptions& options = {});
[[nodiscard]] BELLWETHER_API Example make_example(const Cluster& cluster, std::string_view spec,
                                                  const ExampleOptions& options = {});

// The parts go into one file, as the serial functions write it. A label of text alone may be
// divided otherwise than the values.

BELLWETHER_API void write_weights(const Cluster& cluster, const std::filesystem::path& path,
                                  const Vector& weights);
BELLWETHER_API void write_values(const Cluster& cluster, const std::filesystem::path& path,
                                 const Vector& values, std::vector<Column> labels = {});

/// A part of the states that a problem lists, with Phi w at each.
struct Values {
  Vector values{};
  Vector coordinates{};              ///< For a log, as in `bellwether::Problem`.
  Vector visits{};                   ///< For a log over ids.
  std::vector<std::string> names{};  ///< If the ids are text.
};

/// Data with features. Whichever way the data comes divided, it is dealt out again, evenly and with
/// all transitions from one start state on one rank.
class BELLWETHER_API Problem {
 public:
  /// A rank passes some of a Log's transitions, with any `state_names` of its own, or a Model's
  /// rows for some states, with all columns. An ImplicitModel is the same on each rank, apart from
  /// its arrays. The spec's `matrix` is a part too.
  Problem(const Cluster& cluster, Data part, const FeatureSpec& features = {},
          const Execution& execution = {});
  /// With features that are the same on each rank.
  Problem(const Cluster& cluster, Data part, const Features& features,
          const Execution& execution = {});

  [[nodiscard]] Values values(const Vector& weights, const Execution& execution = {}) const;

  /// For a report's Subject. Its counts, its domain and its features' names are those of the whole
  /// problem, and it holds no rows. All ranks must ask it for a name together.
  [[nodiscard]] const bellwether::Problem& summary() const { return summary_; }

 private:
  bellwether::Problem summary_;
};

/// The update w <- w + alpha (A w + b), with some of its rows on each rank.
class BELLWETHER_API System {
 public:
  /// Copies an assembled A, and b, and keeps A's division of the rows.
  System(const Cluster& cluster, Mat a, Vec b);
  /// From this rank's rows of A, with all columns, and a part of b.
  System(const Cluster& cluster, const Matrix& rows, const Vector& b);

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] Count size() const;
  /// This rank's rows, for their number, `rhs`, `masses` and `facts`, and for a report. A result's
  /// vectors have an entry for each.
  [[nodiscard]] const bellwether::System& part() const { return part_; }

  /// For the library, whose `part` is already tied to the others.
  System(Cluster cluster, bellwether::System part)
      : cluster_(std::move(cluster)), part_(std::move(part)) {}

 private:
  Cluster cluster_;
  bellwether::System part_;
};

/// Throws Error for a method that is not distributed: H1, and TD(lambda) with traces.
BELLWETHER_API void check_distributed(const Method& method);

[[nodiscard]] BELLWETHER_API System assemble(const Problem& problem, const Method& method,
                                             double gamma, const AssembleOptions& options = {});
[[nodiscard]] BELLWETHER_API System precondition_by_mass(const System& system);
[[nodiscard]] BELLWETHER_API std::optional<double> bellman_error(const System& system,
                                                                 const Vector& weights,
                                                                 const Execution& execution = {});

/// From structure and the polynomial probe. Where those do not settle it, it is `undecided`.
[[nodiscard]] BELLWETHER_API Analysis analyze(const System& system,
                                              const AnalyzeOptions& options = {});

[[nodiscard]] BELLWETHER_API Solution iterate(const System& system,
                                              const IterateOptions& options = {});

/// By a KSP, which takes PETSc's options, and by others if that one breaks down.
[[nodiscard]] BELLWETHER_API Solution solve(const System& system, const SolveOptions& options = {});

/// This rank's part of a Vec, as for `w0`.
[[nodiscard]] BELLWETHER_API Vector part_of(Vec vector);
/// Fills a Vec from parts, such as a solution's weights.
BELLWETHER_API void copy(const Vector& part, Vec vector);

}  // namespace bellwether::mpi
