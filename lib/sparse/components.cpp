#include <btf.h>

#include <numeric>

#include "sparse/graph.hpp"

namespace bellwether {

Components strong_components(const CsrView& a) {
  const Count n = a.rows;
  Buffer<SuiteSparse_long> offsets(n + 1, 0);
  Buffer<SuiteSparse_long> columns(a.entries() + 1);
  for (Index i = 0; i < n; ++i) {
    Count kept = offsets[i];
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      if (a.values[k] != 0) columns[kept++] = a.columns[k];
    }
    offsets[i + 1] = kept;
  }
  Buffer<SuiteSparse_long> order(n);
  Buffer<SuiteSparse_long> starts(n + 1);
  Buffer<SuiteSparse_long> work(4 * n);
  const Count count = btf_l_strongcomp(n, offsets.data(), columns.data(), nullptr, order.data(),
                                       starts.data(), work.data());

  Components components{Buffer<Index>(n), Buffer<Index>(starts.begin(), starts.begin() + count + 1),
                        Buffer<Index>(n), Buffer<Index>(n)};
  for (Index c = 0; c < count; ++c) {
    for (Count k = starts[c]; k < starts[c + 1]; ++k) components.label[order[k]] = c;
  }
  for (Index i = 0; i < n; ++i) {
    const Index c = components.label[i];
    components.position[i] = static_cast<Index>(starts[c] - components.starts[c]);
    components.members[starts[c]++] = i;
  }
  return components;
}

}  // namespace bellwether
