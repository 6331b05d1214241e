// Features of ids: the identity, and a matrix with a row per state.

#include "base/fail.hpp"
#include "base/ranks.hpp"
#include "features/feature_map.hpp"
#include "features/spec.hpp"

namespace bellwether {
namespace {

class TabularMap final : public FeatureMap {
 public:
  explicit TabularMap(Index states)
      : FeatureMap({.name = "tabular",
                    .size = states,
                    .states = states,
                    .identity = true,
                    .one_hot = true}) {
    if (states < 1) fail("tabular features need at least one state, not {}.", states);
  }

  void evaluate(const States& states, Csr& rows) const override {
    RowWriter out(rows, states.count, size(), states.count);
    for (Index i = 0; i < states.count; ++i) {
      out.push(states.ids[i], 1);
      out.end_row();
    }
  }
};

class MatrixMap final : public FeatureMap {
 public:
  explicit MatrixMap(Matrix phi) : FeatureMap(matrix_traits(phi.view())), phi_(std::move(phi)) {}

  void evaluate(const States& states, Csr& rows) const override {
    const CsrView phi = phi_.view();
    Count entries = 0;
    for (Index i = 0; i < states.count; ++i) {
      entries += phi.offsets[states.ids[i] + 1] - phi.offsets[states.ids[i]];
    }
    RowWriter out(rows, states.count, size(), entries);
    for (Index i = 0; i < states.count; ++i) {
      const Count end = phi.offsets[states.ids[i] + 1];
      for (Count k = phi.offsets[states.ids[i]]; k < end; ++k)
        out.push(phi.columns[k], phi.values[k]);
      out.end_row();
    }
  }

 private:
  Matrix phi_;
};

Features make_tabular(const Spec& /*spec*/, const Domain& domain) {
  if (domain.states == 0) {
    fail(
        "the states are points, which have no tabular features. Choose features on a grid, such as "
        "kuhn:40 or aggregate:40.");
  }
  return Tabular(domain.states);
}

const Registry<FeatureKind> tabular_kind(
    {{"tabular", "tabular", "one feature per state"}, 0, false, make_tabular});

}  // namespace

FeatureTraits matrix_traits(const CsrView& phi) {
  const Index rows = sum_over_ranks(phi.rows);
  const Index cols = over_ranks(Fold::max, phi.cols);
  if (rows == 0 || cols == 0) {
    fail("the feature matrix is {} x {}. Give a row per state and a column per feature.", rows,
         cols);
  }
  bool one_hot = true;
  for (Index i = 0; i < phi.rows && one_hot; ++i) {
    const Count length = phi.offsets[i + 1] - phi.offsets[i];
    one_hot = length == 0 || (length == 1 && phi.values[phi.offsets[i]] == 1);
  }
  return {.name = "matrix",
          .size = cols,
          .width = static_cast<Index>(std::max<Count>(sum_over_ranks(phi.entries()) / rows, 1)),
          .states = rows,
          .one_hot = on_every_rank(one_hot),
          .dependent = cols > rows};
}

Tabular::Tabular(Index states) : Features(std::make_shared<TabularMap>(states)) {}

Features::Features(Matrix phi) : map_(std::make_shared<MatrixMap>(std::move(phi))) {}

}  // namespace bellwether
