#include "sparse/sweeper.hpp"

#include <boost/test/unit_test.hpp>

#include "base/job.hpp"
#include "sparse/csr.hpp"
#include "sparse/graph.hpp"
#include "support/random.hpp"

namespace bellwether::testing {
namespace {

/// Diagonals with holes or with one value, scattered entries within a band, empty rows, and at
/// times one dense row.
Matrix random_shape(Random& random, Index n) {
  const Index band = random.integer(0, 2) == 0 ? n : random.integer(1, std::max(1, n / 50));
  std::vector<Index> offsets(random.integer(0, 5));
  for (Index& offset : offsets) offset = random.integer(-band, band);
  const double holes = random.integer(0, 1) * random.uniform();
  const Index scattered = random.integer(0, 4);
  Entries a(n);
  const bool constant = random.integer(0, 2) == 0;
  const auto add = [&](Index i, Index j) {
    if (j >= 0 && j < n) a.add(i, j, constant ? std::sin(j - i + 1) : random.normal());
  };
  for (Index i = 0; i < n; ++i) {
    if (random.uniform() < holes / 4) continue;
    for (const Index offset : offsets) {
      if (random.uniform() >= holes) add(i, i + offset);
    }
    for (Index k = random.integer(0, scattered); k > 0; --k)
      add(i, i + random.integer(-band, band));
  }
  if (random.integer(0, 4) == 0) {
    const Index i = random.integer(0, n - 1);
    for (Index j = 0; j < n; ++j) add(i, j);
  }
  return a.matrix();
}

/// How far the tuned sweeps end from the plain ones.
double sweep_error(const Matrix& a, Sweeper& sweeper, ConstSpan b, Count sweeps) {
  Buffer<double> want = gaussian(a.rows(), 1);
  Buffer<double> got = want;
  plain_sweeps([&](ConstSpan x, Span y) { multiply(a.view(), x, y); }, want, 0.1, b, sweeps);
  sweeper.run(got, 0.1, b, sweeps);
  add_scaled(-1, want, got);
  return norm(got) / norm(want);
}

}  // namespace

BOOST_AUTO_TEST_CASE(every_kernel_agrees_with_the_plain_one) {
  int wavefronts = 0;
  for (unsigned seed = 0; seed < 90; ++seed) {
    Random random(seed);
    const Index n = seed % 3 == 0 ? random.integer(1, 70) : random.integer(70, 30'000);
    const Matrix a = random_shape(random, n);
    const Buffer<double> b = seed % 4 == 0 ? Buffer<double>() : gaussian(n, seed);
    const Execution execution{.threads = static_cast<int>(1 + seed % 5)};
    const Job job(execution);
    const double cache = std::pow(10.0, random.uniform(3, 7));
    for (const SweepKernel kernel : sweep_kernels()) {
      Sweeper sweeper(a, {kernel, {.core = cache, .shared = 16 * cache}});
      wavefronts += sweeper.depth() > 1 ? 1 : 0;
      BOOST_TEST(sweep_error(a, sweeper, b, random.integer(0, 21)) < 1e-12, "seed " << seed);
    }
  }
  BOOST_TEST(wavefronts >= 10);
}

BOOST_AUTO_TEST_CASE(a_shuffled_grid_gets_its_band_back) {
  Random random(1);
  const Matrix a = grid_walk(150, 0.99, 0.8, &random);
  BOOST_TEST(bandwidth(submatrix(a.view(), locality_order(a.view())).view()) <= 300);
  Sweeper sweeper(a);
  BOOST_TEST(sweeper.depth() > 1);
  BOOST_TEST(sweep_error(a, sweeper, gaussian(a.rows(), 2), 45) < 1e-13);
}

BOOST_AUTO_TEST_CASE(an_order_has_each_row_once_even_if_a_few_entries_go_one_way) {
  Random random(2);
  const Matrix grid = grid_walk(100, 0.99, 0.8, &random);
  const CsrView& view = grid.view();
  // Rows after the last sampled one, which lead into the grid and which nothing leads to.
  const Index size = grid.rows() + 20;
  Entries entries(size);
  for (Index i = 0; i < grid.rows(); ++i) {
    for (Count k = view.offsets[i]; k < view.offsets[i + 1]; ++k) {
      entries.add(i, view.columns[k], view.values[k]);
    }
  }
  for (Index i = grid.rows(); i < size; ++i) entries.add(i, random.integer(0, size - 1), 1);
  Buffer<Index> order = locality_order(entries.matrix().view());
  BOOST_REQUIRE(std::ssize(order) == size);
  std::ranges::sort(order);
  BOOST_TEST((std::ranges::adjacent_find(order) == order.end()));
}

BOOST_AUTO_TEST_CASE(an_overflow_does_not_spoil_the_next_run) {
  const Matrix a = grid_walk(5, 0.99, 0.8);
  Sweeper sweeper(a);
  Buffer<double> w = gaussian(a.rows(), 1);
  sweeper.run(w, 1e100, {}, 9);
  BOOST_TEST(!std::isfinite(norm(w)));
  BOOST_TEST(sweep_error(a, sweeper, {}, 4) < 1e-13);
}

}  // namespace bellwether::testing
