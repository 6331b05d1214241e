#pragma once

#include "bellwether/log.hpp"
#include "features/feature_map.hpp"
#include "io/numbering.hpp"

namespace bellwether {

/// The range of row-major points. Refuses a `thing` that is not finite.
[[nodiscard]] Bounds range_of(const Vector& points, int dimension, std::string_view thing);

/// Refuses a faulty log. Returns the range of its start and next states.
[[nodiscard]] Bounds check_log(const Log& log);

[[nodiscard]] Log select_transitions(Log log, std::span<const Index> transitions);

/// An order of a log's transitions, cut into runs. An element is a transition's number, or the
/// complement of that if it continues the run of the element before.
using Order = Array<Index>;

[[nodiscard]] inline Index transition_of(Index element) { return element < 0 ? ~element : element; }

/// Runs of equal start states, with near states close together, so that a block of rows touches
/// few features. `bounds` hold the states if they are points, and `ids` counts them otherwise.
[[nodiscard]] Order order_by_start(const States& starts, const Bounds& bounds, Index ids);

/// Runs that are episodes. Throws Error if the log is not in the order of time.
[[nodiscard]] Order order_by_time(const Log& log);

}  // namespace bellwether
