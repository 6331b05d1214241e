#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bellwether/array.hpp"

namespace bellwether {

/// A box in state space.
struct Bounds {
  std::vector<double> low{}, high{};
  /// The axes on which `high` wraps around to `low`, counted from 0.
  std::vector<int> periodic{};
};

/// Transitions, one per index of `rewards`. Optional arrays are empty when absent.
struct BELLWETHER_API Log {
  /// Coordinates per state. It is 1 for ids.
  int dimension = 1;
  /// Whether a state is an id. An id is a whole number, or a position in `state_names`.
  bool discrete = false;
  Vector states{};       ///< Row-major, `dimension` to a transition.
  Vector next_states{};  ///< Likewise.
  Vector rewards{};
  /// Optional. Nonzero where the successor is terminal, so that its value is zero.
  Array<std::uint8_t> terminated{};
  /// Optional. Nonzero where the episode was cut short. The successor's value counts as usual.
  Array<std::uint8_t> truncated{};
  /// Optional. Equal for the transitions of one episode.
  Vector episodes{};
  /// Optional. A number, or a position in `action_names`.
  Vector actions{};
  /// Optional: a second successor of each start state, drawn independently of the first.
  Vector second_next_states{};
  Array<std::uint8_t> second_terminated{};

  /// The ids in ascending order, if they are not all whole numbers that a double holds.
  std::vector<std::string> state_names{};
  /// The actions in ascending order, if they are not all numbers.
  std::vector<std::string> action_names{};
  /// Optional. The name of each coordinate.
  std::vector<std::string> axis_names{};

  [[nodiscard]] Count size() const { return rewards.size(); }
  /// The range of the start and next states.
  [[nodiscard]] Bounds bounds() const;
};

/// What the states of a problem are called, in its order. Both are empty if they are only counted.
struct StateIds {
  Vector numbers{};                  ///< A log's whole numbers.
  std::vector<std::string> names{};  ///< Otherwise.
};

}  // namespace bellwether
