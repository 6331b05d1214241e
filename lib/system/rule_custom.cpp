// A user's own Psi.

#include "base/fail.hpp"
#include "system/rule.hpp"

namespace bellwether {
namespace {

void copy_nonzeros(const CsrView& rows, Index row, SparseRow& copy) {
  copy.clear();
  for (Count k = rows.offsets[row]; k < rows.offsets[row + 1]; ++k) {
    if (rows.values[k] != 0) copy.push_back({rows.columns[k], rows.values[k]});
  }
}

Rule function_rule(const PsiFunction& function, double gamma) {
  return {[function, gamma](const RowBlock& block, Csr& psi) {
    psi.clear();
    psi.cols = block.phi.cols;
    SparseRow phi, next, row;
    for (Index i = 0; i < block.phi.rows; ++i) {
      copy_nonzeros(block.phi, i, phi);
      copy_nonzeros(block.second, i, next);
      row.clear();
      function(phi, next, gamma, row);
      append_checked(row, "the function for Psi", psi);
    }
    return psi.view();
  }};
}

Rule custom_rule(const Problem& problem, const Method& method, double gamma) {
  if (method.rule) return function_rule(method.rule, gamma);
  if (method.psi->size() != problem.features().size()) {
    fail("Psi has {} columns, but there are {} features. Give it one column per feature.",
         method.psi->size(), problem.features().size());
  }
  return {[features = problem.parts().data->fit(*method.psi), featurize = Featurizer()](
              const RowBlock& block, Csr& /*scratch*/) mutable {
    return featurize(features.map(), block.states, block.starts);
  }};
}

const Registry<MethodKind> custom_kind(
    {{"custom", "custom", "a Psi of your own"}, "The custom rule", Parameter::psi, custom_rule});

}  // namespace
}  // namespace bellwether
