// Times the way from a log in memory to A and b, set-up included:
//
//   bench_assembly EXAMPLE FEATURES RUNS [LOG.npz]
//
// Prints a JSON object with the seconds, and sums of A and b by which bench/peers/assembly.py
// checks its own. The example's log is written for it if a file is named.

#include <cmath>

#include "bellwether/examples.hpp"
#include "bellwether/io.hpp"
#include "bellwether/methods.hpp"
#include "timing.hpp"

int main(int argc, char** argv) try {
  namespace bw = bellwether;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() < 3)
    throw bw::Error("usage: bench_assembly EXAMPLE FEATURES RUNS [LOG.npz]");
  const bw::Example example = bw::make_example(arguments[0]);
  const bw::Problem checked(example.data, {.text = arguments[1]});
  if (arguments.size() > 3) bw::write_transitions(arguments[3], std::get<bw::Log>(example.data));

  // A mesh is built once, as the peer's is. The log is checked and ordered in every run.
  std::optional<bw::System> system;
  const auto seconds = bw::bench::time_runs(std::stoi(arguments[2]), [&] {
    system.reset();
    system = bw::assemble(bw::Problem(example.data, checked.features()), bw::TD{}, 0.99);
  });

  std::vector<double> probe(system->size()), image(probe.size());
  for (std::size_t i = 0; i < probe.size(); ++i) probe[i] = std::cos(static_cast<double>(i));
  system->apply(probe, image);
  double of_a = 0;
  double of_b = 0;
  for (bw::Index i = 0; i < system->size(); ++i) {
    of_a += probe[i] * image[i];
    of_b += probe[i] * system->rhs()[i];
  }
  bw::bench::report("assemble", "bellwether", seconds,
                    fmt::format(R"("features": {}, "entries": {}, "sums": [{}, {}])",
                                system->size(), system->matrix()->entries(), of_a, of_b));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
