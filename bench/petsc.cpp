// Times PETSc and SLEPc on a system that bench_jobs saved:
//   mpirun -n 2 bench_petsc FOLDER RUNS SWEEPS JOB...

#include <slepceps.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include "timing.hpp"

namespace bellwether::bench {
namespace {

constexpr double petsc_tolerance = 1e-8;

void ok(PetscErrorCode code) {
  if (code != 0) throw std::runtime_error("a PETSc call failed");
}

template <class T>
std::vector<T> load_range(const std::filesystem::path& path, std::int64_t begin, std::int64_t end) {
  std::vector<T> data(end - begin);
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.seekg(begin * static_cast<std::int64_t>(sizeof(T)));
  file.read(reinterpret_cast<char*>(data.data()),
            (end - begin) * static_cast<std::int64_t>(sizeof(T)));
  return data;
}

class Peer {
 public:
  Peer(const std::filesystem::path& folder, int runs) : runs_(runs) {
    const auto n =
        static_cast<PetscInt>(std::filesystem::file_size(folder / "rhs") / sizeof(double));
    ok(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, n, &b_));
    PetscInt begin = 0;
    PetscInt end = 0;
    ok(VecGetOwnershipRange(b_, &begin, &end));
    const auto wide = load_range<std::int64_t>(folder / "offsets", begin, end + 1);
    const auto narrow = load_range<std::int32_t>(folder / "columns", wide.front(), wide.back());
    const auto stored = load_range<double>(folder / "values", wide.front(), wide.back());
    // An empty row gets -1 on its diagonal, as a user of ILU would give it. Its weight stays zero.
    std::vector<PetscInt> offsets = {0};
    std::vector<PetscInt> columns;
    std::vector<double> values;
    for (PetscInt i = 0; i < end - begin; ++i) {
      const std::int64_t first = wide[i] - wide[0];
      const std::int64_t last = wide[i + 1] - wide[0];
      columns.insert(columns.end(), narrow.begin() + first, narrow.begin() + last);
      values.insert(values.end(), stored.begin() + first, stored.begin() + last);
      if (first == last) {
        columns.push_back(begin + i);
        values.push_back(-1);
      }
      offsets.push_back(static_cast<PetscInt>(columns.size()));
    }
    ok(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, end - begin, end - begin, n, n, offsets.data(),
                                 columns.data(), values.data(), &a_));
    for (Vec* vector : {&scales_, &w_, &r_}) ok(VecDuplicate(b_, vector));
    auto masses = load_range<double>(folder / "masses", begin, end);
    std::replace(masses.begin(), masses.end(), 0.0, 1.0);
    fill(scales_, masses);
    fill(b_, load_range<double>(folder / "rhs", begin, end));
    alpha_ = load_range<double>(folder / "alpha", 0, 1)[0];
  }

  void sweep(int sweeps) {
    const auto times = timed([&] {
      Mat step = nullptr;
      Vec shift = nullptr;
      ok(MatDuplicate(a_, MAT_COPY_VALUES, &step));
      ok(MatScale(step, alpha_));
      ok(MatShift(step, 1));
      ok(VecDuplicate(b_, &shift));
      ok(VecAXPBY(shift, alpha_, 0, b_));
      ok(VecSet(w_, 0));
      for (int k = 0; k < sweeps; ++k, std::swap(w_, r_)) ok(MatMultAdd(step, w_, shift, r_));
      ok(MatDestroy(&step));
      ok(VecDestroy(&shift));
    });
    print("sweep", "PETSc", times, fmt::format(R"("checksum": {})", finite(norm_of(w_))));
  }

  void solve() {
    double best = 5;
    for (const auto& pair :
         {std::pair("bcgs", "bjacobi"), std::pair("bcgs", "jacobi"), std::pair("gmres", "bjacobi"),
          std::pair("bcgs", "sor"), std::pair("gmres", "jacobi")}) {
      // The tolerance is tightened, untimed, until the answer passes the same test as ours.
      double tolerance = petsc_tolerance;
      const auto run = [&] { solve_once(pair.first, pair.second, tolerance, 2 * best + 0.01); };
      std::vector<double> times = {agreed(seconds_of(run))};
      for (; error() > petsc_tolerance && converged_ && tolerance > 1e-14;) {
        tolerance /= 2 * error() / petsc_tolerance;
        times = {agreed(seconds_of(run))};
      }
      if (error() <= petsc_tolerance && times[0] < std::min(1.5 * best + 0.01, 5.0))
        times = timed(run);
      if (error() <= petsc_tolerance) best = std::min(best, agreed(times[0]));
      const std::string name = std::string(pair.second) == "bjacobi" ? "ilu" : pair.second;
      print("solve", fmt::format("PETSc {}+{}", pair.first, name), times,
            fmt::format(R"("error": {}, "iterations": {})", error(), iterations_));
    }
  }

