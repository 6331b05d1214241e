#include "cli/destinations.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <map>

namespace bellwether::cli {
namespace {

/// The file that a path leads to, whether or not it exists yet.
std::filesystem::path resolved(const std::string& path) {
  std::error_code unreadable;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreadable);
}

}  // namespace

void check_destinations(const std::vector<Destination>& destinations,
                        const std::vector<std::string>& inputs) {
  std::multimap<std::filesystem::path, std::string> taken;
  for (const std::string& input : inputs) {
    if (!input.empty()) taken.emplace(resolved(input), "an input");
  }
  for (const Destination& file : destinations) {
    if (!file.renews.empty()) taken.emplace(resolved(file.renews), "an input");
  }
  for (const Destination& file : destinations) {
    if (file.path.empty()) continue;
    check_output(file.path, file.kind);
    const std::filesystem::path place = resolved(file.path);
    const bool renewal = !file.renews.empty() && resolved(file.renews) == place;
    if (taken.count(place) > (renewal ? 1 : 0)) {
      throw Error(fmt::format("{}: {} would replace {}. Choose another name.", file.path, file.flag,
                              taken.find(place)->second));
    }
    taken.emplace(place, "the file of " + file.flag);
  }
}

void save_report(const std::string& path, const std::string& html, Outcome& outcome) {
  write_text(path, html);
  outcome.report.push_back("Wrote the report to " + path + ".");
}

}  // namespace bellwether::cli
