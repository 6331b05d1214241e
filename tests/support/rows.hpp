#pragma once

// Random problems, and their rows by the definitions, in dense Eigen.

#include <Eigen/Core>
#include <boost/test/unit_test.hpp>
#include <functional>
#include <string>

#include "bellwether/methods.hpp"
#include "support/dense.hpp"
#include "support/random.hpp"

namespace bellwether::testing {

/// One row per distinct start state.
struct DenseRows {
  Eigen::MatrixXd phi, next, second;
  Eigen::VectorXd rewards, weights;

  [[nodiscard]] Eigen::MatrixXd theta(double gamma) const;
  /// Psi^T D x.
  [[nodiscard]] Eigen::MatrixXd weigh(const Eigen::MatrixXd& psi, const Eigen::MatrixXd& x) const;
};

[[nodiscard]] DenseRows dense_rows(const Log& log, const Features& features);

struct LogShape {
  Index transitions = 300;
  int dimension = 2;
  /// Start states are drawn from this many points, or ids.
  Index places = 60;
  bool discrete = false;
  bool second_successors = false;
};

/// A log in the unit box, in which about a tenth of the transitions terminate.
[[nodiscard]] Log random_log(Random& random, const LogShape& shape = {});

/// A chain in which each state has a few successors and may terminate.
[[nodiscard]] Model random_model(Random& random, Index states);

[[nodiscard]] Bounds unit_box(int dimension);

/// Checks that `call` throws Error, with this phrase in its message.
void check_refusal(const std::string& phrase, const std::function<void()>& call);

}  // namespace bellwether::testing
