#include "bellwether/system.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "base/job.hpp"
#include "sparse/csr.hpp"

namespace bellwether {

System::System(Matrix a, Vector b) : System(Parts{.matrix = std::move(a), .rhs = std::move(b)}) {}

System::System(Parts parts) : parts_(std::move(parts)) {
  const Matrix* a = matrix();
  if ((a == nullptr) == (parts_.implicit == nullptr)) {
    fail("a system needs either a matrix or an operator.");
  }
  const bool whole = a == nullptr || a->view().halo == nullptr;
  if (whole && a != nullptr && a->rows() != a->cols()) {
    fail("A has {} rows and {} columns. It must be square.", a->rows(), a->cols());
  }
  const Index n = a != nullptr ? a->rows() : parts_.implicit->size();
  if (whole && n == 0) fail("A is empty. A system needs at least one feature.");
  if (rhs().size() != n) {
    fail("b has {} entries, but A has {} rows. Give one entry per row.", rhs().size(), n);
  }
  for (Index i = 0; i < n; ++i) {
    if (!std::isfinite(rhs()[i])) fail("entry {} of b is {}. It must be finite.", i, rhs()[i]);
  }
  if (masses().empty()) {
    parts_.masses = a != nullptr ? row_maxima(a->view()) : Buffer<double>(n, 1.0);
  }
  if (masses().size() != n) fail("there are {} masses for {} features.", masses().size(), n);
}

void System::apply(std::span<const double> x, std::span<double> y) const {
  if (parts_.matrix) {
    multiply(parts_.matrix->view(), x, y);
  } else {
    parts_.implicit->apply(x, y);
  }
}

void System::apply_transpose(std::span<const double> x, std::span<double> y) const {
  if (parts_.matrix) {
    multiply_transpose(parts_.matrix->view(), x, y);
  } else {
    parts_.implicit->apply_transpose(x, y);
  }
}

std::optional<double> bellman_error(const System& system, const Vector& weights,
                                    const Execution& execution) {
  if (weights.size() != system.size()) {
    fail("there are {} weights for {} features. Give one per feature.", weights.size(),
         system.size());
  }
  if (system.factors() == nullptr) return std::nullopt;
  const Job job(execution);
  return system.factors()->bellman_error(weights);
}

}  // namespace bellwether
