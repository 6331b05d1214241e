#include "io/files.hpp"

namespace bellwether::testing {

BOOST_AUTO_TEST_CASE(joined_files_share_their_names_and_keep_their_episodes_apart) {
  const auto first =
      file_with("first.csv",
                "episode,state,action,reward,next_state,terminated\n5,2,0,1,10,0\n5,10,1,2,2,1\n");
  const auto second = file_with(
      "second.csv", "episode,state,action,reward,next_state,terminated\n5,home,left,3,2,0\n");
  const Log log = read_log_files({first, second}).log;
  BOOST_TEST(log.state_names == (Names{"10", "2", "home"}), boost::test_tools::per_element());
  check_numbers(numbers(log.states), {1, 0, 2});
  check_numbers(numbers(log.next_states), {0, 1, 1});
  check_numbers(numbers(log.rewards), {1, 2, 3});
  check_numbers(numbers(log.terminated), {0, 1, 0});
  BOOST_TEST(log.action_names.at(static_cast<std::size_t>(log.actions[2])) == "left");
  BOOST_TEST((log.episodes[0] == log.episodes[1] && log.episodes[1] < log.episodes[2]));
}

BOOST_AUTO_TEST_CASE(files_that_do_not_fit_together_are_refused) {
  const auto xv = file_with("xv.csv", "x,v,reward,next_x,next_v\n0.5,1,1,0.25,2\n");
  const auto vx = file_with("vx.csv", "v,x,reward,next_v,next_x\n0.5,1,1,0.25,2\n");
  const auto ids = file_with("ids.csv", "state,reward,next_state\n1,1,2\n");
  check_refusal([&] { (void)read_log_files({xv, vx}); }, {"vx.csv", "v x", "x v"});
  check_refusal([&] { (void)read_log_files({xv, ids}); }, {"ids.csv", "dimension 1"});
  check_refusal([&] { (void)read_log_files({xv, ids, xv}); }, {"named twice"});
  const auto ends = file_with("ends.csv", "state,reward,next_state,terminated\n1,1,2,1\n");
  check_refusal(
      [&] {
        (void)read_log_files({ends, ids});
      },
      {"ids.csv", "no column for termination"});
}

BOOST_AUTO_TEST_CASE(an_episode_without_a_number_stops_at_the_end_of_its_file) {
  const auto first = file_with("first.csv", "state,reward,next_state\n0,1,1\n1,1,2\n");
  const auto second = file_with("second.csv", "state,reward,next_state\n2,1,0\n");
  check_numbers(numbers(read_log_files({first, second}).log.truncated), {0, 1, 1});
}

}  // namespace bellwether::testing
