#include "base/crowding.hpp"

#include <algorithm>

namespace bellwether {
namespace {

/// Gains excuse losses up to about two time slices, such as an interrupt causes.
constexpr double most_saved = 0.008;
/// A thread that wakes can share a core for a time slice or two, even if another is idle.
constexpr double tolerated_loss = 0.01;
/// A rest is this many times the loss, so that trying again takes a small share of the time.
constexpr double rest_per_loss = 20;
/// A longer loss means that the process was stopped.
constexpr double longest_rest = 0.5;

}  // namespace

Crowding& Crowding::of_this_thread() {
  thread_local Crowding crowding;
  return crowding;
}

void Crowding::record(double start, double end, double worked) {
  saved_ = std::min(saved_ + worked - (end - start), most_saved);
  if (saved_ > -tolerated_loss) return;
  rest_until_ = end + std::min(-saved_ * rest_per_loss, longest_rest);
  saved_ = 0;
}

}  // namespace bellwether
