#include <numbers>

#include "support/meshes.hpp"
#include "support/rows.hpp"

namespace bellwether::testing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A column to a point, which is row-major.
MatrixXd random_points(Random& random, int dimension, double low = 0, double high = 1) {
  return MatrixXd::NullaryExpr(dimension, 200, [&] { return random.uniform(low, high); });
}

MatrixXd phi_at(const Features& features, const MatrixXd& points) {
  const Matrix rows = features.rows(vector_of(points.reshaped()));
  // The checked constructor copies a matrix whose rows are not sorted.
  BOOST_TEST(Matrix(rows.view()).view().values == rows.view().values);
  return dense(rows);
}

MatrixXd row_of(const std::vector<double>& values) {
  return Eigen::Map<const MatrixXd>(values.data(), 1, std::ssize(values));
}

/// The vertices of a grid on the unit box, a column each, with the last axis fastest.
MatrixXd grid_vertices(const std::vector<Index>& sizes, Index count) {
  MatrixXd vertices(sizes.size(), count);
  for (Index v = 0; v < count; ++v) {
    Index rest = v;
    for (Count a = std::ssize(sizes) - 1; a >= 0; rest /= sizes[a--]) {
      const Index digit = rest % sizes[a];
      vertices(a, v) = digit / (sizes[a] - 1.0);
    }
  }
  return vertices;
}

void check_interpolates(const Features& features, const MatrixXd& vertices,
                        const MatrixXd& points) {
  const MatrixXd phi = phi_at(features, points);
  BOOST_TEST(phi.minCoeff() >= 0);
  BOOST_TEST(relative_error(phi.rowwise().sum(), VectorXd::Ones(phi.rows())) < 1e-13);
  BOOST_TEST(relative_error(vertices * phi.transpose(), points) < 1e-11);
}

BOOST_AUTO_TEST_SUITE(maps)

BOOST_AUTO_TEST_CASE(interpolating_maps_sum_to_one_and_reproduce_linear_functions) {
  Random random(1);
  for (int dimension = 1; dimension <= 5; ++dimension) {
    std::vector<Index> sizes(dimension);
    for (Index& size : sizes) size = random.integer(2, 4);
    const KuhnGrid kuhn(unit_box(dimension), sizes);
    const MatrixXd points = random_points(random, dimension);
    check_interpolates(kuhn, grid_vertices(sizes, kuhn.size()), points);
    check_interpolates(MultilinearGrid(unit_box(dimension), sizes),
                       grid_vertices(sizes, kuhn.size()), points);
    std::vector<double> vertices;
    const Mesh mesh = random_mesh(random, dimension, 60, &vertices);
    const MatrixXd corners = Eigen::Map<MatrixXd>(vertices.data(), dimension, mesh.size());
    check_interpolates(mesh, corners, points);
    BOOST_TEST(mesh.rows(vertices).entries() == mesh.size());
    BOOST_TEST(mesh.clamped(vertices) == 0);
  }
}

BOOST_AUTO_TEST_CASE(kuhn_steps_along_the_largest_fraction_first) {
  const KuhnGrid grid({{0, 0}, {2, 2}}, {3});
  BOOST_TEST(relative_error(dense(grid.rows({0.25, 1.75})),
                            row_of({0, 0.25, 0.5, 0, 0, 0.25, 0, 0, 0})) == 0);
  BOOST_TEST(relative_error(dense(grid.rows({-5, 9})), row_of({0, 0, 1, 0, 0, 0, 0, 0, 0})) == 0);
  BOOST_TEST(grid.clamped({-5, 9, 2, 0}) == 1);
}

