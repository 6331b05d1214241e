#include <fmt/core.h>
#include <sys/stat.h>

#include <thread>

#include "io/logs.hpp"

namespace bellwether::testing {
namespace {

const std::string clean_header = "state,reward,next_state,terminated\n";
const std::string clean_rows = "0,1.5,1,False\n1,-2.25,2,False\n2,4,0,True\n";
const std::string clean_log = clean_header + clean_rows;

void check_clean(const std::string& text, const ReadOptions& options = {}) {
  BOOST_TEST_CONTEXT(text) {
    const Log log = log_of(text, options);
    BOOST_TEST((log.discrete && log.state_names.empty()));
    check_log(log, {0, 1, 2}, {1.5, -2.25, 4}, {1, 2, 0}, {0, 0, 1});
  }
}

/// Several chunks of rows, with a note in each that holds `in_note`.
std::string long_log(int rows, std::string_view in_note) {
  std::string text = "state,note,reward,next_state\n";
  for (int i = 0; i < rows; ++i) {
    text += fmt::format("{},\"1,a,2,3{}4,b,5,6\",{}.5,{}\n{}", i % 977, in_note, i, (i + 1) % 977,
                        i % 1000 == 0 ? "\n" : "");
  }
  return text;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(csv_logs)

BOOST_AUTO_TEST_CASE(every_way_of_saving_gives_the_same_log) {
  const std::string from_r =
      "\"s\" \"r\" \"sp\" \"done\"\n\"1\" 0 1.5 1 FALSE\n\"2\" 1 -2.25 2 FALSE\n\"3\" 2 4 0 "
      "TRUE\n";
  const std::string semicolons = replaced(replaced(clean_log, ",", ";"), ".", ",");
  for (const std::string& text :
       Names{clean_log,
             "\xEF\xBB\xBF" + replaced(clean_log, "\n", "\r\n"),
             replaced(clean_log, "\n", "\r"),
             clean_log.substr(0, clean_log.size() - 1),
             semicolons,
             "sep=;\n" + semicolons,
             replaced(clean_log, ",", "\t"),
             replaced(clean_log, ",", " , "),
             replaced(clean_log, ",", "|"),
             "# " + replaced(clean_log, ",", "  "),
             replaced(clean_log, "\n", ",\n"),
             "The state and reward of run 7, \"second\" try\nrate,0.1\n\n" + clean_log,
             replaced(clean_log, "\n1,", "\n,,,\n  \n# paused\n" + clean_header + "1,"),
             '"' + replaced(replaced(clean_log, ",", "\",\""), "\n", "\"\n\"") + '"',
             replaced(replaced(clean_log, "1.5", "\"1,5\""), "-2.25", "\"-2,25\""),
             replaced(replaced(clean_log, "1.5", "+15E-1"), "-2.25", "\u22122.25"),
             replaced(replaced(clean_log, "False", "0"), "True", "1.0"),
             replaced(replaced(semicolons, "False", "FALSCH"), "True", "WAHR"),
             from_r,
             "s,r,sp,done\n[0],[1.5],[1],[False]\n[1],tensor(-2.25),[2],[0]\n[2],4,[0],[ True]\n",
             "s,r,sp,mask\n0,1.5,1,1\n1,-2.25,2,1\n2,4,0,0\n",
             gzipped(clean_log)}) {
    check_clean(text);
  }
}

BOOST_AUTO_TEST_CASE(columns_are_found_by_their_usual_names) {
  for (const char* header :
       {"s,r,sp,done", "S,R,S',D", "obs,rew,next_obs,terminal", "s,r,s2,d",
        "S_t,R_{t+1},S_{t+1},done", "old_state,r,new_state,done",
        " STATE , Reward (EUR) , Next State ,Is Terminal", "from,reward,to,done",
        "observations,rewards,next_observations,terminals", "x,r,x_next,done", "s_t,r_t,s_tp1,done",
        "State,Reward,NextState,Terminal", "s,r,s_,done"}) {
    check_clean(header + ('\n' + clean_rows));
  }
}

BOOST_AUTO_TEST_CASE(options_name_columns_outright) {
  check_clean(
      "here,gain,there,stop\n" + clean_rows,
      {.columns = {
           .state = {"here"}, .next_state = {"There"}, .reward = "gain", .terminated = "stop"}});
  const Log log = log_of("q_a,q_b,r,z_a,z_b\n1,2,3,4,5\n",
                         {.columns = {.state = {"q_*"}, .next_state = {"z_*"}}});
  check_log(log, {1, 2}, {3}, {4, 5}, {});
  check_log_refusal(clean_log, {"\"gain\"", "--reward-column"}, {.columns = {.reward = "gain"}});
}

BOOST_AUTO_TEST_CASE(the_used_and_ignored_columns_are_told) {
  const LogFile file =
      read_log_file(file_with("log.csv", ",x,y,r,note,next_y,next_x\n0,1.5,2,3,5\" nail,5,4\n"));
  check_log(file.log, {1.5, 2}, {3}, {4, 5}, {});
  BOOST_TEST((file.log.axis_names == Names{"x", "y"}));
  BOOST_TEST((file.ignored == Names{"column 1", "note"}));
  BOOST_TEST_REQUIRE(file.used.size() == 3U);
  BOOST_TEST(
      (file.used[2].role == "next_state" && file.used[2].columns == Names{"next_x", "next_y"}));
}

BOOST_AUTO_TEST_CASE(coordinates_are_paired_with_their_successors) {
  for (const char* text :
       {"obs_1,obs_0,r,next_obs_0,next_obs_1\n2,1,3,4,5\n", "s0,s1,r,sp0,sp1\n1,2,3,4,5\n",
        "r,c,reward,next_r,next_c\n1,2,3,4,5\n", "s,i,reward,next_s,next_i\n1,2,3,4,5\n",
        "s,r,sp\n\"[1, 2]\",3,\"[4.0, 5]\"\n", "s,r,sp\n[1. 2.],3,\"[ 4.\n 5.]\"\n",
        "s,r,sp\n\"(np.int64(1), 2)\",3,\"array([4., 5.], dtype=float32)\"\n"}) {
    BOOST_TEST_CONTEXT(text) {
      const Log log = log_of(text);
      BOOST_TEST((log.dimension == 2 && !log.discrete));
      check_log(log, {1, 2}, {3}, {4, 5}, {});
    }
  }
}

BOOST_AUTO_TEST_CASE(ids_that_a_double_would_merge_stay_apart) {
  const Log text = log_of("s,a,r,sp\nb,left,1,\"a, \"\"é\"\"\"\n10,right,1,b\n");
  BOOST_TEST((text.state_names == Names{"10", "a, \"é\"", "b"} &&
              text.action_names == Names{"left", "right"}));
  check_log(text, {2, 0}, {1, 1}, {1, 2}, {});
  BOOST_TEST((log_of("s,r,sp\n9007199254740993,1,9007199254740992\n20,1,3.0\n").state_names ==
              Names{"3", "20", "9007199254740992", "9007199254740993"}));
  BOOST_TEST((log_of("s,r,sp\n011,1,0011\n0011,1,011\n").state_names == Names{"011", "0011"}));
  BOOST_TEST(log_of("s,r,sp\nNew York,1,New\xC2\xA0York\n").state_names.size() == 1U);
  check_log_refusal("s,r,sp\n0.5,1,1.5\n1.5,1,02\n", {"line 3", "--states ids"});
  check_log_refusal("s,r,sp\n01,1,2\n02,1,1\n", {"never left", "--states ids"});
  check_log_refusal("s,r,sp\nUp,1,Down\nDown,1,up\n", {"line 3", "never left"});
  const ReadOptions ids{.states = StateKind::ids};
  BOOST_TEST((log_of("s,r,sp\n\"(1, 2)\",1,NA\n", ids).state_names == Names{"(1, 2)", "NA"}));
  BOOST_TEST((log_of("s,r,sp\n1.1,1,1.10\n", ids).state_names == Names{"1.1", "1.10"}));
  BOOST_TEST(!log_of(clean_log, {.states = StateKind::points}).discrete);
}

BOOST_AUTO_TEST_CASE(only_a_terminal_successor_may_be_missing) {
  check_log(log_of("s,r,sp,done\n3,1,4.0,0\n4,2,,1\n"), {3, 4}, {1, 2}, {4, 4}, {0, 1});
  check_log_refusal("s,r,sp,done\n3,1,4,0\n4,2,None,0\n", {"line 3", "next_state is missing"});
}

BOOST_AUTO_TEST_CASE(a_bad_cell_is_refused_with_its_line) {
  for (const char* bad : {"nan", "", "inf", "1e999", "#DIV/0!", "about 2", "(2.25)", "2.25-",
                          "2,25", "\"2\"5", "\"2"}) {
    check_log_refusal(replaced(clean_log, "-2.25", bad), {"log.csv: line 3:"});
  }
  check_log_refusal(replaced(clean_log, "\n1,", "\nabout 1,"), {"line 3:", "--states ids"});
  check_log_refusal(replaced(clean_log, "True", "2"), {"line 4:", "neither true nor false"});
  check_log_refusal(clean_log.substr(0, clean_log.size() - 7), {"line 4:", "cut short"});
  check_log_refusal("s,r,sp\r\n[1 2],3,[4 5]\r\n[1 ... 2],3,[4 5]\r\n", {"line 3:", "list of 2"});
}

BOOST_AUTO_TEST_CASE(a_mark_that_may_divide_thousands_is_not_guessed) {
  check_log_refusal("s,r,sp\n0,\"1,234\",1\n", {"line 2", "--decimal comma"});
  check_log_refusal("s;r;sp\n0;1.234;1\n", {"line 2", "--decimal point"});
  check_log_refusal("s;r;sp\n0;2,5;1\n0;1.234;1\n", {"line 3", "thousands"});
  check_log_refusal("s,r,sp\n0,2.5,1\n0,\"1,234\",1\n", {"line 3", "thousands"});
  check_log_refusal("s,r,sp\n\"1,2\",1,\"2,2\"\n", {"--states ids"});
  BOOST_TEST(log_of("s,r,sp\n0,\"1,234\",1\n", {.decimal = Decimal::comma}).rewards[0] == 1.234);
  BOOST_TEST(log_of("s;r;sp\n0;1.234;1\n", {.decimal = Decimal::point}).rewards[0] == 1.234);
  BOOST_TEST(log_of("s;r;sp\n0;1,234;1\n").rewards[0] == 1.234);
}

BOOST_AUTO_TEST_CASE(an_ambiguous_header_names_the_flag_that_settles_it) {
  check_log_refusal(replaced(clean_log, "reward", "cost"), {"--reward-column", "\"cost\""});
  check_log_refusal("state,obs,r,next_state\n1,2,3,4\n", {"--state-column"});
  check_log_refusal("s,reward,Reward,sp\n1,2,3,4\n", {"could both be the reward"});
  check_log_refusal("prev_state,r,state,done\n1,2,3,1\n", {"--state-column"});
  check_log_refusal("state,r,landing_state,done\n1,2,3,1\n", {"--next-state-column"});
  check_log_refusal("s1,r,s2,done\n1,2,3,1\n", {"--next-state-column"});
  check_log_refusal("s,r,sp,t\n1,2,3,0\n3,2,1,1\n", {"--terminated-column"});
  check_log_refusal("s,r,sp,goal_done\n1,2,3,1\n", {"goal_done", "--ignore"});
  check_log_refusal("s,r,next_place,done\n1,2,3,1\n", {"next_place", "--next-state-column"});
  check_log_refusal("x,r,next_x,next_y\n1,2,3,1\n", {"next_y"});
  check_log_refusal("from,to,count,reward\n1,2,5,1\n", {"count", "--model"});
  check_log_refusal("from,to,probability,reward\n1,2,0.5,1\n", {"--model"});
  BOOST_TEST(log_of("s,r,sp,goal_done\n1,2,3,1\n", {.columns = {.ignore = {"goal_done"}}}).size() ==
             1);
}

BOOST_AUTO_TEST_CASE(what_is_not_a_utf8_log_is_refused_by_name) {
  check_log_refusal("", {"empty"});
  check_log_refusal(clean_header, {"no transitions"});
  check_log_refusal("\xFF\xFE" + clean_log, {"UTF-16", "UTF-8"});
  check_log_refusal(clean_log + "caf\xE9,1,2,True\n", {"line 5", "0xE9", "UTF-8"});
  check_log_refusal(std::string("s\0,\0", 4), {"UTF-8"});
  check_log_refusal("\x80\x04\x95", {"pickle"});
  check_log_refusal(gzipped(clean_log).substr(0, 60), {"gzip", "cut short"});
  check_refusal([] { std::ignore = read_transitions(scratch("absent.csv")); },
                {"absent.csv", "No such file"});
  check_refusal([] { std::ignore = read_transitions(scratch("")); }, {"directory"});
}

BOOST_AUTO_TEST_CASE(input_past_a_limit_is_refused) {
  check_log_refusal(gzipped(std::string(1 << 20, '0'), 300), {"limit of 250 times"});
  check_log_refusal(clean_log + std::string(66 << 20, '0'), {"line 5", "limit of 64 MiB"});
  check_log_refusal(std::string(2'000'000, ',') + "r", {"limit of 1000000 columns"});
}

BOOST_AUTO_TEST_CASE(a_pipe_is_read_like_a_file) {
  const std::string packed = gzipped(clean_log);
  BOOST_TEST_REQUIRE(mkfifo(scratch("pipe").c_str(), 0600) == 0);
  const std::jthread writer([&] { file_with("pipe", packed); });
  check_numbers(numbers(read_transitions(scratch("pipe")).rewards), {1.5, -2.25, 4});
}

BOOST_AUTO_TEST_CASE(chunks_and_threads_do_not_change_the_log) {
  constexpr int rows = 100'000;
  Numbers rewards(rows);
  for (int i = 0; i < rows; ++i) rewards[i] = i + 0.5;
  for (const char* in_note : {" ", "\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n"}) {
    const Log log = log_of(long_log(rows, in_note) + "end,,-1,0\n", {.execution = {.threads = 3}});
    BOOST_TEST_REQUIRE(log.size() == rows + 1);
    check_numbers({log.rewards.begin(), log.rewards.end() - 1}, rewards);
    int wrong = 0;
    for (int i = 0; i < rows; ++i)
      wrong += log.state_names[static_cast<std::size_t>(log.states[i])] != std::to_string(i % 977)
                   ? 1
                   : 0;
    BOOST_TEST(wrong == 0);
  }
  check_log_refusal(long_log(rows, " ") + "1,,x,0\n", {"line 100102:"},
                    {.execution = {.threads = 3}});
}

BOOST_AUTO_TEST_CASE(reading_can_be_cancelled) {
  BOOST_CHECK_THROW(
      log_of(clean_log, {.execution = {.progress = [](const Progress&) { return false; }}}),
      Cancelled);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bellwether::testing
