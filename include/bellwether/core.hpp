#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string_view>

#define BELLWETHER_API __attribute__((visibility("default")))

namespace bellwether {

/// A state, a feature or a column.
using Index = std::int32_t;
/// A number of entries, transitions or sweeps.
using Count = std::int64_t;

/// Bad input. The message says what was found, where, and what to do.
class BELLWETHER_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A progress callback stopped a call that has no status to say so, such as reading or assembly.
class BELLWETHER_API Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

/// How far a long call has come.
struct Progress {
  std::string_view stage{};  ///< What is being done, such as "assembling".
  Count done = 0;
  Count total = 0;  ///< The most that `done` can reach, or 0 if that is not known.
};

/// How a call runs. The same input, options and thread count give the same bits on one machine.
struct Execution {
  int threads = 0;  ///< 0 takes OpenMP's setting.
  /// Called often, on the calling thread alone. Return false to cancel.
  std::function<bool(const Progress&)> progress{};
};

/// The decimal mark of a table's numbers. Where it is `unknown`, the table must show it.
enum class Decimal : std::uint8_t { unknown, point, comma };

}  // namespace bellwether
