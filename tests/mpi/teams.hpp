#pragma once

// The program runs on five ranks. A test runs on communicators of some of them, and each rank
// compares what they find with its own serial result.

#include <boost/test/unit_test.hpp>
#include <filesystem>

#include "bellwether/mpi.hpp"
#include "support/dense.hpp"

namespace bellwether::testing {

/// Calls `test` on 5 ranks, on 3 and 2 side by side, and on one.
void on_teams(const std::function<void(const mpi::Cluster&)>& test);

/// A folder that all ranks of the cluster see, and no others.
[[nodiscard]] std::filesystem::path shared_folder(const mpi::Cluster& cluster);
/// Has the first rank write a file there.
std::filesystem::path shared_file(const mpi::Cluster& cluster, const std::string& name,
                                  const std::function<void(const std::filesystem::path&)>& write);
std::filesystem::path shared_file(const mpi::Cluster& cluster, const std::string& name,
                                  const std::string& text);

/// An uneven share of `count` things, in which the first of several ranks has none.
[[nodiscard]] std::pair<Count, Count> uneven_share(const mpi::Cluster& cluster, Count count);
[[nodiscard]] Vector share_of(const mpi::Cluster& cluster, const Vector& whole, Count width = 1);
[[nodiscard]] Matrix share_of(const mpi::Cluster& cluster, const Matrix& whole,
                              Count rows_per_state = 1);
[[nodiscard]] mpi::System share_of(const mpi::Cluster& cluster, const System& whole);

void check_close(const mpi::Cluster& cluster, const Vector& part, const Vector& whole,
                 double tolerance = 1e-12);

/// The same b, masses and facts, and the same iterates and Bellman error from a random start.
void check_same(const mpi::System& got, const System& want);
/// The same counts, systems and values.
void check_same(const mpi::Cluster& cluster, const mpi::Problem& got, const Problem& want,
                const std::vector<Method>& methods = {TD(), RG()});

}  // namespace bellwether::testing
