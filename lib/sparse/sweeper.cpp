#include "sparse/sweeper.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "sparse/csr.hpp"
#include "sparse/graph.hpp"

namespace bellwether {
namespace {

/// Beyond this, a deeper wavefront saves next to no traffic.
constexpr Count max_depth = 32;
/// The part of a cache that the wavefront plans to fill.
constexpr double cache_share = 0.6;
/// A barrier per sweep costs about as much as this many entries.
constexpr Count entries_per_barrier = 8192;

Count whole_slices(Count rows) { return (rows + lanes - 1) / lanes * lanes; }

/// One pass of `depth` sweeps. Each thread first takes a trapezoid that needs nothing from the
/// others, and then the triangle between its trapezoid and the next. Two vectors suffice, since a
/// sweep trails the one before it by the matrix's reach.
struct Wavefront {
  SweepKernel kernel;
  std::array<SweepStep, 2> steps;  ///< For even and odd sweeps.
  Count chunks;
  Count reach;

  void trapezoid(Count begin, Count end, Count first_sweep, Count depth) const {
    if (depth == 1) return kernel(steps[first_sweep % 2], begin, end);
    for (Count front = begin; front < end + (depth - 1) * reach; ++front) {
      for (Count t = 0; t < depth; ++t) {
        const Count chunk = front - t * reach;
        if (chunk < (begin == 0 ? 0 : begin + t * reach)) break;
        if (chunk >= (end == chunks ? end : end - t * reach)) continue;
        kernel(steps[(first_sweep + t) % 2], chunk, chunk + 1);
      }
    }
  }

