// Features for a rank's portion of the data.

#include "base/fail.hpp"
#include "features/spec.hpp"
#include "mpi/portion.hpp"

namespace bellwether::mpi {
namespace {

/// Stands for a feature matrix in parts. It has the traits of the whole, and evaluates no state.
class DividedTable final : public FeatureMap {
 public:
  explicit DividedTable(const Matrix& part) : FeatureMap(matrix_traits(part.view())) {}

  void evaluate(const States& /*states*/, Csr& /*rows*/) const override {
    fail("the feature matrix is divided among the ranks. Ask the distributed problem for values.");
  }
};

/// The features for the whole domain, and this rank's part of their matrix if they have one.
struct WholeFeatures {
  Features features;
  std::optional<Matrix> part{};
};

WholeFeatures whole_features(const Cluster& cluster, FeatureSpec spec, const Domain& domain) {
  if (on_any_rank(spec.matrix.has_value()) && !spec.matrix) spec.matrix.emplace();
  std::optional<Matrix> part;
  const auto table = [&](const std::string& path) {
    part = path.empty()
               ? spec.matrix
               : read_matrix(cluster, path,
                             {.decimal = spec.decimal, .rows = domain.states, .ids = domain.ids});
    const RanksScope scope(&cluster.team());
    return Features(std::make_shared<DividedTable>(*part));
  };
  const Features features = alone([&] { return make_features(spec, domain, table); });
  return {features, part};
}

/// The features of the own dataset's states.
std::optional<Features> own_features(const Portion& portion, const WholeFeatures& whole) {
  if (!whole.part) return portion.fit_own(whole.features);
  const Matrix fetched = fetch_rows(*whole.part, portion.own_rows(whole.features.map().traits()));
  if (!portion.own) return std::nullopt;
  return alone([&] { return Features(fetched); });
}

Count count_clamped(const Portion& portion, const FeatureMap& map) {
  if (!portion.own || map.reads_ids()) return 0;
  if (portion.shape) return portion.own->clamped(map);
  const States wide = portion.own->listed();
  return count_outside(map, {static_cast<Index>(portion.listing.own()), wide.dimension,
                             wide.point(portion.own->first_start)});
}

template <class Make>
bellwether::Problem deal(const Cluster& cluster, Data part, const Execution& execution,
                         const Make& make) {
  return result_of(cluster, execution, [&] {
    const auto kind = static_cast<int>(part.index());
    if (over_ranks(Fold::min, kind) != over_ranks(Fold::max, kind)) {
      fail(
          "the ranks hold different kinds of data. Give a rank without any an empty one of the "
          "same kind.");
    }
    const auto portion = std::make_shared<Portion>(cluster);
    std::optional<WholeFeatures> whole;
    const auto reads_ids = [&] {
      return whole.emplace(make(portion->domain)).features.map().reads_ids();
    };
    if (auto* log = std::get_if<Log>(&part)) {
      deal_log(std::move(*log), *portion);
      reads_ids();
    } else {
      deal_model(std::move(part), *portion, reads_ids);
    }
    portion->features = own_features(*portion, *whole);
    portion->outside = sum_over_ranks(count_clamped(*portion, whole->features.map()));
    return problem_of(portion, whole->features);
  });
}

}  // namespace

Problem::Problem(const Cluster& cluster, Data part, const FeatureSpec& features,
                 const Execution& execution)
    : summary_(deal(cluster, std::move(part), execution, [&](const Domain& domain) {
        return whole_features(cluster, features, domain);
      })) {}

Problem::Problem(const Cluster& cluster, Data part, const Features& features,
                 const Execution& execution)
    : summary_(deal(cluster, std::move(part), execution,
                    [&](const Domain&) { return WholeFeatures{features}; })) {}

}  // namespace bellwether::mpi
