#include "base/fail.hpp"
#include "features/feature_map.hpp"

namespace bellwether {
namespace {

class CustomMap final : public FeatureMap {
 public:
  CustomMap(Index size, int dimension, CustomFeatures::OfState of_state,
            CustomFeatures::OfBlock of_block)
      : FeatureMap({.name = "custom",
                    .size = size,
                    .width = std::min(size, assumed_width),
                    .dimension = dimension}),
        of_state_(std::move(of_state)),
        of_block_(std::move(of_block)) {
    if (size < 1 || dimension < 1 || !(of_state_ || of_block_)) {
      fail("custom features need a function, at least one feature and at least one coordinate.");
    }
  }

  void evaluate(const States& states, Csr& rows) const override {
    rows.clear();
    rows.cols = size();
    if (states.count == 0) return;
    if (of_block_) return copy_block(states, rows);
    SparseRow row;
    for (Index i = 0; i < states.count; ++i) {
      row.clear();
      of_state_({states.point(i), states.point(i + 1)}, row);
      append_checked(row, "the feature function", rows);
    }
  }

 private:
  /// It sets only the size of a block and the number of threads.
  static constexpr Index assumed_width = 32;

  void copy_block(const States& states, Csr& rows) const {
    const Matrix block = of_block_({states.point(0), states.point(states.count)});
    if (block.rows() != states.count || block.cols() != size()) {
      fail(
          "the feature function gave a {} x {} matrix for {} states and {} features. Return a row "
          "per state and a column per feature.",
          block.rows(), block.cols(), states.count, size());
    }
    const CsrView& phi = block.view();
    rows.offsets.assign(phi.offsets, phi.offsets + phi.rows + 1);
    rows.columns.assign(phi.columns, phi.columns + phi.entries());
    rows.values.assign(phi.values, phi.values + phi.entries());
  }

  CustomFeatures::OfState of_state_;
  CustomFeatures::OfBlock of_block_;
};

}  // namespace

CustomFeatures::CustomFeatures(Index size, int dimension, OfState function)
    : Features(std::make_shared<CustomMap>(size, dimension, std::move(function), nullptr)) {}

CustomFeatures::CustomFeatures(Index size, int dimension, OfBlock function)
    : Features(std::make_shared<CustomMap>(size, dimension, nullptr, std::move(function))) {}

}  // namespace bellwether
