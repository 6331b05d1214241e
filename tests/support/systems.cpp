#include "support/systems.hpp"

#include <algorithm>
#include <cmath>

#include "spectrum/dense_algebra.hpp"

namespace bellwether::testing {

System consistent_system(const Matrix& a) {
  std::vector<double> b(a.rows());
  System(a, b).apply(gaussian(a.rows(), 77), b);
  return {a, b};
}

Eigen::MatrixXd chain(Index n, double weight, bool closed) {
  Eigen::MatrixXd a = -Eigen::MatrixXd::Identity(n, n);
  for (Index i = 0; i < (closed ? n : n - 1); ++i) a(i, (i + 1) % n) += weight;
  return a;
}

Eigen::MatrixXd with_eigenvalues(const Spectrum& spectrum) {
  Count n = 0;
  for (const auto lambda : spectrum) n += lambda.imag() == 0 ? 1 : 2;
  Eigen::MatrixXd a = Eigen::MatrixXd::Zero(n, n);
  Count i = 0;
  for (const auto lambda : spectrum) {
    a(i, i) = lambda.real();
    if (lambda.imag() != 0) {
      a(i, i + 1) = lambda.imag();
      a(i + 1, i) = -lambda.imag();
      ++i;
      a(i, i) = lambda.real();
    }
    ++i;
  }
  return a;
}

Eigen::MatrixXd rotated(Eigen::MatrixXd a, Random& random) {
  for (const Count first : {0, 1}) {
    for (Count i = first; i + 1 < a.rows(); i += 2) {
      const double angle = random.uniform(0.3, 1.2);
      Eigen::Matrix2d turn;
      turn << std::cos(angle), std::sin(angle), -std::sin(angle), std::cos(angle);
      a.middleRows<2>(i) = turn.lazyProduct(a.middleRows<2>(i)).eval();
      a.middleCols<2>(i) = a.middleCols<2>(i).lazyProduct(turn.transpose()).eval();
    }
  }
  return a;
}

Log pendulum_log(Random& random, Count transitions, Count length, double spread) {
  std::vector<double> states;
  std::vector<double> next_states;
  std::vector<double> rewards;
  std::vector<std::uint8_t> terminated;
  std::vector<std::uint8_t> truncated;
  double angle = 0;
  double speed = 0;
  for (Count k = 0, age = 0; k < transitions; ++k) {
    if (age == 0) {
      angle = random.uniform(-2.5, 2.5) * spread;
      speed = random.uniform(-2, 2) * spread;
    }
    states.insert(states.end(), {angle, speed});
    speed = std::clamp(0.99 * speed - 0.15 * std::sin(angle) + 0.1 * random.normal(), -2.0, 2.0);
    angle = std::clamp(angle + 0.15 * speed, -2.5, 2.5);
    next_states.insert(next_states.end(), {angle, speed});
    rewards.push_back(std::cos(angle));
    terminated.push_back(std::abs(angle) > 2.4 ? 1 : 0);
    truncated.push_back(++age == length ? 1 : 0);
    if (terminated.back() + truncated.back() > 0) age = 0;
  }
  return {.dimension = 2,
          .states = states,
          .next_states = next_states,
          .rewards = rewards,
          .terminated = terminated,
          .truncated = truncated};
}

Log id_log(Random& random, Index states, Count transitions) {
  std::vector<double> starts;
  std::vector<double> ends;
  std::vector<double> rewards;
  std::vector<std::uint8_t> terminated;
  for (Count k = 0; k < transitions; ++k) {
    starts.push_back(std::floor(states * std::pow(random.uniform(), 2)));
    ends.push_back(random.integer(0, states - 1));
    rewards.push_back(random.normal());
    terminated.push_back(random.uniform() < 0.1 ? 1 : 0);
  }
  return {.discrete = true,
          .states = starts,
          .next_states = ends,
          .rewards = rewards,
          .terminated = terminated};
}

Eigen::MatrixXd random_features(Random& random, Index states, Index features, Index dependent) {
  const Index free = features - dependent;
  Eigen::MatrixXd phi = Eigen::MatrixXd::Zero(states, features);
  for (Index s = 0; s < states; ++s) {
    phi(s, s % free) = 1;
    for (int k = 0; k < 2; ++k) phi(s, random.integer(0, free - 1)) += random.uniform(0, 0.6);
  }
  for (Index j = free; j < features; ++j) {
    phi.col(j) = phi.col(random.integer(0, free - 1)) + phi.col(random.integer(0, free - 1));
  }
  return phi;
}

DenseReference reference_from(const Spectrum& spectrum, const std::vector<double>& conditions) {
  double largest = 0;
  for (const auto lambda : spectrum) largest = std::max(largest, std::abs(lambda));
  DenseReference reference{{}, infinity};
  double least = infinity;
  for (std::size_t k = 0; k < spectrum.size(); ++k) {
    if (std::abs(spectrum[k]) <= 1e-12 * largest) continue;
    reference.nonzero.push_back(spectrum[k]);
    const double limit = -2 * spectrum[k].real() / std::norm(spectrum[k]);
    if (limit >= least) continue;
    least = limit;
    reference.alpha_limit = limit > 0 ? std::optional(limit) : std::nullopt;
    reference.condition = conditions.empty() ? 1 : conditions[k];
  }
  return reference;
}

DenseReference dense_reference(const Eigen::MatrixXd& a) {
  const Eigensystem all = eigensystem(a, true);
  std::vector<double> conditions;
  for (Count j = 0; j < a.rows(); ++j) {
    conditions.push_back(1 / std::abs(all.left.col(j).dot(all.right.col(j))));
  }
  return reference_from({all.values.begin(), all.values.end()}, conditions);
}

}  // namespace bellwether::testing
