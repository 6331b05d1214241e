// H2 at 21 betas: `study` against the direct solver at each, and what the verdicts add.
//
//   bench_study [EXAMPLE] [--verdicts]
//
// It prints one JSON object. Both sides start from the problem, and reach a residual of 1e-8.

#include "bellwether/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "bellwether/examples.hpp"
#include "bellwether/methods.hpp"
#include "timing.hpp"

namespace bw = bellwether;

namespace {

using bw::bench::seconds_of;

constexpr double discount = 0.99;

int time_verdicts(const bw::Problem& problem, const bw::StudyOptions& options, double solving) {
  bw::Study full;
  const double seconds = seconds_of([&] { full = bw::study(problem, options); });
  fmt::print(R"("verdicts_seconds": {:.4g}, "converging": {}}})"
             "\n",
             seconds - solving, std::ranges::count_if(full.points, &bw::StudyPoint::converges));
  return 0;
}

int time_baseline(const bw::Problem& problem, const bw::Study& path, double solving) {
  double assembling = 0, factoring = 0, difference = 0;
  bool solved = true;
  for (const bw::StudyPoint& point : path.points) {
    std::optional<bw::System> system;
    bw::Solution direct;
    assembling += seconds_of([&] { system = bw::assemble(problem, bw::H2{point.beta}, discount); });
    factoring += seconds_of([&] { direct = bw::solve(*system, {.solver = bw::Solver::direct}); });
    solved = solved && point.solved() && direct.status == bw::Status::converged;
    if (!point.solved()) continue;
    difference = std::max(difference, (point.solution->weights() - direct.weights()).norm() /
                                          direct.weights().norm());
  }
  fmt::print(R"("baseline_assemble_seconds": {:.4g}, "baseline_solve_seconds": {:.4g}, )"
             R"("speedup": {:.3g}, "largest_difference": {:.2g}, "solved": {}}})"
             "\n",
             assembling, factoring, (assembling + factoring) / solving, difference, solved);
  return solved ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  std::string_view name = "mountain-car-medium";
  bool verdicts = false;
  for (const std::string_view word : std::span(argv + 1, argv + argc)) {
    verdicts = verdicts || word == "--verdicts";
    if (word != "--verdicts") name = word;
  }
  const bw::Example example = bw::make_example(name);
  const bw::Problem problem(example.data, example.features);

  bw::StudyOptions options{
      .gammas = {discount}, .holdout = 0, .verdicts = false, .projected_errors = false};
  bw::Study path;
  const double solving = seconds_of([&] { path = bw::study(problem, options); });
  fmt::print(R"({{"example": "{}", "betas": {}, "study_seconds": {:.4g}, )", name,
             path.points.size(), solving);
  options.verdicts = true;
  return verdicts ? time_verdicts(problem, options, solving)
                  : time_baseline(problem, path, solving);
}
