#include <boost/test/unit_test.hpp>

#include "cli/run.hpp"

namespace bellwether::testing {

BOOST_FIXTURE_TEST_SUITE(usage, Tool)

BOOST_AUTO_TEST_CASE(help_lists_the_commands_and_the_choices) {
  BOOST_TEST(run("--help").says("analyze"));
  const Finished help = run("solve --help");
  BOOST_TEST(help.exit == 0);
  BOOST_TEST(help.says("gridworld"));
  BOOST_TEST(help.says("kuhn:"));
}

BOOST_AUTO_TEST_CASE(faulty_flags_are_named) {
  write("log.csv", loop_log);
  refuses("", "no command");
  refuses("slove", "slove");
  refuses("solve --gamma 0.5", "no problem");
  refuses("solve log.csv", "--gamma");
  refuses("solve log.csv --gamma 1.5", "gamma");
  refuses("solve log.csv --gamma nan", "not a number");
  refuses("solve log.csv --gamma 0,9", "not a number");
  refuses("solve log.csv --gamma 0.5 --example baird", "Give one");
  refuses("solve log.csv --gamma 0.5 --method h2", "beta");
  refuses("solve log.csv --gamma 0.5 --solver lu", "direct");
  refuses("solve log.csv --gamma 0.5 --bounds 3", "LO:HI");
  refuses("solve log.csv --gamma 0.5 --rewards R.mtx", "--model");
  refuses("solve log.csv --gamma 0.5 --out ''", "--out");
  refuses("solve --matrix A.mtx --rhs b.mtx --method rg", "--method");
  refuses("iterate log.csv --gamma 0.5 --sweeps 1.5", "whole number");
  refuses("iterate log.csv --gamma 0.5 --alpha -1", "learning rate");
  refuses("export log.csv", "--out-log");
  refuses("export log.csv --out-model P.mtx", "--out-log");
}

BOOST_AUTO_TEST_CASE(bad_input_leaves_existing_files_as_they_were) {
  write("w.csv", "kept");
  write("log.csv", loop_log);
  write("nan.csv", "state,reward,next_state\n0,nan,0\n");
  write("short.csv", "1\n2\n");
  refuses("solve missing.csv --gamma 0.5 --out w.csv", "missing.csv");
  refuses("solve nan.csv --gamma 0.5 --out w.csv", "nan.csv");
  refuses("solve log.csv --gamma 0.5 --w0 short.csv --out w.csv", "short.csv: it has 2 entries");
  refuses("solve --example garnet:2000000000 --gamma 0.5 --out w.csv", "memory");
  refuses("solve log.csv --gamma 0.5 --out w.csv --values nowhere/v.csv", "nowhere");
  refuses("solve log.csv --gamma 0.5 --out w.csv --values ./w.csv", "the file of --out");
  refuses("solve log.csv --gamma 0.5 --values ./log.csv", "an input");
  BOOST_TEST(read("w.csv") == "kept");
  BOOST_TEST(read("log.csv") == loop_log);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bellwether::testing
