#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

#include "base/crowding.hpp"
#include "bellwether/core.hpp"

namespace bellwether {

/// The threads that pay on `work` memory accesses. Waking one costs about as much as 16,384 of
/// them.
inline int threads_for(Count work) {
  constexpr Count work_per_thread = 16'384;
  if (omp_in_parallel() != 0) return 1;
  return static_cast<int>(std::clamp<Count>(work / work_per_thread, 1, omp_get_max_threads()));
}

/// A dense product does this many multiply-adds in the time of one such access.
inline constexpr Count flops_per_access = 32;

/// Keeps this thread's loops and its calls of BLAS to one thread, to the end of the scope.
class OneThread {
 public:
  explicit OneThread(bool wanted = true) : outer_(omp_get_max_threads()) {
    if (wanted) omp_set_num_threads(1);
  }
  ~OneThread() { omp_set_num_threads(outer_); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;

 private:
  int outer_;
};

/// BLAS's own threads wait for each other often, and cannot rest as Crowding's do. They gain little
/// on a dense matrix below this size, or on a sparse factorization below these flops.
inline constexpr Count threaded_dense_size = 1500;
inline constexpr double threaded_flops = 2e10;

/// Where part `part` of `parts` equal parts of [0, n) starts.
inline Count part_start(Count n, Count part, Count parts) {
  return n / parts * part + std::min(part, n % parts);
}

/// Calls `task(i)` for each i below `count`, on up to `threads` threads. If tasks throw, the later
/// ones are skipped and the exception of the lowest i is rethrown. No task may wait for another.
template <class Task>
void parallel_tasks(Count count, int threads, const Task& task) {
  if (threads <= 1 || count <= 1) {
    for (Count i = 0; i < count; ++i) task(i);
    return;
  }
  std::atomic<Count> first_failure = count;
  std::exception_ptr failure;
  const auto attempt = [&](Count i) {
    if (i > first_failure.load(std::memory_order_relaxed)) return;
    try {
      task(i);
    } catch (...) {
#pragma omp critical(bellwether_failure)
      if (i < first_failure) {
        first_failure = i;
        failure = std::current_exception();
      }
    }
  };
  Crowding& crowding = Crowding::of_this_thread();
  Count first = 0;
  double start = omp_get_wtime();
  // A task has one thread for its own loops and for BLAS, wherever it runs.
  for (; first < count && crowding.resting(start); ++first, start = omp_get_wtime()) {
    const OneThread alone;
    attempt(first);
  }
  if (first < count) {
    std::atomic<Count> claimed = first;
    double worked = 0;
#pragma omp parallel num_threads(threads) reduction(+ : worked)
    {
      const OneThread alone;
      worked -= omp_get_wtime();
      // Thread t starts with task t, so that it meets the same data in its cache on every call.
      for (Count i = first + omp_get_thread_num(); i < count;
           i = omp_get_num_threads() + claimed++) {
        attempt(i);
      }
      worked += omp_get_wtime();
    }
    crowding.record(start, omp_get_wtime(), worked);
  }
  if (failure) std::rethrow_exception(failure);
}

/// Calls `task(item)` for each item, on a thread of its own.
template <class Items, class Task>
void parallel_each(Items& items, const Task& task) {
  const int threads = std::min(static_cast<int>(items.size()), omp_get_max_threads());
  parallel_tasks(std::ssize(items), threads, [&](Count p) { task(items[p]); });
}

/// Calls `body(begin, end)` on one range of [0, n) per thread. `work` is the whole loop's cost.
template <class Body>
void parallel_ranges(Count n, Count work, const Body& body) {
  const int parts = threads_for(work);
  parallel_tasks(parts, parts,
                 [&](Count p) { body(part_start(n, p, parts), part_start(n, p + 1, parts)); });
}

/// The same for `body(first, count)`, which calls BLAS without BLAS's threads. No range is empty.
template <class Body>
void parallel_blas(Count n, Count work, const Body& body) {
  parallel_ranges(n, work, [&](Count begin, Count end) {
    const OneThread alone;
    if (begin < end) body(static_cast<int>(begin), static_cast<int>(end - begin));
  });
}

/// Folds what `body(begin, end)` returns for each range, in order, so that the bits repeat.
template <class Body, class Fold = std::plus<>>
auto parallel_reduce(Count n, Count work, const Body& body, const Fold& fold = {}) {
  const int parts = threads_for(work);
  if (parts == 1) return body(Count{0}, n);
  struct Slot {
    decltype(body(n, n)) value;
  };
  std::vector<Slot> slots(parts);
  parallel_tasks(parts, parts, [&](Count p) {
    slots[p].value = body(part_start(n, p, parts), part_start(n, p + 1, parts));
  });
  auto total = slots[0].value;
  for (int p = 1; p < parts; ++p) total = fold(total, slots[p].value);
  return total;
}

/// Folds for `parallel_reduce`.
inline constexpr auto larger = [](auto a, auto b) { return std::max(a, b); };
inline constexpr auto smaller = [](auto a, auto b) { return std::min(a, b); };

}  // namespace bellwether
