#include "spectrum/arnoldi.hpp"
#include "base/ranks.hpp"

#include <cblas.h>

#include <algorithm>

namespace bellwether {
namespace {

/// A basis beyond this many numbers costs more to orthogonalise than a restart loses.
constexpr Count max_basis_entries = 48'000'000;
constexpr Count min_steps = 16;

}  // namespace

Arnoldi::Arnoldi(Index size, int most_steps, Budget& budget)
    : size_(size),
      whole_size_(sum_over_ranks(Count{size})),
      capacity_(static_cast<int>(std::min<Count>(
          {whole_size_, most_steps, std::max(max_basis_entries / whole_size_, min_steps)}))),
      basis_(Count{size} * (capacity_ + 1)),
      budget_(budget) {}

double Arnoldi::start(ConstSpan x) {
  steps_ = 0;
  h_ = MatrixXd::Zero(capacity_ + 1, capacity_);
  assign(x, column(0));
  invariant_ = false;
  return normalize(column(0));
}

bool Arnoldi::step(const LinearMap& f) {
  const int k = steps_ + 1;
  const Span next = column(k);
  f(column(steps_), next);
  if (!(norm(next) < 1e150)) return false;
  VectorXd parts(k);
  for (int pass = 0; pass < 2; ++pass) {
    parts.setZero();
    parallel_blas(k, Count{size_} * k, [&](int first, int count) {
      cblas_dgemv(CblasColMajor, CblasTrans, size_, count, 1, column(first).data(), stride(),
                  next.data(), 1, 0, &parts[first], 1);
    });
    if (ranks() != nullptr) ranks()->reduce({parts.data(), parts.data() + k}, Fold::sum);
    add_combination(-parts, next);
    h_.col(steps_).head(k) += parts;
  }
  h_(k, steps_) = normalize(next);
  // What is left is rounding, which a second pass cannot make orthogonal.
  invariant_ = h_(k, steps_) <= 4 * epsilon * h_.col(steps_).norm();
  steps_ = k;
  budget_.spend(2.0 * k * static_cast<double>(whole_size_));
  return true;
}

std::vector<Arnoldi::Ritz> Arnoldi::ritz_pairs() const {
  std::vector<Ritz> pairs;
  if (steps_ == 0) return pairs;
  Eigensystem small = eigensystem(h_.topLeftCorner(steps_, steps_), false);
  if (on_any_rank(small.values.size() == 0)) small = {};
  for (const auto& part : {std::span(small.values.data(), small.values.size()),
                           std::span(small.right.data(), small.right.size())}) {
    follow_first_rank({reinterpret_cast<double*>(part.data()), 2 * part.size()});
  }
  for (Eigen::Index j = 0; j < small.values.size(); ++j) {
    if (small.values[j].imag() < 0) continue;
    pairs.push_back({small.values[j], h_(steps_, steps_ - 1) * std::abs(small.right(steps_ - 1, j)),
                     small.right.col(j)});
  }
  std::stable_sort(pairs.begin(), pairs.end(), [](const Ritz& x, const Ritz& y) {
    return std::abs(x.value) > std::abs(y.value);
  });
  constexpr double work_per_cube = 20;
  budget_.spend(work_per_cube * steps_ * steps_ * steps_);
  return pairs;
}

void Arnoldi::add_combination(const VectorXd& coordinates, Span x) const {
  parallel_blas(size_, size_ * coordinates.size(), [&](int first, int count) {
    cblas_dgemv(CblasColMajor, CblasNoTrans, count, static_cast<int>(coordinates.size()), 1,
                basis_.data() + first, stride(), coordinates.data(), 1, 1, &x[first], 1);
  });
}

Buffer<double> Arnoldi::combine(const VectorXd& coordinates) const {
  Buffer<double> x = zeros(size_);
  add_combination(coordinates, x);
  return x;
}

ComplexVector Arnoldi::vector_of(const Ritz& ritz) const {
  return {combine(ritz.coordinates.real()),
          ritz.value.imag() == 0 ? Buffer<double>() : combine(ritz.coordinates.imag())};
}

}  // namespace bellwether