  void triangle(Count middle, Count first_sweep, Count depth) const {
    for (Count t = 1; t < depth; ++t) {
      kernel(steps[(first_sweep + t) % 2], middle - t * reach, middle + t * reach);
    }
  }
};

}  // namespace

void plain_sweeps(const LinearMap& a, Span w, double alpha, ConstSpan b, Count sweeps) {
  Buffer<double> step(w.size());
  for (Count sweep = 0; sweep < sweeps; ++sweep) {
    a(w, step);
    if (!b.empty()) add_scaled(1, b, step);
    add_scaled(alpha, step, w);
  }
}

Caches Caches::of_this_processor() {
  // Linux lists the caches that a core really has. In a virtual machine, sysconf gives the whole
  // chip's. Where neither is known, these are about the least that current processors have.
  const auto listed = [](int index, double otherwise) {
    double kibibytes = 0;
    std::ifstream(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/size", index)) >>
        kibibytes;
    return kibibytes > 0 ? 1024 * kibibytes : otherwise;
  };
  static const Caches caches{.core = listed(2, 512e3), .shared = listed(3, 8e6)};
  return caches;
}

Sweeper::Sweeper(const Matrix& a, const Options& options)
    : kernel_(options.kernel), size_(a.rows()), order_(locality_order(a.view())) {
  const Matrix ordered = order_.empty() ? a : submatrix(a.view(), order_);
  const Caches& caches = options.caches;
  const Index band = bandwidth(ordered.view());
  threads_ = threads_for((a.entries() + size_) * 16'384 / entries_per_barrier);

  const Count rows_per_thread = (Count{size_} + threads_ - 1) / threads_;
  const Count chunk_rows =
      whole_slices(std::min(std::clamp<Count>(band / 4, 256, 4096), rows_per_thread / 4 + 1));
  constexpr Index min_rows_to_sample = 1024;
  slices_.emplace(
      ordered.view(), static_cast<Index>(chunk_rows),
      size_ >= min_rows_to_sample && band > size_ / 2 && branches_freely(ordered.view()));
  far_ = band * static_cast<double>(sizeof(double)) > caches.core &&
         bytes_per_sweep() > cache_share * caches.shared;

  // A diagonal loads whole slices, and so reads up to `lanes` rows beyond the band.
  reach_ = (Count{band} + lanes + chunk_rows - 1) / chunk_rows;
  const double front_bytes =
      bytes_per_sweep() / static_cast<double>(slices_->chunks()) * static_cast<double>(reach_);
  const auto depth_in = [&](double cache) {
    return static_cast<Count>(cache_share * cache / front_bytes);
  };
  constexpr Count useful_depth = 4;
  depth_ = depth_in(caches.core);
  if (depth_ < useful_depth) depth_ = depth_in(caches.shared / threads_);
  // Even a part of the second sweep that hits the cache is a gain.
  if (depth_ < 2 && depth_in(caches.shared / threads_ / cache_share) >= 2) depth_ = 2;
  depth_ = std::min({depth_, max_depth, slices_->chunks() / threads_ / (2 * reach_)});
  depth_ = std::max<Count>(depth_, 1);

  for (auto& iterate : iterates_) iterate = zeros(whole_slices(size_) + Count{2} * lanes);
}

double Sweeper::bytes_per_sweep() const { return slices_->bytes() + 3.0 * sizeof(double) * size_; }

void Sweeper::load(ConstSpan from, Buffer<double>& padded) const {
  double* to = padded.data() + lanes;
  if (order_.empty()) {
    assign(from, {to, from.size()});
  } else {
    each_index(size_, [&](Count i) { to[i] = from[order_[i]]; });
  }
  // An overflow in an earlier call may have left a NaN in the padding.
  std::fill(to + size_, padded.data() + padded.size(), 0.0);
}

void Sweeper::store(const Buffer<double>& padded, Span to) const {
  const ConstSpan from(padded.data() + lanes, to.size());
  order_.empty() ? assign(from, to) : scatter(from, order_, to);
}

void Sweeper::run(Span w, double alpha, ConstSpan b, Count sweeps) {
  load(w, iterates_[0]);
  if (!b.empty()) {
    rhs_.resize(iterates_[0].size());
    load(b, rhs_);
  }
  const double* rhs = b.empty() ? nullptr : rhs_.data() + lanes;
  double* even = iterates_[0].data() + lanes;
  double* odd = iterates_[1].data() + lanes;
  const auto step = [&](const double* x, double* y) {
    return SweepStep{&*slices_, alpha, rhs, x, y, 1, far_ && depth_ == 1};
  };
  const Wavefront wave{kernel_, {step(even, odd), step(odd, even)}, slices_->chunks(), reach_};
  const auto start = [&](Count part) { return part_start(wave.chunks, part, threads_); };
  for (Count done = 0; done < sweeps; done += depth_) {
    const Count depth = std::min(depth_, sweeps - done);
    parallel_tasks(threads_, threads_,
                   [&](Count p) { wave.trapezoid(start(p), start(p + 1), done, depth); });
    if (depth == 1) continue;
    parallel_tasks(threads_ - 1, threads_,
                   [&](Count p) { wave.triangle(start(p + 1), done, depth); });
  }
  store(iterates_[sweeps % 2], w);
}

void Sweeper::multiply(ConstSpan x, Span y) {
  load(x, iterates_[0]);
  const SweepStep step{
      &*slices_, 1, nullptr, iterates_[0].data() + lanes, iterates_[1].data() + lanes, 0, far_};
  parallel_tasks(threads_, threads_, [&](Count p) {
    kernel_(step, part_start(slices_->chunks(), p, threads_),
            part_start(slices_->chunks(), p + 1, threads_));
  });
  store(iterates_[1], y);
}

LinearMap tuned_product(const Matrix& a) {
  constexpr Count min_entries = 5000;
  if (a.entries() < min_entries) return [a](ConstSpan x, Span y) { multiply(a.view(), x, y); };
  const auto sweeper = std::make_shared<Sweeper>(a);
  return [sweeper](ConstSpan x, Span y) { sweeper->multiply(x, y); };
}

}  // namespace bellwether
