#include "checkpoint/run_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/fail.hpp"
#include "base/ranks.hpp"
#include "bellwether/io.hpp"

namespace bellwether {

RunLock::RunLock(const std::filesystem::path& checkpoint) {
  check_output(checkpoint, Output::text);
  if (own_rank() > 0) return;
  path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(checkpoint));
  path_.replace_filename(fmt::format(".{}.lock", path_.filename().string()));
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (descriptor_ < 0) fail("{}: cannot be written. Remove it.", path_.string());
  // Some clusters' file systems have no locks, and a run must go on there too.
  const bool held = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // A run that ended in between has removed the file, and a lock on it keeps nobody out.
  struct stat status {};
  if (!held && fstat(descriptor_, &status) == 0 && status.st_nlink > 0) return;
  close(descriptor_);
  fail("{}: another run is using this checkpoint. Wait for it, or choose another name.",
       checkpoint.string());
}

RunLock::~RunLock() {
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace bellwether
