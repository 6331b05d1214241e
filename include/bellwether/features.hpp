#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bellwether/choice.hpp"
#include "bellwether/log.hpp"
#include "bellwether/matrix.hpp"

namespace bellwether {

class FeatureMap;

/// A map from a state to its row of Phi. It is immutable and cheap to copy. The types derived from
/// it only add constructors.
class BELLWETHER_API Features {
 public:
  /// A matrix with a row per state.
  Features(Matrix phi);
  explicit Features(std::shared_ptr<const FeatureMap> map) : map_(std::move(map)) {}

  [[nodiscard]] Index size() const;
  /// The coordinates of a state, or 0 for a map with a row per state.
  [[nodiscard]] int dimension() const;
  /// The kind of map, such as "kuhn".
  [[nodiscard]] std::string name() const;
  /// The box that the map covers, if it is laid over one.
  [[nodiscard]] std::optional<Bounds> bounds() const;
  /// The rows of Phi at these states: row-major coordinates, or row numbers for a matrix or a
  /// table.
  [[nodiscard]] Matrix rows(const Vector& states, const Execution& execution = {}) const;
  /// Phi w at these states, without storing Phi.
  [[nodiscard]] Vector values(const Vector& weights, const Vector& states,
                              const Execution& execution = {}) const;
  /// How many of these states lie outside the map's bounds, and so are clamped.
  [[nodiscard]] Count clamped(const Vector& states) const;

  [[nodiscard]] const FeatureMap& map() const { return *map_; }

 private:
  std::shared_ptr<const FeatureMap> map_;
};

/// One feature per state.
struct BELLWETHER_API Tabular : Features {
  explicit Tabular(Index states);
};

// In the maps below, one size serves every axis, and the last axis is numbered fastest. A point
// outside the bounds is clamped, or wrapped on a periodic axis.

/// Linear interpolation on Kuhn's triangulation of a grid.
struct BELLWETHER_API KuhnGrid : Features {
  KuhnGrid(const Bounds& bounds, const std::vector<Index>& vertices);
};

/// Interpolation between all corners of a grid's cell.
struct BELLWETHER_API MultilinearGrid : Features {
  MultilinearGrid(const Bounds& bounds, const std::vector<Index>& vertices);
};

/// One feature per cell of a grid.
struct BELLWETHER_API Aggregation : Features {
  Aggregation(const Bounds& bounds, const std::vector<Index>& cells);
};

/// Tile coding: grids of `cells`, each shifted by a fraction of a cell. An active tile is 1.
struct BELLWETHER_API Tiles : Features {
  Tiles(const Bounds& bounds, const std::vector<Index>& cells, Index tilings = 8);
};

/// Gaussians centred on a grid, with a standard deviation of `width` spacings. Each is cut to zero
/// beyond four deviations.
struct BELLWETHER_API RadialBasis : Features {
  RadialBasis(const Bounds& bounds, const std::vector<Index>& centres, double width = 0.75);
};

/// The monomials up to a total degree, in coordinates scaled to [-1, 1].
struct BELLWETHER_API Polynomial : Features {
  Polynomial(const Bounds& bounds, Index degree);
};

/// cos(pi c . x) for whole c up to each axis's order, in coordinates scaled to [0, 1]. A periodic
/// axis contributes a factor of 1, cos(2 pi k x) or sin(2 pi k x) instead.
struct BELLWETHER_API Fourier : Features {
  Fourier(const Bounds& bounds, const std::vector<Index>& orders);
};

/// Linear interpolation on a triangulation. `vertices` holds `dimension` coordinates to a vertex,
/// and `simplices` holds `dimension + 1` vertex numbers, counted from 0, to a simplex. A point
/// outside the mesh is clamped to the mesh's nearest point.
struct BELLWETHER_API Mesh : Features {
  Mesh(int dimension, Vector vertices, const Array<Index>& simplices);
};

/// A map of your own, with `size` features of states that have `dimension` coordinates. The
/// coordinate of an id is the id. The function is called from several threads at once.
struct BELLWETHER_API CustomFeatures : Features {
  /// Appends one state's nonzero features to an empty row.
  using OfState = std::function<void(std::span<const double> state, SparseRow& row)>;
  /// Returns a row for each of a block of row-major states.
  using OfBlock = std::function<Matrix(std::span<const double> states)>;

  CustomFeatures(Index size, int dimension, OfState function);
  CustomFeatures(Index size, int dimension, OfBlock function);
};

/// Features by name. What is left out is taken from the problem's data.
struct FeatureSpec {
  /// As on the command line: "kuhn:40x40", or the path of a matrix. Empty stands for `matrix` if
  /// that is set, and otherwise for "tabular".
  std::string text{};
  std::optional<Bounds> bounds{};
  /// The axes that wrap around, counted from 0.
  std::vector<int> periodic{};
  std::optional<Matrix> matrix{};
  Decimal decimal = Decimal::unknown;  ///< That of the files that `text` names.
};

/// The states that features are made for.
struct Domain {
  Index states = 0;  ///< The number of ids, or 0 for points.
  Bounds bounds{};   ///< The range of the coordinates.
  StateIds ids{};    ///< What the labelled rows of a matrix file are matched to.
};

[[nodiscard]] BELLWETHER_API Features make_features(const FeatureSpec& spec, const Domain& domain);

/// The forms that `FeatureSpec::text` takes.
[[nodiscard]] BELLWETHER_API std::vector<Choice> feature_choices();

}  // namespace bellwether