BOOST_AUTO_TEST_CASE(a_point_on_a_vertex_or_a_face_leaves_no_rounding_beyond_it) {
  std::vector<double> vertices, diagonal;
  for (int k = 0; k < 50; ++k) {
    vertices.insert(vertices.end(), {-1.2 + 0.1 * k, 0.7 * (49 - k)});
    diagonal.insert(diagonal.end(), {-1.2 + 0.1 * 0.97 * k, 0.7 * 0.97 * k});
  }
  const Bounds bounds{{-1.2, 0}, {3.7, 34.3}};
  BOOST_TEST(KuhnGrid(bounds, {50}).rows(vertices).entries() == 50);
  BOOST_TEST(MultilinearGrid(bounds, {50}).rows(vertices).entries() == 50);
  BOOST_TEST(KuhnGrid(bounds, {50}).rows(diagonal).entries() == 99);
  // The sine of the highest frequency has a node at every state.
  BOOST_TEST(dense(Fourier({{0}, {4}, {0}}, {2}).rows({0, 1, 2, 3})).col(4).isZero(0));
}

BOOST_AUTO_TEST_CASE(a_periodic_axis_wraps_around) {
  Random random(2);
  const MatrixXd points = random_points(random, 2);
  for (const int axis : {0, 1}) {
    MatrixXd turned = points;
    turned.row(axis).array() -= 3;
    for (const char* text :
         {"kuhn:4x2", "multilinear:2x4", "aggregate:5", "tiles:3:4", "rbf:9x3", "fourier:3"}) {
      const Features features = make_features({text, unit_box(2), {axis}}, {});
      BOOST_TEST(relative_error(phi_at(features, turned), phi_at(features, points)) < 1e-13, text);
      BOOST_TEST(features.clamped(vector_of(turned.reshaped())) == 0);
    }
  }
  const Bounds circle{{0}, {4}, {0}};
  BOOST_TEST(
      relative_error(dense(KuhnGrid(circle, {4}).rows({3.25})), row_of({0.25, 0, 0, 0.75})) == 0);
  BOOST_TEST(relative_error(dense(Aggregation(circle, {4}).rows({4})), row_of({1, 0, 0, 0})) == 0);
  const MatrixXd gaussians = dense(RadialBasis(circle, {20}).rows({0}));
  BOOST_TEST(gaussians(0, 19) == gaussians(0, 1), boost::test_tools::tolerance(1e-13));
}

BOOST_AUTO_TEST_CASE(each_tiling_has_one_active_tile_and_a_shift_of_its_own) {
  const Tiles tiles({{0}, {2}}, {2}, 2);
  BOOST_TEST(relative_error(dense(tiles.rows({0.4})), row_of({1, 0, 0, 1, 0, 0})) == 0);
  BOOST_TEST(relative_error(dense(tiles.rows({0.6})), row_of({1, 0, 0, 0, 1, 0})) == 0);
  BOOST_TEST(relative_error(dense(tiles.rows({2})), row_of({0, 1, 0, 0, 0, 1})) == 0);
}

BOOST_AUTO_TEST_CASE(smooth_maps_follow_their_formulas) {
  Random random(3);
  const MatrixXd x = random_points(random, 2);
  const MatrixXd centres = grid_vertices({9, 9}, 81);
  const auto gaussian = [&](Count i, Count j) {
    const double deviations = (x.col(i) - centres.col(j)).norm() * 8 / 0.6;
    return deviations <= 4 ? std::exp(-deviations * deviations / 2) : 0;
  };
  BOOST_TEST(relative_error(phi_at(RadialBasis(unit_box(2), {9}, 0.6), x),
                            MatrixXd::NullaryExpr(200, 81, gaussian)) < 1e-13);

  const MatrixXd orders = Eigen::Vector2d(3, 4).asDiagonal() * grid_vertices({4, 5}, 20);
  const MatrixXd waves = (std::numbers::pi * x.transpose() * orders).array().cos();
  BOOST_TEST(relative_error(phi_at(Fourier(unit_box(2), {3, 4}), x), waves) < 1e-13);

  BOOST_TEST(relative_error(dense(Polynomial({{0, 0}, {4, 8}}, 2).rows({3, 3})),
                            row_of({1, 0.5, -0.25, 0.25, -0.125, 0.0625})) == 0);
}

