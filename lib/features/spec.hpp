#pragma once

#include <string_view>
#include <vector>

#include "bellwether/features.hpp"
#include "features/registry.hpp"

namespace bellwether {

/// The text "NAME:FIELD:FIELD" that chooses a feature map or an example. Fields count from 0.
class Spec {
 public:
  explicit Spec(std::string_view text, Decimal decimal = Decimal::unknown);

  [[nodiscard]] std::string_view name() const { return name_; }
  /// All that follows the name.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool has(std::size_t field) const { return field < fields_.size(); }

  /// Refuses more fields than this, and sets the form that later messages recommend.
  void expect(std::string_view usage, std::size_t most_fields);

  /// A field of whole numbers, as in "40x40".
  [[nodiscard]] std::vector<Index> sizes(std::size_t field) const;
  /// A field of one whole number.
  [[nodiscard]] Index size(std::size_t field) const;
  [[nodiscard]] double number(std::size_t field) const;
  /// That of the files that the text names.
  [[nodiscard]] Decimal decimal() const { return decimal_; }

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  [[nodiscard]] std::string_view text_of(std::size_t field) const;
  [[nodiscard]] double parse(std::string_view digits) const;

  std::string_view text_, name_, rest_, usage_;
  std::vector<std::string_view> fields_;
  Decimal decimal_;
};

/// How a feature map is made from its name.
struct FeatureKind {
  Choice choice;
  std::size_t most_fields;
  /// Whether the map is laid over `domain.bounds`, which are then the ones in force.
  bool bounded;
  Features (*make)(const Spec& spec, const Domain& domain);
};

/// Gives the features of a matrix file or, for an empty path, those of the spec's `matrix`.
using TableSource = std::function<Features(const std::string& path)>;

[[nodiscard]] Features make_features(const FeatureSpec& spec, const Domain& domain,
                                     const TableSource& table);

}  // namespace bellwether
