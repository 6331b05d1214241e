// A walk on a ring, in the caller's own PETSc matrix, on any number of ranks.

#include <bellwether/mpi.hpp>
#include <cmath>

namespace bw = bellwether;

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  const PetscInt states = 1000;
  const double gamma = 0.9;
  Mat a;
  Vec b, w;
  PetscInt first, end;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, states, states, 2, nullptr,
                         1, nullptr, &a));
  PetscCall(MatGetOwnershipRange(a, &first, &end));
  for (PetscInt s = first; s < end; ++s) {
    PetscCall(MatSetValue(a, s, s, -1, INSERT_VALUES));
    PetscCall(MatSetValue(a, s, (s + 1) % states, gamma, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(a, &w, &b));
  PetscCall(VecSet(b, 1));

  const bw::mpi::System system(PETSC_COMM_WORLD, a, b);
  const bw::Analysis analysis = bw::mpi::analyze(system);
  const bw::Solution solution = bw::mpi::iterate(system, {.alpha = analysis.alpha});
  bw::mpi::copy(solution.w, w);

  // A reward of 1 for ever is worth 1 / (1 - gamma).
  PetscReal least;
  PetscCall(VecMin(w, nullptr, &least));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "The least value is %g.\n", least));
  PetscCall(MatDestroy(&a));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&w));
  PetscCall(PetscFinalize());
  return std::abs(least - 1 / (1 - gamma)) < 1e-6 ? 0 : 1;
}
