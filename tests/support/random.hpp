#pragma once

#include <Eigen/Core>
#include <random>

#include "bellwether/matrix.hpp"

namespace bellwether::testing {

/// Seeded draws for property tests.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  double uniform(double low = 0, double high = 1) {
    return std::uniform_real_distribution<double>(low, high)(engine_);
  }
  /// From `low` to `high`, both included.
  Index integer(Index low, Index high) {
    return std::uniform_int_distribution<Index>(low, high)(engine_);
  }
  double normal() { return std::normal_distribution<double>()(engine_); }
  Eigen::MatrixXd normal(Index rows, Index cols) {
    return Eigen::MatrixXd::NullaryExpr(rows, cols, [&] { return normal(); });
  }
  std::mt19937_64& engine() { return engine_; }

 private:
  std::mt19937_64 engine_;
};

/// A sparse matrix that a test builds entry by entry. Repeated entries are summed.
class Entries {
 public:
  explicit Entries(Index size) : size_(size) {}

  void add(Index row, Index column, double value) {
    rows_.push_back(row);
    columns_.push_back(column);
    values_.push_back(value);
  }
  [[nodiscard]] Matrix matrix() const;

 private:
  Index size_;
  std::vector<Index> rows_, columns_;
  std::vector<double> values_;
};

/// gamma P - I for a walk on a square grid that steps right or down with probability `forward`.
/// With a generator, the states are numbered at random.
[[nodiscard]] Matrix grid_walk(Index side, double gamma, double forward, Random* shuffle = nullptr);

}  // namespace bellwether::testing
