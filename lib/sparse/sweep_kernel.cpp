#include "sparse/sweep_kernel.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace bellwether {
namespace {

template <int Width>
struct Simd {
  using Pack [[gnu::vector_size(Width * sizeof(double))]] = double;

  // Packs go by reference, since their calling convention depends on the instruction set.
  [[gnu::always_inline]] static void load(Pack& to, const double* from) {
    std::memcpy(&to, from, sizeof to);
  }
  [[gnu::always_inline]] static void add_product(Pack& sum, const double* values, const Pack& x) {
    Pack factors;
    load(factors, values);
    sum += factors * x;
  }
};

/// The one source of the kernel. Each wrapper below compiles it for its own instruction set.
template <int Width, bool Far>
[[gnu::always_inline]] inline void sweep_chunks(const SweepStep& step, Count begin, Count end) {
  using Ops = Simd<Width>;
  using Pack = typename Ops::Pack;
  constexpr Count packs = lanes / Width;
  const Slices& a = *step.a;
  const double alpha = step.alpha;
  const double keep = step.keep;
  const double* const b = step.b;
  const double* const x = step.x;
  double* const y = step.y;
  const auto fetch = [](const auto* stream) {
    __builtin_prefetch(stream + stream_lookahead, 0, Far ? 0 : 3);
  };
  const Slices::Constant* constant = a.constants.data() + a.starts[begin].constants;
  const Index* index = a.indices.data() + a.starts[begin].indices;
  const double* value = a.values.data() + a.starts[begin].values;
  const Slices::Header* const headers = a.headers.data();

  for (Count chunk = begin; chunk < end; ++chunk) {
    const Count first = chunk * a.chunk_rows;
    const Count last = std::min(first + a.chunk_rows, std::ssize(a.headers) * lanes);
    for (Count row = first; row < last; row += lanes) {
      const Slices::Header header = headers[static_cast<std::size_t>(row) / lanes];
      std::array<Pack, packs> sum{};
      Pack picked{};
      for (Count p = 0; p < packs && b != nullptr; ++p) Ops::load(sum[p], b + row + p * Width);
      if (Far) {
        __builtin_prefetch((b != nullptr ? b : x) + row + gather_lookahead, 0, 0);
        __builtin_prefetch(x + row + gather_lookahead);
        __builtin_prefetch(y + row + gather_lookahead, 1);
      }
      for (int c = 0; c < header.constants; ++c, ++constant) {
        for (Count p = 0; p < packs; ++p) {
          Ops::load(picked, x + constant->column + p * Width);
          sum[p] += constant->value * picked;
        }
      }
      for (int d = 0; d < header.diagonals; ++d, ++index, value += lanes) {
        fetch(value);
        for (Count p = 0; p < packs; ++p) {
          Ops::load(picked, x + *index + p * Width);
          Ops::add_product(sum[p], value + p * Width, picked);
        }
      }
      for (int g = 0; g < header.gathers; ++g, index += lanes, value += lanes) {
        fetch(value);
        for (int lane = 0; lane < lanes && Far; ++lane)
          __builtin_prefetch(x + index[gather_lookahead + lane]);
        if (Far) fetch(index);
        for (Count p = 0; p < packs; ++p) {
          for (int lane = 0; lane < Width; ++lane) picked[lane] = x[index[p * Width + lane]];
          Ops::add_product(sum[p], value + p * Width, picked);
        }
      }
      for (Count p = 0; p < packs; ++p) {
        Ops::load(picked, x + row + p * Width);
        picked = keep * picked + alpha * sum[p];
        std::memcpy(y + row + p * Width, &picked, sizeof picked);
      }
    }
    const Slices::Stray* const strays_end = a.strays.data() + a.starts[chunk + 1].strays;
    for (const auto* stray = a.strays.data() + a.starts[chunk].strays; stray < strays_end;
         ++stray) {
      y[stray->row] += alpha * stray->value * x[stray->column];
    }
  }
}

template <int Width>
[[gnu::always_inline]] inline void sweep_with(const SweepStep& step, Count begin, Count end) {
  step.far ? sweep_chunks<Width, true>(step, begin, end)
           : sweep_chunks<Width, false>(step, begin, end);
}

void sweep_baseline(const SweepStep& step, Count begin, Count end) {
  sweep_with<2>(step, begin, end);
}

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] void sweep_avx2(const SweepStep& step, Count begin, Count end) {
  sweep_with<4>(step, begin, end);
}

[[gnu::target("avx512f,fma")]] void sweep_avx512(const SweepStep& step, Count begin, Count end) {
  sweep_with<8>(step, begin, end);
}
#endif

}  // namespace

const std::vector<SweepKernel>& sweep_kernels() {
  static const std::vector<SweepKernel> kernels = [] {
    std::vector<SweepKernel> found;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) found.push_back(sweep_avx512);
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      found.push_back(sweep_avx2);
    }
#endif
    found.push_back(sweep_baseline);
    return found;
  }();
  return kernels;
}

}  // namespace bellwether
