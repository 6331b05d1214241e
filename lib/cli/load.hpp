#pragma once

// From flags to a problem and a system.

#include "cli/command.hpp"
#include "cli/problem_flags.hpp"

namespace bellwether::cli {

inline constexpr const char* missing_gamma =
    "--gamma is missing. Give the discount, as in --gamma 0.99.";

/// Reads or generates the data, and gives it features. The result's `problem` is set.
[[nodiscard]] Subject load_problem(const ProblemFlags& flags, Session& session);

/// Checks the method and gamma, before any large file is read. Its Psi is only a stand-in.
[[nodiscard]] Method load_method(const SystemFlags& flags, Session& session);

/// The problem for that method. It also reads Psi, whose rows are matched to the states.
[[nodiscard]] Subject load_problem(const SystemFlags& flags, Method& method, Session& session);

struct Loaded {
  Subject subject;  ///< It has no `problem` if the system was read as it is.
  System system;
  Count features = 0;  ///< Of the whole system, of which `system` may be a part.
};

[[nodiscard]] Loaded load_system(const SystemFlags& flags, Session& session);

/// Reads a vector that goes with the problem. An empty path gives an empty vector. `rows` and `ids`
/// are as in ReadOptions.
[[nodiscard]] Vector load_vector(const std::string& path, const ProblemFlags& flags,
                                 Session& session, Count rows = 0, const StateIds& ids = {});

/// Refuses a vector of this size, from `path`, that has not one entry for each of `count` things.
void require_size(const std::string& path, Count size, Count count, std::string_view things);

}  // namespace bellwether::cli