BOOST_AUTO_TEST_CASE(a_point_outside_a_mesh_goes_to_its_nearest_point) {
  // A square, with one flat triangle beside the two that cover it.
  const Mesh square(2, {0, 0, 0, 1, 1, 0, 1, 1}, {0, 1, 3, 0, 2, 3, 0, 3, 3});
  Random random(4);
  const MatrixXd points = random_points(random, 2, -1, 2);
  const MatrixXd clamped = points.cwiseMax(0.0).cwiseMin(1.0);
  BOOST_TEST(relative_error(phi_at(square, points), phi_at(KuhnGrid(unit_box(2), {2}), clamped)) <
             1e-13);
  BOOST_TEST(square.clamped(vector_of(points.reshaped())) ==
             (points - clamped).colwise().any().count());
}

BOOST_AUTO_TEST_CASE(a_custom_map_is_sorted_summed_and_checked) {
  const CustomFeatures by_state(3, 1, [](std::span<const double> x, SparseRow& row) {
    row = {{static_cast<Index>(x[0]), 1 / x[0]}, {0, 1}, {0, 2}};
  });
  BOOST_TEST(relative_error(dense(by_state.rows({2})), row_of({3, 0, 0.5})) == 0);
  BOOST_TEST(by_state.values({1, 10, 100}, {2, 1})[1] == 13);
  check_refusal("gave the column 3", [&] { (void)by_state.rows({3}); });
  check_refusal("must be finite", [&] { (void)by_state.rows({0}); });

  const CustomFeatures by_block(3, 1, [&](std::span<const double> x) {
    return by_state.rows({x[0], 1});
  });
  BOOST_TEST(by_block.values({1, 10, 100}, {2, 2})[0] == 53);
  check_refusal("gave a 2 x 3 matrix for 1 states", [&] { (void)by_block.rows({2}); });
}

BOOST_AUTO_TEST_CASE(faulty_features_are_refused) {
  const auto refuses = [](const std::string& phrase, const FeatureSpec& spec) {
    check_refusal(phrase, [&] { (void)make_features(spec, {.bounds = unit_box(2)}); });
  };
  refuses("states are points", {});
  refuses("neither a file nor a known map", {"khun:4"});
  refuses("size is missing", {"kuhn"});
  refuses("'four' is not a number", {"kuhn:four"});
  refuses("2.5 is not a count", {"kuhn:2.5"});
  refuses("too many parts", {"kuhn:4:4"});
  refuses("at least 2", {"kuhn:1"});
  refuses("3 sizes", {"kuhn:4x4x4"});
  refuses("more than the limit", {"kuhn:100000"});
  refuses("GB of memory", {"fourier:2000"});
  refuses("width", {"rbf:4:0"});
  refuses("two files", {"mesh:vertices.csv"});
  refuses("lower must come first", {"kuhn:4", Bounds{{0, 1}, {1, 0}}});
  refuses("have 1 axes", {"kuhn:4", unit_box(1)});
  refuses("Give the bounds too", {.text = "kuhn:4", .periodic = {0}});
  refuses("no axis 2", {"kuhn:4", unit_box(2), {2}});
  refuses("cannot be periodic", {"polynomial:4", unit_box(2), {0}});
  refuses("do not apply", {"tabular", unit_box(2)});
  check_refusal("has the vertex 4", [] { Mesh(1, {0, 1}, {0, 4}); });
  check_refusal("flat", [] { Mesh(2, {0, 0, 1, 1, 2, 2}, {0, 1, 2}); });
  check_refusal("no row for state 3", [] { (void)Tabular(3).rows({3}); });
  check_refusal("2 weights for 3 features", [] { (void)Tabular(3).values({1, 2}, {0}); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bellwether::testing
