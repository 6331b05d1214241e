#pragma once

// The reductions that let one piece of code run in one process, or in step on many. In one process
// each of them returns its argument.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "bellwether/matrix.hpp"

namespace bellwether {

enum class Fold : std::uint8_t { sum, max, min };

/// Processes that each hold consecutive rows of every long vector and matrix, in the order of their
/// ranks, and perhaps none. All of them make the same calls in the same order. If one has failed,
/// the next call throws its failure on the others.
class Ranks {
 public:
  virtual ~Ranks() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int count() const = 0;

  /// Does nothing but learn of a failure.
  virtual void meet() = 0;
  virtual void reduce(std::span<double> values, Fold fold) = 0;
  /// Each rank's number.
  [[nodiscard]] virtual std::vector<Count> gather(Count own) = 0;
  /// Sends each text to its rank. Returns those that arrive, in the order of their senders.
  [[nodiscard]] virtual std::vector<std::string> deliver(std::span<const std::string> texts,
                                                         std::span<const int> destinations) = 0;
  /// Gives a Halo to this rank's rows of a square matrix, whose columns count over all ranks.
  [[nodiscard]] virtual Matrix connect(const Matrix& rows) = 0;
};

/// The ranks that this thread runs in step with, or null.
[[nodiscard]] Ranks* ranks();

/// Sets `ranks()` until the end of the scope.
class RanksScope {
 public:
  explicit RanksScope(Ranks* ranks);
  ~RanksScope();
  RanksScope(const RanksScope&) = delete;
  RanksScope& operator=(const RanksScope&) = delete;

 private:
  Ranks* outer_;
};

[[nodiscard]] inline int own_rank() { return ranks() != nullptr ? ranks()->rank() : 0; }
[[nodiscard]] inline int rank_count() { return ranks() != nullptr ? ranks()->count() : 1; }

/// Counts are exact up to 2^53.
template <class Number>
[[nodiscard]] Number over_ranks(Fold fold, Number own) {
  if (ranks() == nullptr) return own;
  auto value = static_cast<double>(own);
  ranks()->reduce({&value, 1}, fold);
  return static_cast<Number>(value);
}

template <class Number>
[[nodiscard]] Number sum_over_ranks(Number own) {
  return over_ranks(Fold::sum, own);
}
[[nodiscard]] inline bool on_any_rank(bool own) { return over_ranks(Fold::max, own); }
[[nodiscard]] inline bool on_every_rank(bool own) { return over_ranks(Fold::min, own); }

/// Gives all ranks the first one's numbers. LAPACK rounds differently on other processors, and
/// ranks that decide by its results must decide alike.
void follow_first_rank(std::span<double> values);

[[nodiscard]] std::vector<Count> from_each_rank(Count own);
/// The sum over the lower ranks, and so where this rank's rows start.
[[nodiscard]] Count sum_before(Count own);
/// The texts of all ranks, in their order.
[[nodiscard]] std::vector<std::string> from_each_rank(const std::vector<std::string>& own);

}  // namespace bellwether
