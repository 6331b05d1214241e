#pragma once

#include <petscsys.h>

#include <type_traits>

namespace bellwether::mpi {

static_assert(std::is_same_v<PetscScalar, double>, "PETSc must be built for real doubles.");

/// Throws PETSc's error, if there is one.
void check(PetscErrorCode code);

/// Until the end of the scope, PETSc keeps its errors for `check` and prints nothing.
class QuietErrors {
 public:
  QuietErrors();
  ~QuietErrors();
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;
};

/// Owns one of PETSc's objects. One that outlives PETSc is left alone.
template <class Object, PetscErrorCode (*Destroy)(Object*)>
class Handle {
 public:
  Handle() = default;
  ~Handle() {
    if (PetscFinalizeCalled == PETSC_FALSE) Destroy(&object_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  operator Object() const { return object_; }
  /// For the function that creates it.
  [[nodiscard]] Object* out() { return &object_; }

 private:
  Object object_ = nullptr;
};

}  // namespace bellwether::mpi
