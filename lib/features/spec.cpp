#include "features/spec.hpp"

#include <boost/algorithm/string/split.hpp>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "base/fail.hpp"
#include "bellwether/io.hpp"

namespace bellwether {
namespace {

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  boost::split(parts, text, [&](char c) { return separators.find(c) != std::string_view::npos; });
  return parts;
}

Bounds bounds_in_force(const FeatureSpec& spec, const Domain& domain) {
  const std::size_t dimension = domain.bounds.low.size();
  if (!spec.bounds && dimension == 0) {
    fail(
        "the features {} need coordinates, but the states' ids are text. Use tabular features or "
        "a matrix with a row per state.",
        spec.text);
  }
  if (!spec.bounds && !spec.periodic.empty()) {
    fail("the data does not show the period of a periodic axis. Give the bounds too.");
  }
  Bounds bounds = spec.bounds.value_or(domain.bounds);
  if (dimension > 0 && bounds.low.size() != dimension) {
    fail("the bounds have {} axes, but the states have {}. Give one range per coordinate.",
         bounds.low.size(), dimension);
  }
  bounds.periodic.insert(bounds.periodic.end(), spec.periodic.begin(), spec.periodic.end());
  return bounds;
}

}  // namespace

Spec::Spec(std::string_view text, Decimal decimal)
    : text_(text), fields_(split(text, ":")), decimal_(decimal) {
  name_ = fields_.front();
  fields_.erase(fields_.begin());
  if (has(0)) rest_ = text.substr(name_.size() + 1);
}

void Spec::expect(std::string_view usage, std::size_t most_fields) {
  usage_ = usage;
  if (has(most_fields)) refuse("it has too many parts");
}

void Spec::refuse(std::string_view cause) const {
  fail("'{}' is not understood: {}. Write it as {}.", text_, cause, usage_);
}

std::string_view Spec::text_of(std::size_t field) const {
  if (!has(field)) refuse("a size is missing");
  return fields_[field];
}

double Spec::parse(std::string_view digits) const {
  double value = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) {
    refuse(fmt::format("'{}' is not a number", digits));
  }
  return value;
}

double Spec::number(std::size_t field) const { return parse(text_of(field)); }

std::vector<Index> Spec::sizes(std::size_t field) const {
  std::vector<Index> sizes;
  for (const std::string_view part : split(text_of(field), "xX")) {
    const double value = parse(part);
    if (value < 0 || value != std::floor(value)) refuse(fmt::format("{} is not a count", part));
    if (value > std::numeric_limits<Index>::max()) {
      refuse(
          fmt::format("{} is more than the limit of {}", part, std::numeric_limits<Index>::max()));
    }
    sizes.push_back(static_cast<Index>(value));
  }
  return sizes;
}

Index Spec::size(std::size_t field) const {
  const std::vector<Index> all = sizes(field);
  if (all.size() > 1) refuse(fmt::format("'{}' is not one number", text_of(field)));
  return all.front();
}

Features make_features(const FeatureSpec& spec, const Domain& domain, const TableSource& table) {
  Spec parsed(spec.text.empty() && !spec.matrix ? std::string_view("tabular") : spec.text,
              spec.decimal);
  const FeatureKind* kind = Registry<FeatureKind>::find(parsed.name());
  if (kind != nullptr) {
    parsed.expect(kind->choice.usage, kind->most_fields);
    if (kind->bounded) return kind->make(parsed, {domain.states, bounds_in_force(spec, domain)});
  }
  if (spec.bounds || !spec.periodic.empty()) {
    fail(
        "bounds and periodic axes do not apply to these features. Leave them out, or choose "
        "features on a grid, such as kuhn:40.");
  }
  if (kind != nullptr) return kind->make(parsed, domain);
  if (spec.text.empty()) return table("");
  std::error_code unreadable;
  if (spec.text != "-" && !std::filesystem::exists(spec.text, unreadable)) {
    fail(
        "the features '{}' are neither a file nor a known map. Give a matrix file with a row per "
        "state, or one of: {}.",
        spec.text, Registry<FeatureKind>::usages());
  }
  return table(spec.text);
}

Features make_features(const FeatureSpec& spec, const Domain& domain) {
  return make_features(spec, domain, [&](const std::string& path) {
    return path.empty()
               ? *spec.matrix
               : read_matrix(path,
                             {.decimal = spec.decimal, .rows = domain.states, .ids = domain.ids});
  });
}

std::vector<Choice> feature_choices() { return Registry<FeatureKind>::choices(); }

}  // namespace bellwether
