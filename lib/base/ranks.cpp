#include "base/ranks.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace bellwether {
namespace {

thread_local Ranks* in_step = nullptr;

}  // namespace

Ranks* ranks() { return in_step; }

RanksScope::RanksScope(Ranks* ranks) : outer_(std::exchange(in_step, ranks)) {}

RanksScope::~RanksScope() { in_step = outer_; }

void follow_first_rank(std::span<double> values) {
  if (in_step == nullptr) return;
  if (in_step->rank() > 0) std::ranges::fill(values, 0);
  in_step->reduce(values, Fold::sum);
}

std::vector<Count> from_each_rank(Count own) {
  return in_step != nullptr ? in_step->gather(own) : std::vector{own};
}

Count sum_before(Count own) {
  if (in_step == nullptr) return 0;
  const std::vector<Count> all = in_step->gather(own);
  return std::accumulate(all.begin(), all.begin() + in_step->rank(), Count{0});
}

std::vector<std::string> from_each_rank(const std::vector<std::string>& own) {
  if (in_step == nullptr) return own;
  std::vector<std::string> copies;
  std::vector<int> destinations;
  for (int rank = 0; rank < in_step->count(); ++rank) {
    copies.insert(copies.end(), own.begin(), own.end());
    destinations.resize(copies.size(), rank);
  }
  return in_step->deliver(copies, destinations);
}

}  // namespace bellwether
