#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "io/logs.hpp"

namespace bellwether::testing {
namespace {

/// Episodes of these lengths on a ring of three states, each done at its last step.
std::string ring_log(const std::vector<int>& lengths, std::string_view episode = "episode") {
  std::string text = fmt::format("{},s,r,sp,done\n", episode);
  for (std::size_t e = 0; e < lengths.size(); ++e) {
    for (int t = 0; t < lengths[e]; ++t) {
      text += fmt::format("{},{},1,{},{}\n", e, t % 3, (t + 1) % 3, t + 1 == lengths[e]);
    }
  }
  return text;
}

void check_ends(const Log& log, int terminated, int truncated) {
  BOOST_TEST(std::ranges::count(log.terminated, 1) == terminated);
  BOOST_TEST(std::ranges::count(log.truncated, 1) == truncated);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(episodes)

BOOST_AUTO_TEST_CASE(a_step_leads_to_the_next_row_of_its_own_episode) {
  for (const char* text : {"episode,s,r,terminated\n0,1,1,0\n0,2,2,1\n1,3,3,0\n1,4,4,0\n",
                           "s,r,terminated\n1,1,0\n2,2,1\n3,3,0\n4,4,0\n",
                           "episode,t,s,r,done\n0,1,2,2,1\n1,0,3,3,0\n0,0,1,1,0\n1,1,4,4,0\n",
                           "env,episode,s,r,done\nb,0,1,1,0\nb,0,2,2,1\na,0,3,3,0\na,0,4,4,0\n"}) {
    BOOST_TEST_CONTEXT(text) {
      const Log log = log_of(text);
      check_log(log, {1, 2, 3}, {1, 2, 3}, {2, 2, 4}, {0, 1, 0});
      check_numbers(numbers(log.truncated), {0, 0, 1});
      check_numbers(numbers(log.episodes), {0, 0, 1});
    }
  }
}

BOOST_AUTO_TEST_CASE(shuffling_does_not_hide_a_time_limit) {
  // Each episode has points of its own, or all go round one ring of ids.
  const auto shuffled = [](const std::vector<int>& lengths, bool points) {
    Names rows;
    for (int e = 0; e < std::ssize(lengths); ++e) {
      const auto state = [&](int t) { return points ? 100 * e + t + 0.5 : t % 7; };
      for (int t = 0; t < lengths[e]; ++t) {
        rows.push_back(fmt::format("{},1,{},{}\n", state(t), state(t + 1), t + 1 == lengths[e]));
      }
    }
    std::ranges::shuffle(rows, std::mt19937(1));
    return std::accumulate(rows.begin(), rows.end(), std::string("s,r,sp,done\n"));
  };
  const std::string limited = shuffled({30, 12, 30, 30, 25}, true);
  check_log_refusal(limited, {"3 episodes", "30 steps", "--done terminated"});
  check_log_refusal(limited, {"no order"}, {.done = Done::time_limit});
  check_ends(log_of(limited, {.done = Done::terminated}), 5, 0);
  check_ends(log_of(shuffled({30, 12, 31, 30, 30}, true)), 5, 0);
  check_log_refusal(shuffled({30, 30}, false), {"line", "same transition"});
  check_ends(log_of(shuffled({7, 7, 7, 7}, false)), 4, 0);
}

BOOST_AUTO_TEST_CASE(episodes_are_never_joined) {
  for (const char* text :
       {"episode,s,r\n0,1,1\n0,2,2\n1,3,3\n1,4,4\n", "step,s,r\n0,1,1\n1,2,2\n0,3,3\n1,4,4\n",
        "s,r,timeout\n1,1,0\n2,2,1\n3,3,0\n4,4,1\n", "step,s,r\n0,1,1\n1,2,2\n5,3,3\n6,4,4\n",
        "episode,step,s,r\n0,0,1,1\n0,1,2,2\n0,0,3,3\n0,1,4,4\n",
        "env,episode,s,r\n0,0,1,1\n0,0,2,2\n1,0,3,3\n1,0,4,4\n"}) {
    BOOST_TEST_CONTEXT(text) { check_log(log_of(text), {1, 3}, {1, 3}, {2, 4}, {}); }
  }
  check_log_refusal("episode,s,r,done\n0,1,1,0\n1,3,3,0\n0,2,2,1\n", {"line 4", "--step-column"});
  check_log_refusal("step,s,r\n0,1,1\n0,3,3\n1,2,2\n1,4,4\n", {"line 3", "--episode-column"});
  check_log_refusal("step,s,r\n3,1,1\n0,3,3\n5,2,2\n2,4,4\n", {"shuffled"});
  check_log_refusal("user_id,s,r,done\n0,1,1,0\n1,3,3,1\n", {"user_id", "--episode-column"});
  check_log_refusal("s,r,terminated,hit_time_limit\n1,1,0,1\n3,3,1,0\n", {"--truncated-column"});
  check_log_refusal("s,r\n1,1\n2,2\n", {"--one-episode"});
  check_log(log_of("s,r\n1,1\n2,2\n", {.one_episode = true}), {1}, {1}, {2}, {});
}

BOOST_AUTO_TEST_CASE(a_last_row_without_a_reward_is_the_final_state) {
  for (const char* text : {"episode,s,r,terminated\n0,1,1,0\n0,2,,1\n1,3,3,0\n1,4,,0\n",
                           "episode,s,r,terminated\n0,1,1,1\n0,2,,\n1,3,3,0\n1,4,,\n"}) {
    BOOST_TEST_CONTEXT(text) { check_log(log_of(text), {1, 3}, {1, 3}, {2, 4}, {1, 0}); }
  }
  check_log_refusal("episode,s,r,done\n0,1,1,0\n0,2,,0\n0,3,1,1\n",
                    {"line 3", "reward is missing"});
  check_log_refusal("episode,s,r,done\n0,1,1,0\n0,2,1,1\n1,1,1,0\n1,2,,1\n", {"line 5"});
  check_log_refusal("episode,s,r,done\n0,1,,0\n0,2,1,1\n", {"line 2"});
}

BOOST_AUTO_TEST_CASE(unflagged_episodes_of_different_lengths_need_a_reason) {
  const char* text = "episode,s,r\n0,1,1\n1,2,2\n1,3,3\n";
  check_log_refusal(text, {"line 2", "--done terminated"});
  check_log(log_of(text, {.done = Done::terminated}), {1, 2, 3}, {1, 2, 3}, {1, 3, 3}, {1, 0, 1});
  check_log(log_of(text, {.done = Done::time_limit}), {1, 2}, {1, 2}, {1, 3}, {1, 0});
  check_log(log_of(text, {.done = Done::truncated}), {2}, {2}, {3}, {0});
}

BOOST_AUTO_TEST_CASE(they_need_it_even_if_the_log_has_successors) {
  const std::string text = "episode,s,r,sp\n0,1,1,8\n1,2,2,3\n1,3,3,9\n";
  check_log_refusal(text, {"line 2", "--done terminated"});
  check_ends(log_of(text, {.done = Done::terminated}), 2, 0);
  check_ends(log_of(text, {.done = Done::truncated}), 0, 2);
  check_ends(log_of("episode,s,r,sp\n0,2,2,3\n0,3,3,9\n1,1,1,9\n"), 0, 0);
  const std::string limited = "episode,s,r,sp,timeout\n0,1,1,9,0\n1,2,2,3,0\n1,3,3,2,1\n";
  check_log_refusal(limited, {"line 2", "--done terminated"});
  check_ends(log_of(limited, {.done = Done::terminated}), 1, 1);
}

BOOST_AUTO_TEST_CASE(ids_where_episodes_end_and_none_goes_on_are_terminal_without_a_flag) {
  const std::string ends = "episode,s,r,sp\n0,1,1,9\n1,2,1,9\n2,2,2,3\n2,3,3,9\n";
  check_ends(log_of(ends), 3, 0);
  check_ends(log_of("episode,s,r,sp\n0,0,1,9\n1,0,2,1\n1,1,3,9\n"), 2, 0);
  check_log_refusal(ends + "3,9,0,1\n", {"line 2", "--done terminated"});
}

BOOST_AUTO_TEST_CASE(a_lone_done_that_hides_a_time_limit_is_refused) {
  for (const char* episode : {"episode", "note"}) {
    const std::string text = ring_log({7, 2, 7, 5, 7}, episode);
    check_log_refusal(text, {"3 episodes", "7 steps", "time limit", "--done time-limit"});
    check_log_refusal(replaced(text, "done", "terminal"), {"time limit"});
    check_ends(log_of(text, {.done = Done::time_limit}), 2, 3);
    check_ends(log_of(text, {.done = Done::terminated}), 5, 0);
    check_ends(log_of(text, {.done = Done::truncated}), 0, 5);
    check_ends(log_of(replaced(text, "done", "terminated")), 5, 0);
    check_log_refusal(ring_log({100, 2, 100}, episode), {"time limit"});
  }
  check_log_refusal("s,r,done\n1,1,0\n2,1,1\n2,1,0\n1,1,1\n1,1,0\n1,1,1\n", {"time limit"});
  check_log_refusal("step,s,r,sp,done\n1,1,1,2,1\n1,1,1,2,1\n0,2,1,1,0\n1,1,1,1,1\n0,1,1,1,0\n",
                    {"time limit"});
}

BOOST_AUTO_TEST_CASE(a_lone_done_without_signs_of_a_limit_terminates) {
  check_ends(log_of(ring_log({7, 7, 7, 9})), 4, 0);
  check_ends(log_of(ring_log({7, 7, 2})), 3, 0);
  check_ends(log_of(ring_log({1, 1, 1}) + "9,1,1,0,false\n"), 3, 0);
  // The goal, 2, is reached in two steps every time, and never left.
  check_ends(log_of(ring_log({2, 2, 2, 2})), 4, 0);
}

BOOST_AUTO_TEST_CASE(done_beside_another_flag_is_what_that_flag_leaves) {
  const std::string rows = "1,1,2,1,1\n1,1,2,1,0\n";
  check_numbers(numbers(log_of("s,r,sp,done,timeout\n" + rows).terminated), {0, 1});
  check_numbers(numbers(log_of("s,r,sp,done,terminated\n" + rows).truncated), {0, 1});
  check_numbers(numbers(log_of("s,r,sp,terminal,timeout\n" + rows).terminated), {1, 1});
}

BOOST_AUTO_TEST_CASE(an_npz_log_has_the_names_of_d4rl) {
  std::vector<NamedArray> arrays{{"observations", {1, 2, 3, 4, 5, 6, 7, 8}, {4, 2}},
                                 {"actions", Numbers(8), {4, 2}},
                                 {"rewards", {1, 2, 3, 4}, {4, 1}},
                                 {"terminals", {0, 0, 0, 1}},
                                 {"timeouts", {0, 1, 0, 0}}};
  const LogFile steps = read_log_file(npz_with(arrays));
  check_log(steps.log, {1, 2, 5, 6, 7, 8}, {1, 3, 4}, {3, 4, 7, 8, 7, 8}, {0, 0, 1});
  BOOST_TEST((steps.ignored == Names{"actions"}));
  arrays.push_back({"next_observations", Numbers(8, 9), {4, 2}});
  check_numbers(numbers(read_transitions(npz_with(arrays)).next_states), Numbers(8, 9));
  arrays[3].values = {0, 1};
  check_refusal([&] { std::ignore = read_transitions(npz_with(arrays)); },
                {"terminals", "4 rewards"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bellwether::testing
