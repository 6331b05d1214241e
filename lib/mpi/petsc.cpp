#include "mpi/petsc.hpp"

#include <string>
#include <utility>

#include "base/fail.hpp"
#include "bellwether/mpi.hpp"

namespace bellwether::mpi {
namespace {

thread_local std::string petsc_message;

PetscErrorCode keep_message(MPI_Comm /*communicator*/, int /*line*/, const char* /*function*/,
                            const char* /*file*/, PetscErrorCode code, PetscErrorType type,
                            const char* message, void* /*context*/) {
  if (type == PETSC_ERROR_INITIAL && message != nullptr) petsc_message = message;
  return code;
}

}  // namespace

void check(PetscErrorCode code) {
  if (code == 0) return;
  const std::string message = std::exchange(petsc_message, {});
  if (code == PETSC_ERR_MEM) throw Stranded("PETSc ran out of memory. Use more nodes.");
  fail("PETSc: {} (error {}). Check its options.", message, static_cast<int>(code));
}

QuietErrors::QuietErrors() { check(PetscPushErrorHandler(keep_message, nullptr)); }

QuietErrors::~QuietErrors() { PetscPopErrorHandler(); }

}  // namespace bellwether::mpi
