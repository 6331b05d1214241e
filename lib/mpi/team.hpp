#pragma once

#include <optional>

#include "base/ranks.hpp"
#include "bellwether/mpi.hpp"

namespace bellwether::mpi {

/// The ranks of a communicator. A rank that fails leaves its work, and waits where the others will
/// come before their next exchange: so they learn of it, and none is left waiting.
class Team final : public Ranks {
 public:
  explicit Team(MPI_Comm communicator);
  ~Team() override;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  [[nodiscard]] MPI_Comm communicator() const { return communicator_; }
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int count() const override { return count_; }
  /// The ranks on this machine, this one included.
  [[nodiscard]] int neighbours() const { return neighbours_; }

  void meet() override { meet(std::nullopt); }
  void reduce(std::span<double> values, Fold fold) override;
  [[nodiscard]] std::vector<Count> gather(Count own) override;
  [[nodiscard]] std::vector<std::string> deliver(std::span<const std::string> texts,
                                                 std::span<const int> destinations) override;
  [[nodiscard]] Matrix connect(const Matrix& rows) override;

  /// Returns on every rank, or throws the same on every rank.
  void together(const std::function<void()>& work);
  /// Makes the next meeting throw Cancelled.
  void cancel() { cancelled_ = true; }

 private:
  void meet(std::optional<std::string> failure);

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int count_ = 1;
  int neighbours_ = 1;
  bool cancelled_ = false;
};

[[nodiscard]] MPI_Op operation_of(Fold fold);

/// The team whose `ranks()` are in force.
[[nodiscard]] inline Team& team() { return static_cast<Team&>(*ranks()); }

/// Runs a public call: with these ranks in force, together, and as `execution` says.
void enter(const Cluster& cluster, const Execution& execution, const std::function<void()>& work);

/// The same for work with a result.
template <class Work>
[[nodiscard]] auto result_of(const Cluster& cluster, const Execution& execution, const Work& work) {
  std::optional<decltype(work())> result;
  enter(cluster, execution, [&] { result.emplace(work()); });
  return *std::move(result);
}

/// For a serial call within `enter`, which must take its Execution from there.
template <class Options>
[[nodiscard]] Options entered(Options options) {
  options.execution = {};
  return options;
}

/// Runs serial code on this rank's own data.
template <class Work>
auto alone(const Work& work) {
  const RanksScope none(nullptr);
  return work();
}

/// The value of the lowest rank that has one.
template <class Plain>
[[nodiscard]] Plain from_first(const std::optional<Plain>& own) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  const int root = over_ranks(Fold::min, own ? own_rank() : rank_count() - 1);
  Plain value = own.value_or(Plain{});
  MPI_Bcast(&value, sizeof(Plain), MPI_BYTE, root, team().communicator());
  return value;
}

}  // namespace bellwether::mpi
