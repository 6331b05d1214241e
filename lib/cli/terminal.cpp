#include "cli/terminal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

namespace bellwether::cli {
namespace {

constexpr auto redraw_interval = std::chrono::milliseconds(250);
constexpr const char* erase_line = "\r\x1b[K";

/// When the first signal came, in milliseconds, or 0.
std::atomic<Count> first_interrupt = 0;

void on_interrupt(int number) {
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC, &clock);
  const Count now = Count{clock.tv_sec} * 1000 + clock.tv_nsec / 1'000'000 + 1;
  // `timeout` and `mpirun` deliver one interrupt twice, so a prompt repeat counts as the first.
  Count first = 0;
  if (!first_interrupt.compare_exchange_strong(first, now) && now - first >= 1000) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

}  // namespace

void catch_interrupts() {
  // Without SA_RESTART, a read that waits on a pipe ends too.
  struct sigaction action {};
  action.sa_handler = on_interrupt;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

bool interrupted() { return first_interrupt != 0; }

ProgressLine::ProgressLine(bool wanted) : visible_(wanted && isatty(STDERR_FILENO) != 0) {}

ProgressLine::~ProgressLine() {
  if (drawn_) std::fputs(erase_line, stderr);
}

void ProgressLine::show(const Progress& progress) {
  if (!visible_) return;
  const auto now = Clock::now();
  if (now - last_ < redraw_interval) return;
  last_ = now;
  drawn_ = true;
  std::string amount;
  if (progress.total > 0) {
    amount = fmt::format(": {} of {}", progress.done, progress.total);
  } else if (progress.done > 0) {
    amount = fmt::format(": {}", progress.done);
  }
  const double seconds = std::chrono::duration<double>(now - start_).count();
  std::fputs(fmt::format("{}{:.0f} s  {}{}", erase_line, seconds, progress.stage, amount).c_str(),
             stderr);
}

}  // namespace bellwether::cli
