#pragma once

#include <cstddef>
#include <iosfwd>
#include <string_view>
#include <utility>
#include <vector>

namespace bellwether {

/// The bytes that this process may use: the least of physical memory and the limits set on it.
[[nodiscard]] double memory_limit();

/// The least limit on the control groups that `groups` lists as /proc/self/cgroup does, and on
/// those above them. Containers and batch systems set these.
[[nodiscard]] double control_group_limit(std::istream& groups, std::string_view mount);

/// Until the end of the scope, so many processes on this machine make like allocations, and
/// `memory_limit` is the share of one.
class MemoryShare {
 public:
  explicit MemoryShare(int processes);
  ~MemoryShare();
  MemoryShare(const MemoryShare&) = delete;
  MemoryShare& operator=(const MemoryShare&) = delete;

 private:
  int others_;
};

/// Refuses, before anything is allocated, a `thing` that needs more than `memory_limit`.
void require_memory(double bytes, std::string_view thing);

/// Memory aligned to a cache line, and on huge pages if it is large.
[[nodiscard]] void* allocate_buffer(std::size_t bytes);
void free_buffer(void* memory) noexcept;

/// Leaves new elements uninitialised, so that the thread that fills a page is the first to touch
/// it.
template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(std::size_t n) { return static_cast<T*>(allocate_buffer(n * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*n*/) noexcept { free_buffer(memory); }
  template <class U>
  void construct(U* place) {
    ::new (static_cast<void*>(place)) U;
  }
  bool operator==(const BufferAllocator& /*other*/) const { return true; }
};

/// The array for anything large. `Buffer<T>(n)` and `resize(n)` do not zero it.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

}  // namespace bellwether
