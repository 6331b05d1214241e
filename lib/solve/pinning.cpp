#include "solve/pinning.hpp"

#include "sparse/csr.hpp"

namespace bellwether {

Buffer<double> zero_row_marks(const Matrix& a) {
  Buffer<double> marks = row_maxima(a.view());
  each_index(a.rows(), [&](Count i) { marks[i] = marks[i] == 0 ? 1 : 0; });
  return marks;
}

Buffer<double> null_space_pins(const Matrix& a, const Equilibration& scales, double multiple) {
  Buffer<double> pins = zero_row_marks(a);
  each_index(a.rows(), [&](Count i) {
    pins[i] += multiple * scales.norm / (scales.rows[i] * scales.columns[i]);
  });
  return pins;
}

}  // namespace bellwether
