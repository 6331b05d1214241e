#include "base/serial_blas.hpp"

#include <cblas.h>

#include <mutex>

namespace bellwether {
namespace {

struct BlasPool {
  std::mutex mutex;
  int holders = 0;
  int threads = 0;  ///< As many as it had before the first holder.
} blas_pool;

}  // namespace

SerialBlas::SerialBlas() {
  if (openblas_get_parallel() != OPENBLAS_THREAD) return;
  const std::scoped_lock lock(blas_pool.mutex);
  if (blas_pool.holders++ > 0) return;
  blas_pool.threads = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  if (openblas_get_parallel() != OPENBLAS_THREAD) return;
  const std::scoped_lock lock(blas_pool.mutex);
  if (--blas_pool.holders == 0) openblas_set_num_threads(blas_pool.threads);
}

}  // namespace bellwether
