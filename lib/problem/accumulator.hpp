#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "bellwether/core.hpp"

namespace bellwether {

/// A sum this small beside the sum of its terms' sizes is their rounding error. The verdict
/// equilibrates rows, so such a remainder must be an exact zero, or it would look like data.
inline constexpr double cancellation = 8 * std::numeric_limits<double>::epsilon();

/// Whether u + v is more than its own rounding.
[[nodiscard]] inline bool survives(double u, double v) {
  return std::abs(u + v) > cancellation * (std::abs(u) + std::abs(v));
}

/// A compensated sum that knows when its terms have cancelled.
class Tally {
 public:
  Tally() = default;
  /// A plain sum of a few terms, and the sum of their sizes.
  Tally(double sum, double magnitude) : sum_(sum), magnitude_(magnitude) {}

  void operator+=(double term) {
    add(term);
    magnitude_ += std::abs(term);
  }
  void operator+=(const Tally& other) {
    add(other.sum_);
    error_ += other.error_;
    magnitude_ += other.magnitude_;
  }
  [[nodiscard]] double value() const {
    const double total = sum_ + error_;
    return std::abs(total) < cancellation * magnitude_ ? 0 : total;
  }

 private:
  /// Knuth's two-sum.
  void add(double term) {
    const double total = sum_ + term;
    const double part = total - sum_;
    error_ += (sum_ - (total - part)) + (term - part);
    sum_ = total;
  }

  double sum_ = 0, error_ = 0, magnitude_ = 0;
};

/// The entries of one sparse row while it is summed. It is a hash table, so that its size follows
/// the row's and not the number of columns, and it stays in the first cache.
template <class T>
class Accumulator {
 public:
  /// Makes room for this many more columns.
  void reserve(Count more) {
    if ((count_ + more) * sparseness > keys_.size()) grow((count_ + more) * sparseness);
  }

  /// A column's entry, which starts as T(). There must be room for it.
  T& operator[](Index column) { return values_[claim(column, count_)]; }

  /// Adds `factor` times a sparse row.
  void add(const Index* columns, const double* values, Count length, double factor) {
    reserve(length);
    std::size_t count = count_;
    for (Count k = 0; k < length; ++k) values_[claim(columns[k], count)] += factor * values[k];
    count_ = count;
  }

  [[nodiscard]] Count size() const { return static_cast<Count>(count_); }

  /// Makes `drain` give ascending columns, where it would give them as they first came.
  void sort() {
    std::sort(slots_.begin(), slots_.begin() + size(),
              [&](std::uint32_t a, std::uint32_t b) { return keys_[a] < keys_[b]; });
  }

  /// Calls `emit(column, entry)` for each entry, and empties the row.
  template <class Emit>
  void drain(const Emit& emit) {
    for (std::size_t k = 0; k < count_; ++k) {
      emit(std::exchange(keys_[slots_[k]], -1), std::exchange(values_[slots_[k]], T()));
    }
    count_ = 0;
  }

 private:
  static constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  /// Slots per entry. A collision costs a mispredicted branch.
  static constexpr std::size_t sparseness = 8;

  /// A column's slot. `count` stands for `count_`, so that a loop can keep it in a register.
  std::size_t claim(Index column, std::size_t& count) {
    std::size_t slot = (static_cast<std::uint64_t>(column) * golden_ratio) >> shift_;
    // Free slots hold -1, so one comparison, which is seldom true, finds a collision.
    while (std::min<std::uint32_t>(keys_[slot] ^ column, keys_[slot] + 1) != 0) [[unlikely]] {
        slot = (slot + 1) & (keys_.size() - 1);
      }
    const bool unused = keys_[slot] < 0;
    slots_[count] = static_cast<std::uint32_t>(slot);
    count += unused ? 1 : 0;
    keys_[slot] = column;
    return slot;
  }

  [[gnu::noinline]] void grow(std::size_t slots) {
    Accumulator grown;
    slots = std::bit_ceil(slots);
    grown.keys_.assign(slots, -1);
    grown.values_.resize(slots);
    grown.slots_.resize(slots / sparseness + 1);
    grown.shift_ = 64 - std::countr_zero(slots);
    drain([&](Index column, const T& value) { grown[column] = value; });
    *this = std::move(grown);
  }

  std::vector<Index> keys_;
  std::vector<T> values_;
  std::vector<std::uint32_t> slots_;  ///< Those in use.
  std::size_t count_ = 0;
  std::size_t shift_ = 0;
};

}  // namespace bellwether
