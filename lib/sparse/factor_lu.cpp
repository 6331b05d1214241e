#include <klu.h>
#include <umfpack.h>

#include <array>
#include <mutex>
#include <new>

#include "sparse/factor_backends.hpp"
#include "sparse/lapack.hpp"

namespace bellwether {
namespace {

/// A diagonal pivot is kept if it is at least this part of the largest candidate.
constexpr double pivot_tolerance = 0.01;

std::array<double, UMFPACK_CONTROL> umfpack_control() {
  std::array<double, UMFPACK_CONTROL> control{};
  umfpack_dl_defaults(control.data());
  control[UMFPACK_STRATEGY] = UMFPACK_STRATEGY_SYMMETRIC;
  control[UMFPACK_SYM_PIVOT_TOLERANCE] = pivot_tolerance;
  control[UMFPACK_SCALE] = UMFPACK_SCALE_NONE;
  control[UMFPACK_IRSTEP] = 0;
  return control;
}

class Umfpack final : public Factorization {
 public:
  explicit Umfpack(void* numeric)
      : numeric_(numeric, [](void* object) { umfpack_dl_free_numeric(&object); }) {}

  void solve(ConstSpan b, Span x, Side side) const override {
    if (umfpack_dl_solve(side == Side::right ? UMFPACK_At : UMFPACK_A, nullptr, nullptr, nullptr,
                         x.data(), b.data(), numeric_.get(), umfpack_control().data(),
                         nullptr) < 0) {
      throw std::bad_alloc();
    }
  }

 private:
  std::shared_ptr<void> numeric_;
};

klu_l_common klu_settings() {
  klu_l_common common{};
  klu_l_defaults(&common);
  common.btf = 0;
  common.scale = 0;
  common.tol = pivot_tolerance;
  return common;
}

class Klu final : public Factorization {
 public:
  Klu(std::shared_ptr<klu_l_symbolic> symbolic, klu_l_numeric* numeric)
      : symbolic_(std::move(symbolic)), numeric_(numeric, [](klu_l_numeric* object) {
          klu_l_common common = klu_settings();
          klu_l_free_numeric(&object, &common);
        }) {}

  void solve(ConstSpan b, Span x, Side side) const override {
    assign(b, x);
    klu_l_common common = klu_settings();
    const std::lock_guard lock(mutex_);  // The workspace is inside the factors.
    (side == Side::right ? klu_l_tsolve : klu_l_solve)(symbolic_.get(), numeric_.get(),
                                                       std::ssize(x), 1, x.data(), &common);
  }

 private:
  std::shared_ptr<klu_l_symbolic> symbolic_;
  std::shared_ptr<klu_l_numeric> numeric_;
  mutable std::mutex mutex_;
};

class DenseLu final : public Factorization {
 public:
  DenseLu(const WidePattern& pattern, ConstSpan values)
      : n_(pattern.size), factors_(Count{n_} * n_, 0.0), pivots_(n_) {
    for (Count i = 0; i < n_; ++i) {
      for (Count k = pattern.offsets[i]; k < pattern.offsets[i + 1]; ++k) {
        factors_[i * n_ + pattern.columns[k]] = values[k];
      }
    }
    LAPACK_dgetrf(&n_, &n_, factors_.data(), &n_, pivots_.data(), &info_);
  }

  [[nodiscard]] bool singular() const { return info_ != 0; }

  void solve(ConstSpan b, Span x, Side side) const override {
    assign(b, x);
    const lapack_int one = 1;
    lapack_int info = 0;
    const OneThread alone;
    LAPACK_dgetrs(side == Side::right ? "T" : "N", &n_, &one, factors_.data(), &n_, pivots_.data(),
                  x.data(), &n_, &info);
  }

 private:
  lapack_int n_;
  lapack_int info_ = 0;
  Buffer<double> factors_;
  std::vector<lapack_int> pivots_;
};

}  // namespace

NumericStep plan_umfpack(const WidePattern& pattern, const FillOrder& fill) {
  void* object = nullptr;
  if (umfpack_dl_qsymbolic(pattern.size, pattern.size, pattern.offsets.data(),
                           pattern.columns.data(), nullptr, fill.order.data(), &object,
                           umfpack_control().data(), nullptr) != UMFPACK_OK) {
    throw std::bad_alloc();
  }
  const std::shared_ptr<void> symbolic(object, [](void* s) { umfpack_dl_free_symbolic(&s); });
  // Given an order, UMFPACK would size its first allocation by a bound that is many times too high.
  auto control = umfpack_control();
  control[UMFPACK_ALLOC_INIT] = -1.5 * (fill.entries + static_cast<double>(pattern.columns.size()));
  return [symbolic, control, &pattern](ConstSpan values) -> std::unique_ptr<const Factorization> {
    void* numeric = nullptr;
    const auto status =
        umfpack_dl_numeric(pattern.offsets.data(), pattern.columns.data(), values.data(),
                           symbolic.get(), &numeric, control.data(), nullptr);
    auto lu = std::make_unique<Umfpack>(numeric);
    if (status < 0) throw std::bad_alloc();
    if (status == UMFPACK_WARNING_singular_matrix) return nullptr;
    return lu;
  };
}

NumericStep plan_klu(const WidePattern& pattern, const FillOrder& fill) {
  auto* offsets = const_cast<SuiteSparse_long*>(pattern.offsets.data());
  auto* columns = const_cast<SuiteSparse_long*>(pattern.columns.data());
  auto* order = const_cast<SuiteSparse_long*>(fill.order.data());
  klu_l_common settings = klu_settings();
  const std::shared_ptr<klu_l_symbolic> symbolic(
      klu_l_analyze_given(pattern.size, offsets, columns, order, order, &settings),
      [](klu_l_symbolic* object) {
        klu_l_common common = klu_settings();
        klu_l_free_symbolic(&object, &common);
      });
  if (!symbolic) throw std::bad_alloc();
  return [=](ConstSpan values) -> std::unique_ptr<const Factorization> {
    klu_l_common common = klu_settings();
    klu_l_numeric* numeric =
        klu_l_factor(offsets, columns, const_cast<double*>(values.data()), symbolic.get(), &common);
    if (common.status < 0) throw std::bad_alloc();
    if (numeric == nullptr) return nullptr;
    return std::make_unique<Klu>(symbolic, numeric);
  };
}

NumericStep plan_lapack(const WidePattern& pattern) {
  return [&pattern](ConstSpan values) -> std::unique_ptr<const Factorization> {
    auto lu = std::make_unique<DenseLu>(pattern, values);
    if (lu->singular()) return nullptr;
    return lu;
  };
}

}  // namespace bellwether
