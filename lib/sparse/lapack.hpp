#pragma once

// LAPACK's own header would otherwise include C's <complex.h>, which defines the macro I.

#include <complex>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>

#include <lapack.h>

#include "base/memory.hpp"
#include "base/parallel.hpp"

namespace bellwether {

/// Calls a routine on a matrix of this order to ask for its workspace, and then with it. Returns
/// its `info`.
template <class Routine>
lapack_int with_workspace(lapack_int order, const Routine& routine) {
  const OneThread alone(order < threaded_dense_size);
  double wanted = 0;
  lapack_int size = -1;
  lapack_int info = 0;
  routine(&wanted, &size, &info);
  size = static_cast<lapack_int>(wanted) + 1;
  Buffer<double> work(size);
  routine(work.data(), &size, &info);
  return info;
}

}  // namespace bellwether
