#pragma once

#include <span>

#include "base/memory.hpp"
#include "bellwether/matrix.hpp"

namespace bellwether {

/// The strongly connected components of a square matrix's nonzero entries.
struct Components {
  Buffer<Index> members;   ///< Component by component, each in ascending order.
  Buffer<Index> starts;    ///< Where each begins in `members`, and then the end.
  Buffer<Index> label;     ///< Each row's component.
  Buffer<Index> position;  ///< Each row's place within its component.

  [[nodiscard]] Index count() const { return static_cast<Index>(starts.size() - 1); }
  [[nodiscard]] std::span<const Index> operator[](Index c) const {
    return {members.data() + starts[c], members.data() + starts[c + 1]};
  }
};

[[nodiscard]] Components strong_components(const CsrView& a);

/// The greatest distance of an entry from the diagonal.
[[nodiscard]] Index bandwidth(const CsrView& a);

/// Whether the neighbourhood of a row branches like a tree, as in a random graph, which no order
/// makes local. On a mesh of any dimension, most steps lead to rows that were already reached.
[[nodiscard]] bool branches_freely(const CsrView& a);

/// An order of the rows that brings the entries much closer to the diagonal, as for a grid whose
/// states are shuffled. It is empty if A is small, already local, or has no such order.
[[nodiscard]] Buffer<Index> locality_order(const CsrView& a);

}  // namespace bellwether
