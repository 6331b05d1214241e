// A program with an Eigen of its own. Built with -march=native or a sanitizer, it allocates and
// frees Eigen's objects differently from the library.

#include <bellwether/bellwether.hpp>
#include <cmath>
#include <iostream>

namespace bw = bellwether;

int main() {
  // A cycle in which every value is 1 / (1 - gamma), and A = gamma C - I.
  constexpr int n = 50;
  bw::SparseMatrix cycle(n, n);
  for (int i = 0; i < n; ++i) cycle.insert(i, (i + 1) % n) = 1;
  cycle.makeCompressed();
  const Eigen::VectorXd rewards = Eigen::VectorXd::Ones(n);

  const bw::Problem problem(
      bw::Model{.transitions = bw::borrow(cycle), .rewards = bw::borrow(rewards)});
  const bw::System system = bw::assemble(problem, bw::TD{}, 0.9);
  const bw::Analysis analysis = bw::analyze(system);
  const bw::Solution solution = bw::solve(system);
  const Eigen::VectorXd residual = rewards + 0.9 * cycle * solution.weights() - solution.weights();
  const auto largest = bw::eigenvalues(system, {.count = 1});

  bool refused = false;
  try {
    (void)bw::assemble(problem, bw::TD{}, 2);
  } catch (const bw::Error&) {
    refused = true;
  }
  for (const std::string& sentence : bw::explain(analysis, system)) std::cout << sentence << '\n';
  const bool right = std::abs(analysis.alpha_limit.value() - 2 / 1.9) < 1e-5 &&
                     std::abs(largest.at(0).value + 1.9) < 1e-6 && residual.norm() < 1e-6;
  return right && refused ? 0 : 1;
}
