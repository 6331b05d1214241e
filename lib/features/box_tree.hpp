#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "bellwether/core.hpp"

namespace bellwether {

/// A balanced tree of boxes in any dimension, which finds those near a point in logarithmic time
/// however unevenly they are spread.
class BoxTree {
 public:
  BoxTree() = default;
  /// Each box is a low and a high end for each axis in turn. There is at least one.
  BoxTree(int dimension, const std::vector<double>& boxes);

  /// Calls `accept(box)` for the boxes that hold x, until it returns true. Says whether it did.
  template <class Accept>
  bool find(const double* x, const Accept& accept) const {
    for (Count node = 0; node < std::ssize(nodes_);) {
      const double* ends = ends_.data() + node * 2 * dimension_;
      bool inside = true;
      for (Count a = 0; a < dimension_; ++a)
        inside &= (x[a] >= ends[2 * a]) & (x[a] <= ends[2 * a + 1]);
      if (inside && nodes_[node].box >= 0 && accept(nodes_[node].box)) return true;
      node += inside ? 1 : nodes_[node].size;
    }
    return false;
  }

  /// Calls `visit(box)`, nearer boxes first, for those whose squared distance from x is below
  /// `reach`. A visit may lower that.
  template <class Visit>
  void search(const double* x, const double& reach, const Visit& visit, Count node = 0) const {
    if (nodes_[node].box >= 0) return visit(nodes_[node].box);
    const Count second = node + 1 + nodes_[node + 1].size;
    std::array children{std::pair(distance(node + 1, x), node + 1),
                        std::pair(distance(second, x), second)};
    if (children[1] < children[0]) std::swap(children[0], children[1]);
    for (const auto& child : children) {
      if (child.first < reach) search(x, reach, visit, child.second);
    }
  }

 private:
  /// Nodes are in preorder.
  struct Node {
    Index size;  ///< Of its subtree.
    Index box;   ///< Negative unless it is a leaf.
  };

  void build(const std::vector<double>& boxes, Index* first, Index* last);
  [[nodiscard]] double distance(Count node, const double* x) const;

  Count dimension_ = 0;
  std::vector<Node> nodes_;
  std::vector<double> ends_;
};

}  // namespace bellwether
