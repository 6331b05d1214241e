#include "study/stable_betas.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "study/singular_betas.hpp"

namespace bellwether {
namespace {

/// With more singular betas than this, a gap between two is tried only beside a stable sample.
constexpr std::size_t few_singular_betas = 16;
/// Within a gap, the damping may fall this many times as fast as it is seen to beside it.
constexpr double slope_allowance = 2;
constexpr int most_dip_samples = 24;

/// Where convergence ends, on the way from `stable` to `unstable`.
double boundary(double stable, double unstable, const StabilitySearch& search) {
  if (std::ranges::binary_search(search.singular_betas, unstable)) {
    const double step = std::max(search.resolution, 10 * singular_resolution);
    const double beside = unstable + std::copysign(step, stable - unstable);
    if (std::abs(stable - unstable) <= step || search.stability(beside).converges) return unstable;
    unstable = beside;
  }
  while (std::abs(stable - unstable) > search.resolution) {
    const double middle = std::midpoint(stable, unstable);
    (search.stability(middle).converges ? stable : unstable) = middle;
  }
  return stable;
}

/// Samples between two stable betas wherever the damping falls fast enough nearby to reach zero
/// between them. That is where a complex pair can cross the imaginary axis and return.
void sample_dips(std::map<double, Stability>& known, const StabilitySearch& search) {
  for (int spare = most_dip_samples; spare > 0; --spare) {
    struct Gap {
      double from, to, depth, slope;
    };
    std::vector<Gap> gaps;
    for (auto at = known.begin(), next = std::next(at); next != known.end(); at = next++) {
      const std::optional<double>&left = at->second.damping, &right = next->second.damping;
      gaps.push_back({at->first, next->first, left && right ? *left + *right : infinity,
                      left && right ? std::abs(*left - *right) / (next->first - at->first) : 0});
    }
    double likeliest = 1;
    std::optional<double> middle;
    for (std::size_t i = 0; i < gaps.size(); ++i) {
      const Gap& gap = gaps[i];
      const double slope = std::max({gaps[i - (i > 0 ? 1 : 0)].slope, gap.slope,
                                     gaps[std::min(i + 1, gaps.size() - 1)].slope});
      const double reach = slope_allowance * slope * (gap.to - gap.from) / gap.depth;
      if (reach <= likeliest || gap.to - gap.from <= search.resolution) continue;
      likeliest = reach;
      middle = std::midpoint(gap.from, gap.to);
    }
    if (!middle) return;
    known[*middle] = search.stability(*middle);
  }
}

}  // namespace

Stability stability_of(const Analysis& analysis, bool whole_spectrum) {
  if (analysis.verdict != Verdict::converges) return {};
  if (!whole_spectrum) return {true};
  double damping = 1;
  for (const auto value : analysis.spectrum) {
    damping = std::min(damping, -value.real() / std::abs(value));
  }
  return {true, damping};
}

std::vector<BetaInterval> find_stable_betas(std::map<double, Stability> known,
                                            const StabilitySearch& search) {
  const auto sample = [&](double beta) {
    if (!known.contains(beta)) known[beta] = search.stability(beta);
  };
  if (search.extra_samples > 1) {
    const auto betas =
        evenly_spaced(known.begin()->first, known.rbegin()->first, search.extra_samples);
    std::vector<Stability> found(betas.size());
    parallel_tasks(std::ssize(betas), omp_get_max_threads(), [&](Count i) {
      if (!known.contains(betas[i])) found[i] = search.stability(betas[i]);
    });
    for (std::size_t i = 0; i < found.size(); ++i) known.emplace(betas[i], found[i]);
  }
  const std::vector<double>& singular = search.singular_betas;
  for (std::size_t i = 1; i < singular.size(); ++i) {
    const auto after = known.upper_bound(singular[i - 1]);
    if (after->first < singular[i]) continue;
    if (singular.size() <= few_singular_betas || after->second.converges ||
        std::prev(after)->second.converges) {
      sample(std::midpoint(singular[i - 1], singular[i]));
    }
  }
  for (const double beta : singular) known.emplace(beta, Stability());
  sample_dips(known, search);

  std::vector<BetaInterval> intervals;
  for (auto at = known.begin(); at != known.end(); ++at) {
    if (!at->second.converges) continue;
    const double beta = at->first;
    if (at == known.begin()) {
      intervals.push_back({beta, beta});
    } else if (!std::prev(at)->second.converges) {
      intervals.push_back({boundary(beta, std::prev(at)->first, search), beta});
    }
    const auto next = std::next(at);
    intervals.back().to =
        next == known.end() || next->second.converges ? beta : boundary(beta, next->first, search);
  }
  return intervals;
}

}  // namespace bellwether
