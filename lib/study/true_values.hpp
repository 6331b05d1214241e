#pragma once

#include "bellwether/problem.hpp"

namespace bellwether {

/// A model's value function. It is empty for a log, and where a model has none, as can happen at
/// gamma 1.
[[nodiscard]] Vector true_values(const Problem& problem, double gamma);

/// Refuses true values that are not one finite number for each listed state.
void check_truth(const Problem& problem, const Vector& truth);

/// The root mean square of x - y over the listed states, weighted by their visits. An empty y
/// stands for zero.
[[nodiscard]] double weighted_distance(const Problem& problem, const Vector& x, const Vector& y);

}  // namespace bellwether
