#pragma once

// The Krylov recurrences, in either precision. Only krylov.cpp includes this.

#include <array>
#include <cmath>
#include <utility>

#include "base/job.hpp"
#include "base/simd.hpp"
#include "sparse/krylov.hpp"

namespace bellwether {

/// Calls `update(i)` for each i below n, and then sums each of the `terms`, in one threaded and
/// vectorised pass over memory.
template <class T, class Update, class... Terms>
auto update_and_sum(Count n, const Update& update, const Terms&... terms) {
  using Sums = std::array<double, sizeof...(Terms)>;
  // A stretch stays in the first cache, and its sums keep enough digits in single precision.
  constexpr Count stretch = 4096 / sizeof(T);
  const auto add = [](Sums total, const Sums& more) {
    for (std::size_t k = 0; k < total.size(); ++k) total[k] += more[k];
    return total;
  };
  const auto of_range = [&](Count begin, Count end) {
    return with_wide_vectors([=] {
      Sums total{};
      for (Count first = begin; first < end; first += stretch) {
        const Count last = std::min(first + stretch, end);
        simd_each(first, last, update);
        total = add(total, Sums{simd_sum<T>(first, last, terms)...});
      }
      return total;
    });
  };
  return parallel_reduce(n, n * Count{sizeof(T)} / 4, of_range, add);
}

/// Runs of a recurrence, each of which finds x with A x = r from x = 0.
template <class T>
class Recurrence {
 public:
  using Vec = std::span<T>;
  using ConstVec = std::span<const T>;
  using Map = std::function<void(ConstVec x, Vec y)>;
  /// How many times too large a residual with these norms is.
  using Excess = std::function<double(const ResidualNorms& norms)>;

  /// An empty preconditioner stands for none.
  Recurrence(Index size, Map product, Map preconditioner, Count max_products)
      : product_(std::move(product)),
        preconditioner_(std::move(preconditioner)),
        n_(size),
        limit_(max_products) {}

  [[nodiscard]] Count products() const { return products_; }
  [[nodiscard]] bool spent() const { return products_ >= limit_; }

  /// The norm of r is about 1. Inner products and the scaled norm weigh row i by `weight(i)`.
  template <KrylovMethod Method, class Weight>
  void run(const Weight& weight, Excess excess, Vec r, Vec x) {
    excess_ = std::move(excess);
    best_ = infinity;
    started_ = improved_ = products_;
    update([=](Count i) { x[i] = 0; });
    if constexpr (Method == KrylovMethod::cg) conjugate_gradients(weight, r, x);
    if constexpr (Method == KrylovMethod::bicgstab) bicgstab(weight, r, x);
    if constexpr (Method == KrylovMethod::gmres) gmres(weight, r, x);
  }

 private:
  /// A run is given up after a sixth of the limit, within this range of products, without a tenth
  /// of progress, or after twice as many as it has done if that is more.
  static constexpr Count min_patience = 60;
  static constexpr Count max_patience = 300;
  static constexpr int gmres_restart = 30;

  template <class Update, class... Terms>
  auto update(const Update& body, const Terms&... terms) const {
    return update_and_sum<T>(n_, body, terms...);
  }
  template <class... Terms>
  [[nodiscard]] auto sums(const Terms&... terms) const {
    return update([](Count) {}, terms...);
  }
  static auto times(ConstVec x, ConstVec y) {
    return [=](Count i) { return x[i] * y[i]; };
  }
  template <class Weight>
  static auto times(const Weight& weight, ConstVec x, ConstVec y) {
    return [=](Count i) { return weight(i) * x[i] * y[i]; };
  }

  Vec work(std::size_t k) {
    if (work_.size() <= k) work_.resize(k + 1);
    work_[k].resize(n_);
    return work_[k];
  }

  /// M^-1 x in the work vector k, or x itself.
  ConstVec precondition(ConstVec x, std::size_t k) {
    if (!preconditioner_) return x;
    preconditioner_(x, work(k));
    return work(k);
  }

  void multiply(ConstVec x, Vec y) {
    checkpoint("solving", products_++);
    product_(x, y);
  }

