#include "teams.hpp"

#include <unistd.h>

#include "support/random.hpp"

namespace bellwether::testing {
namespace {

std::filesystem::path root_folder;

int world_rank() {
  int rank = 0;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  return rank;
}

struct Petsc {
  Petsc() {
    PetscInitializeNoArguments();
    const Count process = mpi::Cluster(PETSC_COMM_WORLD).sum(world_rank() == 0 ? getpid() : 0);
    root_folder =
        std::filesystem::temp_directory_path() / ("bellwether-mpi-" + std::to_string(process));
  }
  ~Petsc() {
    MPI_Barrier(PETSC_COMM_WORLD);
    if (world_rank() == 0) std::filesystem::remove_all(root_folder);
    PetscFinalize();
  }
};

}  // namespace

BOOST_TEST_GLOBAL_FIXTURE(Petsc);

void on_teams(const std::function<void(const mpi::Cluster&)>& test) {
  const int rank = world_rank();
  for (const int colour : {0, rank < 3 ? 1 : 2, rank == 4 ? 3 : MPI_UNDEFINED}) {
    MPI_Comm team = MPI_COMM_NULL;
    MPI_Comm_split(PETSC_COMM_WORLD, colour, 0, &team);
    if (team == MPI_COMM_NULL) continue;
    const mpi::Cluster cluster(team);
    MPI_Comm_free(&team);
    BOOST_TEST_CONTEXT("on " << cluster.size() << " ranks") { test(cluster); }
  }
}

std::filesystem::path shared_folder(const mpi::Cluster& cluster) {
  std::filesystem::path folder = root_folder /
                                 boost::unit_test::framework::current_test_case().p_name.get() /
                                 std::to_string(cluster.size());
  std::filesystem::create_directories(folder);
  return folder;
}

std::filesystem::path shared_file(const mpi::Cluster& cluster, const std::string& name,
                                  const std::function<void(const std::filesystem::path&)>& write) {
  std::filesystem::path path = shared_folder(cluster) / name;
  cluster.together([] {});
  cluster.together([&] {
    if (cluster.rank() == 0) write(path);
  });
  return path;
}

std::filesystem::path shared_file(const mpi::Cluster& cluster, const std::string& name,
                                  const std::string& text) {
  return shared_file(cluster, name, [&](const auto& path) { write_text(path, text); });
}

std::pair<Count, Count> uneven_share(const mpi::Cluster& cluster, Count count) {
  const auto start = [&](Count rank) {
    const Count ranks = cluster.size();
    return ranks == 1 ? count * rank : count * rank * (rank - 1) / (ranks * (ranks - 1));
  };
  return {start(cluster.rank()), start(cluster.rank() + 1)};
}

Vector share_of(const mpi::Cluster& cluster, const Vector& whole, Count width) {
  const auto [begin, end] = uneven_share(cluster, whole.size() / width);
  return std::vector(whole.begin() + begin * width, whole.begin() + end * width);
}

Matrix share_of(const mpi::Cluster& cluster, const Matrix& whole, Count rows_per_state) {
  const auto [begin, end] = uneven_share(cluster, whole.rows() / rows_per_state);
  if (begin == end) return {};
  return sparse(dense(whole).middleRows(begin * rows_per_state, (end - begin) * rows_per_state));
}

mpi::System share_of(const mpi::Cluster& cluster, const System& whole) {
  return {cluster, share_of(cluster, *whole.matrix()),
          cluster.rank() == 0 ? whole.rhs() : Vector()};
}

void check_close(const mpi::Cluster& cluster, const Vector& part, const Vector& whole,
                 double tolerance) {
  const Vector got = cluster.gather(part);
  BOOST_TEST(got.size() == whole.size());
  if (got.size() == whole.size() && !got.empty())
    BOOST_TEST(relative_error(dense(got), dense(whole)) <= tolerance);
}

void check_same(const mpi::System& got, const System& want) {
  const mpi::Cluster& cluster = got.cluster();
  check_close(cluster, got.part().rhs(), want.rhs());
  check_close(cluster, got.part().masses(), want.masses());
  const auto claims = [](const Facts& facts) {
    return std::tuple(facts.semidefinite, facts.symmetrizable, facts.markov,
                      facts.dependent_features, facts.biased, facts.proposition1_rate.has_value());
  };
  BOOST_TEST((claims(got.part().facts()) == claims(want.facts())));

  const Vector w0 = vector_of(Random(1).normal(want.size(), 1));
  const double alpha = 0.2 / std::max(dense(want).lpNorm<Eigen::Infinity>(), 1e-3);
  const Solution serial = iterate(want, {.alpha = alpha, .sweeps = 12, .tol = 0, .w0 = w0});
  const Solution shared =
      mpi::iterate(got, {.alpha = alpha, .sweeps = 12, .tol = 0, .w0 = share_of(cluster, w0)});
  check_close(cluster, shared.w, serial.w);
  BOOST_TEST(shared.residual == serial.residual, boost::test_tools::tolerance(1e-10));
  BOOST_TEST(
      mpi::bellman_error(got, shared.w).value_or(-1) == bellman_error(want, serial.w).value_or(-1),
      boost::test_tools::tolerance(1e-10));
}

void check_same(const mpi::Cluster& cluster, const mpi::Problem& got, const Problem& want,
                const std::vector<Method>& methods) {
  const auto counts = [](const Problem& problem) {
    const ProblemCounts c = problem.counts();
    return std::vector<Count>{c.transitions,   c.states,  c.start_states,
                              c.rescaled_rows, c.clamped, c.short_rows};
  };
  BOOST_TEST(counts(got.summary()) == counts(want), boost::test_tools::per_element());
  const Index last = want.features().size() - 1;
  BOOST_TEST(got.summary().describe(last) == want.describe(last));
  for (const Method& method : methods) {
    BOOST_TEST_CONTEXT(method.name << " on " << want.features().name()) {
      check_same(mpi::assemble(got, method, 0.9), assemble(want, method, 0.9));
    }
  }
  const Vector w = vector_of(Random(2).normal(want.features().size(), 1));
  const mpi::Values listed = got.values(share_of(cluster, w));
  check_close(cluster, listed.values, want.values(w));
  if (want.log() == nullptr) return;
  check_close(cluster, listed.visits, want.visits(), 0);
  if (want.log()->state_names.empty())
    check_close(cluster, listed.coordinates, want.coordinates(), 0);
}

}  // namespace bellwether::testing