  /// The largest eigenvalue to 1e-2, which is the nearest that SLEPc comes to a verdict.
  void largest_eigenvalue() {
    EPS solver = nullptr;
    PetscInt found = 0;
    PetscScalar real = 0;
    PetscScalar imaginary = 0;
    const double seconds = seconds_of([&] {
      ok(EPSCreate(PETSC_COMM_WORLD, &solver));
      ok(EPSSetOperators(solver, a_, nullptr));
      ok(EPSSetProblemType(solver, EPS_NHEP));
      ok(EPSSetTolerances(solver, 1e-2, 500));
      ok(EPSSolve(solver));
      ok(EPSGetConverged(solver, &found));
    });
    if (found > 0) ok(EPSGetEigenvalue(solver, 0, &real, &imaginary));
    ok(EPSDestroy(&solver));
    print("verdict", "SLEPc", {seconds},
          fmt::format(R"("found": {}, "eigenvalue": [{}, {}])", found, real, imaginary));
  }

 private:
  static void fill(Vec vector, const std::vector<double>& values) {
    PetscScalar* entries = nullptr;
    ok(VecGetArray(vector, &entries));
    std::copy(values.begin(), values.end(), entries);
    ok(VecRestoreArray(vector, &entries));
  }

  static double norm_of(Vec vector) {
    PetscReal length = 0;
    ok(VecNorm(vector, NORM_2, &length));
    return length;
  }

  /// The greatest of the ranks' times, so that all take the same decisions.
  static double agreed(double seconds) {
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD);
    return seconds;
  }

  template <class Work>
  std::vector<double> timed(const Work& work) const {
    return time_runs(runs_, work, agreed);
  }

  static void print(std::string_view job, std::string_view tool, const std::vector<double>& times,
                    std::string_view details) {
    int rank = 0;
    MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
    if (rank == 0) report(job, tool, times, details);
  }

  /// Solves A w = b, whose w is the negative of the fixed point. It gives up after `patience`.
  void solve_once(const char* method, const char* preconditioner, double tolerance,
                  double patience) {
    KSP solver = nullptr;
    PC pc = nullptr;
    ok(KSPCreate(PETSC_COMM_WORLD, &solver));
    ok(KSPSetOperators(solver, a_, a_));
    ok(KSPSetType(solver, method));
    ok(KSPSetPCSide(solver, PC_RIGHT));
    ok(KSPGetPC(solver, &pc));
    ok(PCSetType(pc, preconditioner));
    ok(PetscOptionsSetValue(nullptr, "-sub_pc_factor_shift_type", "nonzero"));
    ok(KSPSetFromOptions(solver));
    ok(KSPSetTolerances(solver, tolerance, 0, 1e10, 100'000));
    deadline_ = MPI_Wtime() + patience;
    const auto watch = [](KSP ksp, PetscInt iteration, PetscReal /*norm*/, void* deadline) {
      const bool late =
          iteration % 16 == 15 && agreed(MPI_Wtime() - *static_cast<double*>(deadline)) > 0;
      return late ? KSPSetTolerances(ksp, PETSC_DEFAULT, 0, 1e10, iteration + 1) : 0;
    };
    ok(KSPMonitorSet(solver, watch, &deadline_, nullptr));
    KSPConvergedReason reason = KSP_DIVERGED_BREAKDOWN;
    if (KSPSolve(solver, b_, w_) == 0) ok(KSPGetConvergedReason(solver, &reason));
    converged_ = reason > 0;
    ok(KSPGetIterationNumber(solver, &iterations_));
    ok(KSPDestroy(&solver));
  }

  double error() {
    ok(MatResidual(a_, b_, w_, r_));
    const double plain = norm_of(r_) / norm_of(b_);
    ok(VecPointwiseDivide(r_, r_, scales_));
    const double scaled = norm_of(r_);
    ok(VecPointwiseDivide(r_, b_, scales_));
    return finite(std::max(plain, scaled / norm_of(r_)));
  }

  int runs_;
  Mat a_ = nullptr;
  Vec b_ = nullptr, scales_ = nullptr, w_ = nullptr, r_ = nullptr;
  double alpha_ = 0;
  double deadline_ = 0;
  bool converged_ = false;
  PetscInt iterations_ = 0;
};

}  // namespace
}  // namespace bellwether::bench

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  bellwether::bench::ok(SlepcInitializeNoArguments());
  bellwether::bench::ok(PetscPushErrorHandler(PetscReturnErrorHandler, nullptr));
  bellwether::bench::Peer peer(arguments.at(0), std::stoi(arguments.at(1)));
  for (const std::string& job : arguments) {
    if (job == "sweep") peer.sweep(std::stoi(arguments.at(2)));
    if (job == "solve") peer.solve();
    if (job == "verdict") peer.largest_eigenvalue();
  }
  return SlepcFinalize();
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 2;
}
