#pragma once

#include <filesystem>

namespace bellwether {

/// Keeps a checkpoint to one run, by a lock on a file beside it. A killed run holds no lock. Where
/// ranks run in step, the first takes it.
class RunLock {
 public:
  /// Throws Error if the checkpoint cannot be written, or if another run holds it.
  explicit RunLock(const std::filesystem::path& checkpoint);
  ~RunLock();
  RunLock(const RunLock&) = delete;
  RunLock& operator=(const RunLock&) = delete;

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace bellwether
