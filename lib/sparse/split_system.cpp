#include "sparse/split_system.hpp"

#include <cmath>

#include "base/simd.hpp"

namespace bellwether {
namespace {

/// Added to each unknown, far below its rounding. Tails that decay would otherwise become
/// subnormal, on which some processors take a hundred times longer.
constexpr float noise_floor = 1e-17F;

/// The pivots make up for this share of the fill. That nearly keeps each row's sum, and so the
/// slow, smooth modes.
constexpr double kept_fill = 0.85;
/// With less than this share of the diagonal to spare, rounding costs too many steps.
constexpr double least_margin = 0.004;

}  // namespace

bool SplitSystem::suits(const CsrView& a) {
  constexpr Count samples = 64;
  double margins = 0;
  for (Count s = 0; s < samples; ++s) {
    const Count i = s * a.rows / samples;
    double diagonal = 0;
    double radius = 0;
    for (Count k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      (a.columns[k] == i ? diagonal : radius) += std::abs(a.values[k]);
    }
    margins += diagonal > 0 ? 1 - radius / diagonal : 0;
  }
  return margins > least_margin * samples;
}

SplitSystem::SplitSystem(const CsrView& a)
    : blocks_(TriangleBlock::cut(a)),
      crossings_(blocks_.size()),
      inverse_pivots_(a.rows),
      middle_(a.rows),
      upper_solution_(a.rows),
      lower_solution_(a.rows) {
  parallel_each(blocks_, [&](TriangleBlock& block) {
    crossings_[&block - blocks_.data()] = factor(a, block);
  });
}

Buffer<SplitSystem::Crossing> SplitSystem::factor(const CsrView& a, TriangleBlock& block) {
  Buffer<Crossing> crossings;
  TriangleWriter writer(block);
  float* const upper_sums = upper_solution_.data();
  for (Index i = block.begin; i < block.end; ++i) {
    const auto [first, last] = block.inside(a, i);
    Count k = first;
    double fill = 0;
    for (; k < last && a.columns[k] < i; ++k) {
      // Only the fill beside the diagonal is relaxed.
      const Index j = a.columns[k] - block.begin;
      float mirror = 0;
      writer.each_upper(j, [&](Index column, float value) {
        mirror = column == i - block.begin ? value : mirror;
      });
      fill += a.values[k] * (mirror + kept_fill * (upper_sums[a.columns[k]] - mirror));
    }
    const double diagonal = k < last && a.columns[k] == i ? a.values[k++] : 0;
    double upper = 0;
    for (; k < last; ++k) upper += a.values[k];

    // Dominance keeps the pivot from changing sign.
    const double inverse = inverse_pivots_[i] = diagonal != 0 ? 1 / (diagonal - fill) : 0;
    upper_sums[i] = static_cast<float>(upper * inverse);
    middle_[i] = static_cast<float>((diagonal != 0 ? diagonal * inverse : 1) - 2);
    writer.write(i - block.begin, a.columns + first, a.values + first, last - first, inverse);
    const auto cross = [&](Count from, Count to) {
      for (; from < to; ++from) {
        crossings.push_back({i, a.columns[from], static_cast<float>(a.values[from] * inverse)});
      }
    };
    cross(a.offsets[i], first);
    cross(last, a.offsets[i + 1]);
  }
  return crossings;
}

double SplitSystem::reduce(ConstSpan r, std::span<float> v) {
  const double unit = 1 / weighted_norm(inverse_pivots_, r);
  parallel_each(blocks_, [&](const TriangleBlock& block) {
    const double* rhs = r.data() + block.begin;
    const double* inverses = inverse_pivots_.data() + block.begin;
    block.lower.solve<1>(v.data() + block.begin, [=](Count i) {
      return static_cast<float>(rhs[i] * inverses[i] * unit) + noise_floor;
    });
  });
  return unit;
}

/// With t = (I + U)^-1 v, the product is t + (I + L)^-1 (v + (K - 2 I + E) t).
void SplitSystem::multiply(std::span<const float> v, std::span<float> product) {
  parallel_each(blocks_, [&](const TriangleBlock& block) {
    const float* in = v.data() + block.begin;
    const float* middle = middle_.data() + block.begin;
    float* t = upper_solution_.data() + block.begin;
    float* y = lower_solution_.data() + block.begin;
    with_wide_vectors([=, &block] {
      block.upper.solve<-1>(
          t, [=](Count i) { return in[i] + noise_floor; },
          [=](Count i, float found) { y[i] = in[i] + middle[i] * found; });
    });
  });
  parallel_each(blocks_, [&](const TriangleBlock& block) {
    for (const Crossing& entry : crossings_[&block - blocks_.data()]) {
      lower_solution_[entry.row] += entry.value * upper_solution_[entry.column];
    }
    const float* t = upper_solution_.data() + block.begin;
    float* y = lower_solution_.data() + block.begin;
    float* out = product.data() + block.begin;
    with_wide_vectors([=, &block] {
      block.lower.solve<1>(
          y, [=](Count i) { return y[i] + noise_floor; },
          [=](Count i, float found) { out[i] = t[i] + found; });
    });
  });
}

void SplitSystem::restore(std::span<const float> v, double factor, Span x) {
  parallel_each(blocks_, [&](const TriangleBlock& block) {
    const float* in = v.data() + block.begin;
    const double* live = inverse_pivots_.data() + block.begin;
    double* out = x.data() + block.begin;
    block.upper.solve<-1>(
        upper_solution_.data() + block.begin, [=](Count i) { return in[i] + noise_floor; },
        [=](Count i, float found) { out[i] = (live[i] != 0 ? factor : 0) * found; });
  });
}

}  // namespace bellwether
