#include "mpi/numbering.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "io/labels.hpp"
#include "problem/log.hpp"

namespace bellwether::mpi {
namespace {

/// With this many samples to a rank, the shares differ by about 3%.
constexpr Count samples_per_rank = 1024;
/// Every rank holds all of the samples.
constexpr Count max_samples = Count{1} << 20;

/// `gather` gives the keys of all ranks.
template <class Key, class Gather>
std::vector<int> split(std::span<const Key> keys, const Gather& gather) {
  const Count wanted = std::min(samples_per_rank * rank_count(), max_samples);
  // An odd stride does not keep step with a log that alternates.
  const Count stride = sum_over_ranks(std::ssize(keys)) / wanted | 1;
  std::vector<Key> own;
  for (Count i = 0; i < std::ssize(keys); i += stride) own.push_back(keys[i]);
  auto samples = gather(own);
  std::ranges::sort(samples);
  std::vector<Key> splitters;
  for (int rank = 1; rank < rank_count() && !samples.empty(); ++rank) {
    splitters.push_back(samples[samples.size() * rank / rank_count()]);
  }
  std::vector<int> ranks(keys.size());
  std::ranges::transform(keys, ranks.begin(), [&](const Key& key) {
    return static_cast<int>(std::ranges::upper_bound(splitters, key) - splitters.begin());
  });
  return ranks;
}

/// Tells the senders where their ids stand, given where each stands among this rank's `distinct`.
Array<Index> reply(const Links& senders, Buffer<Index> positions, Count distinct) {
  const Division division = Division::as_held(distinct);
  to_index(division.size(), "ids");
  for (Index& position : positions) position += static_cast<Index>(division.first());
  return senders.pull(positions.data());
}

}  // namespace

std::vector<int> ranks_by_key(std::span<const double> keys) { return split(keys, gather_all); }

Numbered<Vector> number_over_ranks(const Vector& ids) {
  const Links links(ranks_by_key(ids));
  const Vector arrived = links.push(ids.data());
  const Numbering own = arrived.empty() ? Numbering{{}, {{}}} : number_ids({arrived});
  return {reply(links, {own.positions[0].begin(), own.positions[0].end()}, own.values.size()),
          own.values};
}

Numbered<std::vector<std::string>> number_over_ranks(const std::vector<std::string>& ids) {
  const std::optional<std::vector<double>> numbers = label_values(ids);
  const std::vector<int> destinations =
      numbers ? ranks_by_key(*numbers)
              : split<std::string>(ids, [](const auto& own) { return from_each_rank(own); });
  std::vector<std::string> arrived = send_texts(ids, destinations);
  std::vector<std::string> distinct;
  Buffer<Index> positions(arrived.size());
  for (const std::size_t i : ascending_order(arrived)) {
    if (distinct.empty() || distinct.back() != arrived[i])
      distinct.push_back(std::move(arrived[i]));
    positions[i] = static_cast<Index>(distinct.size() - 1);
  }
  return {reply(Links(destinations), std::move(positions), std::ssize(distinct)),
          std::move(distinct)};
}

}  // namespace bellwether::mpi