  /// Takes a step along `direction`, whose product with A is `image`, and says whether to stop.
  template <class Weight>
  bool step(const Weight& weight, double length, ConstVec direction, ConstVec image, Vec r, Vec x) {
    if (!std::isfinite(static_cast<T>(length))) return true;
    const auto [plain, weighted] = update(
        [=, factor = static_cast<T>(length)](Count i) {
          x[i] += factor * direction[i];
          r[i] -= factor * image[i];
        },
        times(r, r), times(weight, r, r));
    const double excess = excess_({std::sqrt(plain), std::sqrt(weighted)});
    if (excess < 0.9 * best_) std::tie(best_, improved_) = std::pair(excess, products_);
    const Count patience =
        std::max(std::clamp(limit_ / 6, min_patience, max_patience), 2 * (improved_ - started_));
    return excess <= 1 || !(excess < 1e10 * best_) || spent() || products_ - improved_ > patience;
  }

  template <class Weight>
  void conjugate_gradients(const Weight& weight, Vec r, Vec x) {
    const Vec p = work(0);
    const Vec q = work(1);
    update([=](Count i) { p[i] = 0; });
    for (double rho = infinity, start = 0;;) {
      const ConstVec z = precondition(r, 1);
      const double before = std::exchange(rho, sums(times(r, z))[0]);
      update([=, beta = static_cast<T>(rho / before)](Count i) { p[i] = z[i] + beta * p[i]; });
      multiply(p, q);
      if (step(weight, rho / sums(times(p, q))[0], p, q, r, x)) return;
      // Convergence is steady enough to foresee a run that would end far beyond the limit.
      start = std::max(start, best_);
      const auto share = static_cast<double>(products_ - started_) / static_cast<double>(limit_);
      if (share > 0.2 && std::log(start / best_) < share / 1.5 * std::log(start)) return;
    }
  }

  template <class Weight>
  void bicgstab(const Weight& weight, Vec r, Vec x) {
    const Vec shadow = work(0);
    const Vec p = work(1);
    const Vec v = work(2);
    const Vec t = work(3);
    const auto start = [=](Count i) {
      p[i] = r[i];
      shadow[i] = weight(i) * r[i];
    };
    for (double rho = update(start, times(shadow, r))[0];;) {
      const ConstVec y = precondition(p, 4);
      multiply(y, v);
      const double alpha = rho / sums(times(shadow, v))[0];
      if (step(weight, alpha, y, v, r, x)) return;

      const ConstVec z = precondition(r, 4);
      multiply(z, t);
      const auto [along, square, shadow_r, shadow_t] =
          sums(times(weight, t, r), times(weight, t, t), times(shadow, r), times(shadow, t));
      const double omega = along / square;
      if (omega == 0 || step(weight, omega, z, t, r, x)) return;
      const double before = std::exchange(rho, shadow_r - omega * shadow_t);
      update(
          [=, beta = static_cast<T>(rho / before * (alpha / omega)),
           back = static_cast<T>(omega)](Count i) { p[i] = r[i] + beta * (p[i] - back * v[i]); });
    }
  }

  /// In the form that keeps the directions and their orthonormal images, and so the residual too.
  template <class Weight>
  void gmres(const Weight& weight, Vec r, Vec x) {
    for (std::size_t k = 0;; k = (k + 1) % gmres_restart) {
      const Vec z = work(2 * k);
      const Vec q = work(2 * k + 1);
      // Continuing from the last image, as Arnoldi does, gets past a step that made no progress.
      const ConstVec from = precondition(k == 0 ? r : work(2 * k - 1), 2 * k + 1);
      update([=](Count i) { z[i] = from[i]; });
      multiply(z, q);
      for (std::size_t j = 0; j < k; ++j) {
        const Vec direction = work(2 * j);
        const Vec image = work(2 * j + 1);
        update([=, part = static_cast<T>(sums(times(weight, image, q))[0])](Count i) {
          q[i] -= part * image[i];
          z[i] -= part * direction[i];
        });
      }
      const auto inverse = static_cast<T>(1 / std::sqrt(sums(times(weight, q, q))[0]));
      const auto normalise = [=](Count i) {
        z[i] *= inverse;
        q[i] *= inverse;
      };
      if (step(weight, update(normalise, times(weight, q, r))[0], z, q, r, x)) return;
    }
  }

  Map product_, preconditioner_;
  Excess excess_;
  Index n_;
  Count limit_;
  Count products_ = 0, started_ = 0, improved_ = 0;
  double best_ = infinity;
  std::vector<Buffer<T>> work_;
};

}  // namespace bellwether
