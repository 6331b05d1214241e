#include "problem/example.hpp"

#include "base/fail.hpp"
#include "base/job.hpp"
#include "base/parallel.hpp"
#include "base/ranks.hpp"

namespace bellwether {

Index example_size(const Spec& spec, Index usual, Index least) {
  const Index size = spec.has(0) ? spec.size(0) : usual;
  if (size < least) spec.refuse(fmt::format("its size must be at least {}", least));
  return size;
}

std::pair<Count, Count> example_share(Count count) {
  const Count first = part_start(count, own_rank(), rank_count());
  return {first, part_start(count, own_rank() + 1, rank_count()) - first};
}

Example make_example(std::string_view spec, const ExampleOptions& options) {
  const Job job(options.execution);
  Spec parsed(spec);
  const ExampleKind* kind = Registry<ExampleKind>::find(parsed.name());
  if (kind == nullptr) {
    fail("there is no example '{}'. Choose one of: {}.", parsed.name(),
         Registry<ExampleKind>::usages());
  }
  parsed.expect(kind->choice.usage, kind->choice.usage == kind->choice.name ? 0 : 1);
  Example example = kind->make(parsed, options.seed);
  if (kind->divides || own_rank() == 0) return example;
  std::visit([](auto& data) { data = {}; }, example.data);
  if (example.features.matrix) example.features.matrix.emplace();
  return example;
}

std::vector<Choice> example_choices() { return Registry<ExampleKind>::choices(); }

}  // namespace bellwether
