#include "support/rows.hpp"

#include <map>

namespace bellwether::testing {

Eigen::MatrixXd DenseRows::theta(double gamma) const { return gamma * next - phi; }

Eigen::MatrixXd DenseRows::weigh(const Eigen::MatrixXd& psi, const Eigen::MatrixXd& x) const {
  return psi.transpose() * (weights.asDiagonal() * x);
}

DenseRows dense_rows(const Log& log, const Features& features) {
  std::map<std::vector<double>, std::vector<Count>> groups;
  for (Count i = 0; i < log.size(); ++i) {
    const double* start = log.states.data() + i * log.dimension;
    groups[{start, start + log.dimension}].push_back(i);
  }
  const auto means = [&](const Eigen::MatrixXd& values, const Array<std::uint8_t>& left_out) {
    Eigen::MatrixXd result = Eigen::MatrixXd::Zero(std::ssize(groups), values.cols());
    Count row = 0;
    for (const auto& [start, members] : groups) {
      for (const Count i : members) {
        if (left_out.empty() || left_out[i] == 0) result.row(row) += values.row(i);
      }
      result.row(row++) /= static_cast<double>(members.size());
    }
    return result;
  };
  DenseRows rows;
  rows.phi = means(dense(features.rows(log.states)), {});
  rows.next = means(dense(features.rows(log.next_states)), log.terminated);
  rows.second = log.second_next_states.empty()
                    ? rows.next
                    : means(dense(features.rows(log.second_next_states)), log.second_terminated);
  rows.rewards = means(dense(log.rewards), {});
  rows.weights.resize(std::ssize(groups));
  double* weight = rows.weights.data();
  for (const auto& [start, members] : groups) *weight++ = static_cast<double>(members.size());
  return rows;
}

Log random_log(Random& random, const LogShape& shape) {
  const int dimension = shape.discrete ? 1 : shape.dimension;
  std::vector<double> places(static_cast<std::size_t>(shape.places) * dimension);
  for (std::size_t k = 0; k < places.size(); ++k)
    places[k] = shape.discrete ? static_cast<double>(k) : random.uniform();
  const auto draw_states = [&](bool every_place) {
    std::vector<double> states;
    for (Index i = 0; i < shape.transitions; ++i) {
      const Count place = every_place && i < shape.places ? i : random.integer(0, shape.places - 1);
      states.insert(states.end(), places.begin() + place * dimension,
                    places.begin() + (place + 1) * dimension);
    }
    return states;
  };
  const auto draw_ends = [&] {
    std::vector<std::uint8_t> ends(shape.transitions);
    for (std::uint8_t& end : ends) end = random.uniform() < 0.1 ? 1 : 0;
    return ends;
  };
  Log log{.dimension = dimension,
          .discrete = shape.discrete,
          .states = draw_states(true),
          .next_states = draw_states(false),
          .rewards = vector_of(random.normal(shape.transitions, 1)),
          .terminated = draw_ends()};
  if (shape.second_successors) {
    log.second_next_states = draw_states(false);
    log.second_terminated = draw_ends();
  }
  return log;
}

Model random_model(Random& random, Index states) {
  Entries p(states);
  std::vector<double> weights;
  for (Index s = 0; s < states; ++s) {
    for (int k = 0; k < 4; ++k) p.add(s, random.integer(0, states - 1), random.uniform(0.1, 0.25));
    weights.push_back(random.uniform(0.2, 2));
  }
  return {.transitions = p.matrix(),
          .rewards = vector_of(random.normal(states, 1)),
          .distribution = std::move(weights)};
}

Bounds unit_box(int dimension) {
  return {std::vector<double>(dimension, 0), std::vector<double>(dimension, 1)};
}

void check_refusal(const std::string& phrase, const std::function<void()>& call) {
  std::string message = "nothing was refused";
  try {
    call();
  } catch (const Error& error) {
    message = error.what();
  }
  BOOST_TEST(message.find(phrase) != std::string::npos,
             "'" << phrase << "' is not in: " << message);
}

}  // namespace bellwether::testing
