#pragma once

#include <array>
#include <optional>

#include "sparse/sweep_kernel.hpp"
#include "sparse/vectors.hpp"

namespace bellwether {

/// Runs w <- w + alpha (A w + b), `sweeps` times, by plain products. An empty b stands for zero.
void plain_sweeps(const LinearMap& a, Span w, double alpha, ConstSpan b, Count sweeps);

/// The bytes of a core's own cache and of the one that the cores share.
struct Caches {
  double core = 0;
  double shared = 0;

  [[nodiscard]] static Caches of_this_processor();
};

/// The same sweeps on a tuned layout. Where A is banded, a wavefront takes several sweeps over each
/// chunk of rows while it is in the cache. One call at a time.
class Sweeper {
 public:
  struct Options {
    SweepKernel kernel = sweep_kernels().front();
    Caches caches = Caches::of_this_processor();
  };

  Sweeper(const Matrix& a, const Options& options);
  explicit Sweeper(const Matrix& a) : Sweeper(a, {}) {}

  void run(Span w, double alpha, ConstSpan b, Count sweeps);

  /// y = A x.
  void multiply(ConstSpan x, Span y);

  /// The sweeps that one pass over the matrix takes.
  [[nodiscard]] Count depth() const { return depth_; }
  /// The bytes that one sweep reads and writes.
  [[nodiscard]] double bytes_per_sweep() const;

 private:
  void load(ConstSpan from, Buffer<double>& padded) const;
  void store(const Buffer<double>& padded, Span to) const;

  SweepKernel kernel_;
  Index size_;
  Buffer<Index> order_;
  std::optional<Slices> slices_;
  int threads_ = 1;
  Count reach_ = 0;  ///< How many chunks away an entry can be.
  Count depth_ = 1;
  bool far_ = false;  ///< See SweepStep.
  std::array<Buffer<double>, 2> iterates_;
  Buffer<double> rhs_;
};

/// The product with A, on the sweep kernel's layout if A is large enough to repay laying it out.
/// One call at a time.
[[nodiscard]] LinearMap tuned_product(const Matrix& a);

}  // namespace bellwether
