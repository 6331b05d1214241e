#pragma once

#include "bellwether/core.hpp"

namespace bellwether {

/// Calls `body(i)` for each i of a range, vectorised. The calls must be independent.
template <class Body>
void simd_each(Count begin, Count end, Body body) {
#pragma omp simd
  for (Count i = begin; i < end; ++i) body(i);
}

/// The sum of `term(i)` over a range, vectorised.
template <class T, class Term>
[[nodiscard]] T simd_sum(Count begin, Count end, Term term) {
  T sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Count i = begin; i < end; ++i) sum += term(i);
  return sum;
}

#ifdef __x86_64__
inline bool has_avx2() {
  static const bool found = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return found;
}

template <class Loop>
[[gnu::target("avx2,fma"), gnu::flatten]] auto with_avx2(const Loop& loop) {
  return loop();
}
#endif

/// Returns `loop()`, which is compiled a second time for processors with wider vectors.
template <class Loop>
auto with_wide_vectors(const Loop& loop) {
#ifdef __x86_64__
  if (has_avx2()) return with_avx2(loop);
#endif
  return loop();
}

}  // namespace bellwether
