#include <fmt/core.h>
#include <petscsys.h>

#include <algorithm>
#include <cctype>

#include "cli/tool.hpp"
#include "mpi_cli/cluster_engine.hpp"

namespace {

/// Such as -ksp_type.
bool is_petsc_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' &&
         std::isalpha(static_cast<unsigned char>(word[1])) != 0 &&
         word.find('_') != std::string_view::npos;
}

bool is_own_flag(std::string_view word) { return word.starts_with("--"); }

int run(std::span<char*> own, std::span<char*> options) {
  using namespace bellwether::cli;
  const std::unique_ptr<Engine> engine = make_cluster_engine();
  if (std::ranges::any_of(own, is_petsc_option) || std::ranges::any_of(options, is_own_flag)) {
    if (engine->speaks()) {
      fmt::print(stderr,
                 "error: PETSc's options go last, after --, as in `--gamma 0.9 -- -ksp_type "
                 "gmres`, or in PETSC_OPTIONS.\n");
    }
    return 2;
  }
  // With --json, standard output holds nothing else.
  if (std::ranges::count(own, std::string_view("--json")) > 0) PETSC_STDOUT = stderr;
  return run_tool("bellwether-mpi", *engine, static_cast<int>(own.size()), own.data());
}

}  // namespace

int main(int argc, char** argv) {
  const std::span<char*> own(argv, std::find(argv, argv + argc, std::string_view("--")));
  std::vector<char*> options(argv + std::min<int>(static_cast<int>(own.size()) + 1, argc),
                             argv + argc);
  // PETSc skips the program's name, and wants a null at the end.
  std::vector<char*> line = {argv[0]};
  line.insert(line.end(), options.begin(), options.end());
  auto count = static_cast<int>(line.size());
  line.push_back(nullptr);
  char** words = line.data();
  if (PetscInitialize(&count, &words, nullptr, nullptr) != 0) return 2;
  PetscPopSignalHandler();
  const int exit = run(own, options);
  return PetscFinalize() == 0 ? exit : 2;
}
