// The discounted cost of holding jobs in three queues in tandem, from every state.
//
//   queue [LEVELS]
//
// Each queue holds fewer than LEVELS jobs, so that 216 gives 10^7 states.

#include <bellwether/bellwether.hpp>
#include <cmath>
#include <iostream>
#include <string>

namespace bw = bellwether;

namespace {

constexpr double discount = 0.99;
constexpr double arrival = 0.22;
constexpr double service = 0.26;

/// In each step one job arrives or is served, unless its queue is empty or the next one is full.
bw::ImplicitModel tandem_queues(bw::Index n) {
  const auto row = [n](bw::Index state, bw::SparseRow& next) {
    const bw::Index a = state / (n * n), b = state / n % n, c = state % n;
    next.push_back({a + 1 < n ? state + n * n : state, arrival});
    next.push_back({a > 0 && b + 1 < n ? state - n * n + n : state, service});
    next.push_back({b > 0 && c + 1 < n ? state - n + 1 : state, service});
    next.push_back({c > 0 ? state - 1 : state, service});
    return static_cast<double>(a + b + c);
  };
  return {.states = n * n * n, .row = row};
}

}  // namespace

int main(int argc, char** argv) try {
  const bw::Index levels = argc > 1 ? std::stoi(argv[1]) : 30;
  if (levels < 2 || levels > 1000) throw bw::Error("give from 2 to 1000 levels.");

  const bw::Problem problem(tandem_queues(levels));
  const bw::System system = bw::assemble(problem, bw::TD{}, discount);
  const bw::Solution solution = bw::solve(system);
  for (const std::string& line : bw::explain(solution, system)) std::cout << line << '\n';
  const bw::Vector cost = problem.values(solution.w);
  std::cout << "From empty queues, the cost is " << cost[0] << ".\n";

  // Empty queues cost nothing until a job arrives.
  const bw::Index one_job = levels * levels;
  const double expected = discount * (arrival * cost[one_job] + (1 - arrival) * cost[0]);
  const bool balanced = cost[0] > 0 && std::abs(cost[0] - expected) < 1e-5 * cost[0];
  return solution.status == bw::Status::converged && balanced ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
