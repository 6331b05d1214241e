#include "base/crowding.hpp"

#include <boost/test/unit_test.hpp>
#include <thread>

#include "base/job.hpp"
#include "base/parallel.hpp"
#include "bellwether/solve.hpp"
#include "sparse/vectors.hpp"
#include "support/random.hpp"

namespace bellwether::testing {

BOOST_AUTO_TEST_CASE(a_team_that_loses_time_slices_rests_and_then_tries_again) {
  Crowding crowding;
  for (int loop = 0; loop < 3; ++loop) crowding.record(0.004 * loop, 0.004 * (loop + 1), 1e-5);
  BOOST_TEST(crowding.resting(0.1));
  BOOST_TEST(!crowding.resting(1));
}

BOOST_AUTO_TEST_CASE(a_rare_delay_does_not_stop_a_team_that_gains) {
  Crowding crowding;
  for (int second = 0; second < 20; ++second) {
    crowding.record(second, second + 0.9, 1.8);
    crowding.record(second + 0.9, second + 0.912, 1e-5);
    BOOST_TEST(!crowding.resting(second + 0.912));
  }
}

BOOST_AUTO_TEST_CASE(a_resting_team_runs_on_the_calling_thread_and_gives_the_same_bits) {
  const Execution execution{.threads = 3};
  const Job job(execution);
  const Matrix a = grid_walk(220, 0.99, 0.8);
  const System system({.matrix = a, .rhs = gaussian(a.rows(), 1)});
  const auto answers = [&] {
    return std::vector{solve(system).w, solve(system, {.solver = Solver::direct}).w,
                       iterate(system, {.alpha = 0.3, .sweeps = 50, .tol = 0}).w};
  };
  const std::vector<Vector> together = answers();

  const double tomorrow = omp_get_wtime() + 86'400;
  Crowding::of_this_thread().record(tomorrow, tomorrow + 1, 0);
  std::vector<std::thread::id> runners(5);
  parallel_tasks(5, 3, [&](Count i) { runners[i] = std::this_thread::get_id(); });
  const std::vector<Vector> alone = answers();
  Crowding::of_this_thread() = {};

  BOOST_TEST(std::ranges::count(runners, std::this_thread::get_id()) == 5);
  for (std::size_t k = 0; k < alone.size(); ++k)
    BOOST_TEST(std::ranges::equal(alone[k], together[k]));
}

}  // namespace bellwether::testing
