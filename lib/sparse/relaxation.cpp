#include "sparse/relaxation.hpp"

#include <cmath>

#include "base/job.hpp"
#include "base/simd.hpp"
#include "sparse/csr.hpp"
#include "sparse/slices.hpp"
#include "sparse/sweeper.hpp"

namespace bellwether {
namespace {

/// The rows are taken in this many phases, each of which sees the steps of those before it. Within
/// one, no row waits for another.
constexpr Count phases = 8;
constexpr Count work_per_entry = 2;
/// Sweeps that leave more of the step than this are slower than a Krylov method.
constexpr double slow_contraction = 0.8;
constexpr Count warm_up_sweeps = 5;

struct Steps {
  double sum = 0, squares = 0;
  Steps operator+(const Steps& other) const { return {sum + other.sum, squares + other.squares}; }
};

class GaussSeidel {
 public:
  explicit GaussSeidel(const CsrView& a)
      : a_(a), inverses_(diagonal(a)), pending_(a.rows / phases + 1) {
    each_index(a.rows, [to = inverses_.data()](Count i) { to[i] = to[i] != 0 ? 1 / to[i] : 0; });
  }

  [[nodiscard]] ConstSpan inverses() const { return inverses_; }

  /// One sweep towards A x = r, where an empty r stands for zero.
  Steps sweep(ConstSpan r, Span x) {
    const bool far =
        a_.rows * static_cast<double>(sizeof(double)) > Caches::of_this_processor().core;
    Steps total;
    for (Count phase = 0; phase < phases; ++phase) {
      const Count first = part_start(a_.rows, phase, phases);
      const Count count = part_start(a_.rows, phase + 1, phases) - first;
      const Count work = a_.entries() / phases * work_per_entry;
      total = total + parallel_reduce(count, work, [&](Count begin, Count end) {
                double* out = pending_.data() + begin;
                return far ? relax<true>(first + begin, first + end, r, x, out)
                           : relax<false>(first + begin, first + end, r, x, out);
              });
      parallel_ranges(count, work, [&](Count begin, Count end) {
        std::copy(pending_.data() + begin, pending_.data() + end, x.data() + first + begin);
      });
    }
    return total;
  }

  /// Adds a constant to the unknowns whose rows are not zero.
  void shift(double constant, Span x) const {
    each_index(a_.rows, [=, live = inverses_.data()](Count i) {
      x[i] += constant * static_cast<double>(live[i] != 0);
    });
  }

 private:
  /// Writes the new unknowns from `begin` to `end` to `out`.
  template <bool Prefetch>
  Steps relax(Count begin, Count end, ConstSpan r, ConstSpan x, double* out) const {
    return with_wide_vectors([=, a = a_, inverses = inverses_.data()] {
      Steps steps;
      const Count last = a.entries() - 1;
      for (Count i = begin; i < end; ++i) {
        double missing = r.empty() ? 0 : r[i];
        // As in the sweep kernel, A bypasses the caches and leaves them to the unknowns.
        if (Prefetch) {
          __builtin_prefetch(a.values + a.offsets[i] + stream_lookahead, 0, 0);
          __builtin_prefetch(a.columns + a.offsets[i] + stream_lookahead, 0, 0);
        }
#pragma GCC unroll 1
        for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
          if (Prefetch) __builtin_prefetch(&x[a.columns[std::min(k + gather_lookahead, last)]]);
          missing -= a.values[k] * x[a.columns[k]];
        }
        const double step = missing * inverses[i];
        out[i - begin] = x[i] + step;
        steps = steps + Steps{step, step * step};
      }
      return steps;
    });
  }

  CsrView a_;
  Buffer<double> inverses_;
  Buffer<double> pending_;
};

}  // namespace

Refinement improve_by_relaxation(const Goal& goal, const CsrView& a, Span w) {
  GaussSeidel solver(a);
  Count sweeps = 0;
  const double error = refine(goal, w, [&](Span r, double now, Span x) {
    const auto clear = [&] { each_index(a.rows, [=](Count i) { x[i] = 0; }); };
    // An error of one in every unknown gives steps whose sum is `leak`.
    clear();
    solver.shift(1, x);
    const double live = dot(x, x);
    const double leak = -solver.sweep({}, x).sum;
    const double gain = leak > 0 ? std::max(1 / leak - 1 / live, 0.0) : 0;
    clear();

    const double unit = weighted_norm(solver.inverses(), r);
    scale_by(1 / unit, r);
    const double enough = 0.5 * std::max(goal.tolerance, epsilon) / now;
    double before = infinity;
    bool fast = true;
    for (Count k = 0; fast; ++k) {
      checkpoint("solving", sweeps++);
      const Steps steps = solver.sweep(r, x);
      solver.shift(gain * steps.sum, x);
      const double size = std::sqrt(steps.squares);
      const double contraction = size / std::exchange(before, size);
      if (size * (k > 0 ? contraction : 1) <= enough) break;
      fast = k < warm_up_sweeps || contraction < slow_contraction;
    }
    scale_by(unit, x);
    return fast;
  });
  return {error, sweeps};
}

}  // namespace bellwether
