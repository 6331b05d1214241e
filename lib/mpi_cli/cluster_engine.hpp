#pragma once

#include <memory>

#include "cli/engine.hpp"

namespace bellwether::cli {

/// The commands on all ranks of PETSC_COMM_WORLD.
[[nodiscard]] std::unique_ptr<Engine> make_cluster_engine();

}  // namespace bellwether::cli
