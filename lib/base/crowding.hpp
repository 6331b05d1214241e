#pragma once

namespace bellwether {

/// Whether a team of threads is getting its cores. OpenMP's threads spin while they wait, so where
/// other processes share the cores a short loop can take a scheduler's whole time slice. A team
/// that has been slower than one thread therefore rests for a while. Its work is divided as before,
/// so no result depends on this.
class Crowding {
 public:
  [[nodiscard]] static Crowding& of_this_thread();

  /// Times are in seconds.
  [[nodiscard]] bool resting(double now) const { return now < rest_until_; }

  /// Takes in a loop that ran from `start` to `end`, with its threads' working times summed.
  void record(double start, double end, double worked);

 private:
  double saved_ = 0;  ///< What the team has lately gained over one thread.
  double rest_until_ = 0;
};

}  // namespace bellwether
