#include "python/bindings.hpp"

namespace bellwether::python {
namespace {

/// One size for every axis, or a size for each.
using Sizes = std::variant<Index, std::vector<Index>>;

std::vector<Index> sizes_of(const Sizes& sizes) {
  if (const auto* one = std::get_if<Index>(&sizes)) return {*one};
  return std::get<std::vector<Index>>(sizes);
}

template <class Map>
void bind_grid(nb::module_& module, const char* name, const char* sizes, const char* doc) {
  nb::class_<Map, Features>(module, name, doc)
      .def(
          "__init__",
          [](Map* map, const Bounds& bounds, const Sizes& n) {
            new (map) Map(bounds, sizes_of(n));
          },
          "bounds"_a, nb::arg(sizes));
}

void make_mesh(Mesh* mesh, const ArrayLike& vertices, const ArrayLike& simplices) {
  const Numbers points = vertices.numbers();
  const Count dimension = points.shape.size() == 2 ? points.shape[1] : 1;
  std::vector<Index> corners;
  for (const double corner : simplices.points("simplices", dimension + 1)) {
    if (!(corner >= 0 && corner <= std::numeric_limits<Index>::max()) ||
        corner != std::floor(corner)) {
      throw Error("a simplex has the vertex " + std::to_string(corner) + ". Count them from 0.");
    }
    corners.push_back(static_cast<Index>(corner));
  }
  new (mesh)
      Mesh(static_cast<int>(dimension), vertices.points("vertices", dimension), std::move(corners));
}

void make_custom(CustomFeatures* features, Index size, int dimension,
                 const std::function<MatrixLike(NumpyView<double>)>& function) {
  const CustomFeatures::OfBlock of_block = [function, dimension](std::span<const double> states) {
    const nb::gil_scoped_acquire acquired;
    // The function may keep its argument, so it gets a copy.
    const Vector copy = std::vector<double>(states.begin(), states.end());
    return function(to_numpy(copy, dimension)).matrix();
  };
  new (features) CustomFeatures(size, dimension, of_block);
}

Vector states_for(const Features& features, const ArrayLike& states) {
  return states.points("states", std::max(features.dimension(), 1));
}

}  // namespace

void bind_features(nb::module_& module) {
  nb::class_<Bounds>(module, "Bounds", "A box in state space. `periodic` lists the axes that wrap.")
      .def(nb::init<std::vector<double>, std::vector<double>, std::vector<int>>(), "low"_a,
           "high"_a, "periodic"_a = std::vector<int>())
      .def_ro("low", &Bounds::low)
      .def_ro("high", &Bounds::high)
      .def_ro("periodic", &Bounds::periodic)
      .def("__repr__", [](const Bounds& bounds) {
        return nb::str("Bounds({}, {}, periodic={})")
            .format(bounds.low, bounds.high, bounds.periodic);
      });

  nb::class_<Features>(module, "Features", "A map from a state to its row of Phi.")
      .def(
          "__init__",
          [](Features* self, const MatrixLike& phi) { new (self) Features(phi.matrix()); }, "phi"_a,
          "Features from a matrix with a row per state.")
      .def_prop_ro("size", &Features::size)
      .def_prop_ro("name", &Features::name)
      .def(
          "rows",
          [](const Features& features, const ArrayLike& states, int threads) {
            const Vector at = states_for(features, states);
            return to_scipy(Call(threads)([&](const auto& run) { return features.rows(at, run); }));
          },
          "states"_a, nb::kw_only(), "threads"_a = 0, "The rows of Phi at these states.")
      .def(
          "values",
          [](const Features& features, const ArrayLike& weights, const ArrayLike& states,
             int threads) {
            const Vector w = weights.vector("weights");
            const Vector at = states_for(features, states);
            return to_numpy(
                Call(threads)([&](const auto& run) { return features.values(w, at, run); }));
          },
          "weights"_a, "states"_a, nb::kw_only(), "threads"_a = 0, "Phi w at these states.")
      .def("__repr__", [](const Features& features) {
        return nb::str("<Features: {}, size {}>").format(features.name(), features.size());
      });

  nb::class_<Tabular, Features>(module, "Tabular", "One feature per state.")
      .def(nb::init<Index>(), "states"_a);
  bind_grid<KuhnGrid>(module, "KuhnGrid", "vertices", "Interpolation on a triangulated grid.");
  bind_grid<MultilinearGrid>(module, "MultilinearGrid", "vertices",
                             "Interpolation between all corners of a grid's cell.");
  bind_grid<Aggregation>(module, "Aggregation", "cells", "One feature per cell of a grid.");
  bind_grid<Fourier>(module, "Fourier", "orders", "Cosines up to each axis's order.");
  nb::class_<Tiles, Features>(module, "Tiles", "Tile coding, with shifted grids of `cells`.")
      .def(
          "__init__",
          [](Tiles* self, const Bounds& bounds, const Sizes& cells, Index tilings) {
            new (self) Tiles(bounds, sizes_of(cells), tilings);
          },
          "bounds"_a, "cells"_a, "tilings"_a = 8);
  nb::class_<RadialBasis, Features>(module, "RadialBasis", "Truncated Gaussians on a grid.")
      .def(
          "__init__",
          [](RadialBasis* self, const Bounds& bounds, const Sizes& centres, double width) {
            new (self) RadialBasis(bounds, sizes_of(centres), width);
          },
          "bounds"_a, "centres"_a, "width"_a = 0.75);
  nb::class_<Polynomial, Features>(module, "Polynomial", "The monomials up to a total degree.")
      .def(nb::init<const Bounds&, Index>(), "bounds"_a, "degree"_a);
  nb::class_<Mesh, Features>(module, "Mesh", "Interpolation on your own triangulation.")
      .def("__init__", make_mesh, "vertices"_a, "simplices"_a);
  nb::class_<CustomFeatures, Features>(
      module, "CustomFeatures",
      "Your own map. `function` takes a block of states, and returns a matrix with a row for each.")
      .def("__init__", make_custom, "size"_a, "dimension"_a, "function"_a);
}

}  // namespace bellwether::python
