#include "study/holdout.hpp"

#include <cmath>

#include "base/fail.hpp"

namespace bellwether {
namespace {

/// With fewer, the spread between episodes says too little about the noise.
constexpr Count least_held_episodes = 8;
/// The most of the returns' weight that may rest on the values that they are to judge.
constexpr double most_bootstrapped = 0.25;

}  // namespace

Holdout::Holdout(Problem problem, double share) : problem_(std::move(problem)) {
  const Log& log = *problem_.log();
  try {
    order_ = order_by_time(log);
  } catch (const Error&) {
    return;  // The log is not in the order of time, so it has no episodes.
  }
  for (const Index* start = order_.begin(); start != order_.end(); ++episodes_) {
    const Index* end = std::find_if(start + 1, order_.end(), [](Index e) { return e >= 0; });
    const auto number = static_cast<double>(episodes_);
    if (std::floor((number + 1) * share) > std::floor(number * share)) {
      held_.emplace_back(start, end);
    } else {
      std::transform(start, end, std::back_inserter(kept_), transition_of);
    }
    start = end;
  }
  if (log.discrete) ids_ = number_ids({log.states, log.next_states, log.second_next_states});
}

bool Holdout::terminates(Episode episode) const {
  const auto& terminated = problem_.log()->terminated;
  return !terminated.empty() && terminated[transition_of(episode.back())] != 0;
}

std::string Holdout::objection(double gamma) const {
  if (episodes_ == 0) return "the log is not made of episodes";
  if (held_episodes() < least_held_episodes) {
    return fmt::format("holding out {} of its {} episodes leaves too few to judge by",
                       held_episodes(), episodes_);
  }
  double steps = 0;
  double bootstrapped = 0;
  for (const Episode episode : held_) {
    const auto length = static_cast<double>(episode.size());
    steps += length;
    if (terminates(episode)) continue;
    bootstrapped += gamma < 1 ? (1 - std::pow(gamma, length)) / (1 - gamma) : length;
  }
  if (bootstrapped <= most_bootstrapped * steps) return {};
  return "the log's episodes are cut short too soon to show their returns";
}

std::vector<double> Holdout::squared_errors(const Vector& values, double gamma) const {
  const Log& log = *problem_.log();
  std::vector<double> errors;
  double steps = 0;
  for (const Episode episode : held_) {
    double squares = 0;
    double later = 0;
    for (auto step = episode.rbegin(); step != episode.rend(); ++step) {
      const Index t = transition_of(*step);
      const double value = values[log.discrete ? ids_.positions[0][t] : t];
      const bool cut = step == episode.rbegin() && !terminates(episode);
      later = cut ? value : log.rewards[t] + gamma * later;
      squares += (later - value) * (later - value);
      steps += cut ? 0 : 1;
    }
    errors.push_back(squares);
  }
  for (double& error : errors) error /= steps;
  return errors;
}

}  // namespace bellwether
