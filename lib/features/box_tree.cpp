#include "features/box_tree.hpp"

#include <limits>
#include <numeric>

#include "base/fail.hpp"

namespace bellwether {

BoxTree::BoxTree(int dimension, const std::vector<double>& boxes) : dimension_(dimension) {
  std::vector<Index> order(boxes.size() / (2 * dimension_));
  std::iota(order.begin(), order.end(), 0);
  nodes_.reserve(to_index(2 * std::ssize(order), "boxes"));
  ends_.reserve(2 * boxes.size());
  build(boxes, order.data(), order.data() + order.size());
}

void BoxTree::build(const std::vector<double>& boxes, Index* first, Index* last) {
  const auto ends_of = [&](Index box, Count axis) {
    return boxes.data() + 2 * (box * dimension_ + axis);
  };
  Count widest = 0;
  double greatest_spread = 0;
  for (Count a = 0; a < dimension_; ++a) {
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    double last_low = high;
    for (const Index* box = first; box < last; ++box) {
      low = std::min(low, ends_of(*box, a)[0]);
      last_low = std::max(last_low, ends_of(*box, a)[0]);
      high = std::max(high, ends_of(*box, a)[1]);
    }
    ends_.insert(ends_.end(), {low, high});
    if (last_low - low > greatest_spread) {
      greatest_spread = last_low - low;
      widest = a;
    }
  }
  const auto count = static_cast<Index>(last - first);
  nodes_.push_back({2 * count - 1, count == 1 ? *first : -1});
  if (count == 1) return;
  std::nth_element(first, first + count / 2, last, [&](Index p, Index q) {
    return ends_of(p, widest)[0] + ends_of(p, widest)[1] <
           ends_of(q, widest)[0] + ends_of(q, widest)[1];
  });
  build(boxes, first, first + count / 2);
  build(boxes, first + count / 2, last);
}

double BoxTree::distance(Count node, const double* x) const {
  const double* ends = ends_.data() + node * 2 * dimension_;
  double sum = 0;
  for (Count a = 0; a < dimension_; ++a) {
    const double gap = x[a] - std::clamp(x[a], ends[2 * a], ends[2 * a + 1]);
    sum += gap * gap;
  }
  return sum;
}

}  // namespace bellwether
