// Tables with a row to a state, as pandas and people write them.

#include <boost/test/unit_test.hpp>

#include "cli/run.hpp"

namespace bellwether::testing {
namespace {

using Row = std::vector<double>;

struct Tables : Tool {
  Tables() {
    write("ring.csv", "state,reward,next_state\n0,1,1\n1,2,2\n2,4,0\n");
    write("even.csv", "state,reward,next_state\n0,1,2\n2,2,4\n4,4,0\n");
    write("P.csv", ",sun,rain\nsun,0.75,0.25\nrain,0.5,0.5\n");
    write("R.csv", "state,reward\nrain,0\nsun,1\n");
  }

  /// The values that `solve` gives, with `text` as table.csv.
  [[nodiscard]] Row solved(const std::string& arguments, const std::string& text = "") const {
    write("table.csv", text);
    json("solve --gamma 0.5 --values v.csv " + arguments);
    return last_column("v.csv");
  }

  void refuses_table(const std::string& arguments, const std::string& text,
                     const std::string& cause) const {
    write("table.csv", text);
    refuses("solve --gamma 0.5 " + arguments, cause);
  }

  /// Phi w at the states in `text`.
  [[nodiscard]] Row evaluated(const std::string& arguments, const std::string& text) const {
    write("at.csv", text);
    return json("evaluate --weights w.csv --at at.csv " + arguments)["values"].get<Row>();
  }
};

const std::string weather = "--model P.csv --rewards R.csv ";
const std::string by_table = " --features table.csv";

BOOST_FIXTURE_TEST_SUITE(labelled_tables, Tables)

BOOST_AUTO_TEST_CASE(the_header_that_pandas_invents_is_not_a_state) {
  const std::string ring = "ring.csv" + by_table;
  for (const auto& [header, rows] : {std::pair("0\n", "1.0\n2.0\n5.0\n"),
                                     {"0,1\n", "0.5,0.25\n1.5,0.1\n2.5,0.7\n"},
                                     {"0,1\n", "True,False\nTrue,False\nFalse,True\n"},
                                     {"0,1,2\n", "1,0,0\n0,1,0\n0,0,1\n"}}) {
    BOOST_TEST(solved(ring, header + std::string(rows)) == solved(ring, rows));
  }
  BOOST_TEST(solved(weather + by_table, "0\n1\n3\n") == solved(weather + by_table, "1\n3\n"));
  BOOST_TEST(solved(ring, "0,1\n1,0\n1,0\n") == solved(ring, "a,b\n0,1\n1,0\n1,0\n"));
  // This could also be a row too many, for a state that the log never reached.
  refuses_table(ring, "0,1\n1,0\n1,0\n0,1\n", "pandas");
  refuses_table(ring, "0\n1.0\n2.0\n", "2 rows");
}

BOOST_AUTO_TEST_CASE(a_typed_system_and_start_keep_their_first_row) {
  write("A.csv", "0,1\n-1.0,-0.5\n");
  write("b.csv", "0\n1.0\n");
  BOOST_TEST(run("solve --matrix A.csv --rhs b.csv --w0 b.csv").exit == 0);
}

BOOST_AUTO_TEST_CASE(nor_is_it_a_vertex_or_a_simplex) {
  write("w.csv", "1\n2\n4\n16\n");
  for (const char* above_vertices : {"", "0,1\n"}) {
    for (const char* above_simplices : {"", "0,1,2\n"}) {
      write("v.csv", above_vertices + std::string("0,1\n0,0\n1,0\n1,1\n"));
      write("s.csv", above_simplices + std::string("0,1,3\n1,2,3\n"));
      BOOST_TEST(evaluated("--features mesh:v.csv,s.csv", "x,y\n0.5,0.5\n0.5,0.25\n") ==
                 Row({9, 6}));
    }
  }
  write("s.csv", "0,1,2\n0,2,3\n");
  BOOST_TEST(evaluated("--features mesh:v.csv,s.csv", "x,y\n0,0\n") == Row{2});
}

BOOST_AUTO_TEST_CASE(new_states_keep_their_number_and_their_order) {
  write("w.csv", "weight\n0\n8\n");
  const std::string line = "--features kuhn:2 --bounds 0:8 --periodic none";
  for (const char* text :
       {"x\n4.0\n2.0\n4.0\n", ",x\n7,4\n3,2\n7,4\n", ",state\n2,4\n1,2\n0,4\n"}) {
    BOOST_TEST(evaluated(line, text) == Row({4, 2, 4}));
  }
  BOOST_TEST(evaluated(line, "0\n0.5\n1\n") == Row({0, 0.5, 1}));
  for (const char* text : {"0\n4\n2\n", "0\n0.5\n1.0\n"}) {
    write("at.csv", text);
    refuses("evaluate --weights w.csv --at at.csv " + line, "pandas");
  }
}

BOOST_AUTO_TEST_CASE(labelled_rows_go_to_the_states_of_their_names) {
  for (const std::string flags :
       {" --features table.csv", "--features polynomial:0 --bounds 0:1 --psi table.csv"}) {
    const Row want = solved(weather + flags, "1\n3\n");
    BOOST_TEST(solved(weather + flags, "state,x\nsun,1\nrain,3\n") == want);
    BOOST_TEST(solved(weather + flags, "state,x\nrain,3\nsun,1\n") == want);
    refuses_table(weather + flags, "state,x\nsnow,3\nsun,1\n", "rain");
  }
  const std::string even = "even.csv" + by_table;
  const Row want = solved(even, "1\n2\n3\n");
  BOOST_TEST(solved(even, "state,x\n0,1\n2,2\n4,3\n6,4\n8,5\n") == want);
  BOOST_TEST(solved(even, "state,x\n0,1\n1,9\n2,2\n3,9\n4,3\n") == want);
  BOOST_TEST(solved(even, ",x\n0,1\n1,2\n2,3\n") == want);
  refuses_table(even, "state,x\n0,1\n2,2\n5,3\n", "is not among");
  refuses_table(even, "state,x\n0,1\n1,2\n2,3\n", "is not among");
}

BOOST_AUTO_TEST_CASE(the_values_of_a_model_serve_as_its_truth) {
  const Row values = solved(weather);
  write("sorted.csv", "state,value\nrain," + nlohmann::json(values[1]).dump() + "\nsun," +
                          nlohmann::json(values[0]).dump());
  const std::string study = "study --gamma 0.5 --features polynomial:0 --bounds 0:1 " + weather;
  json(study + "--truth v.csv --out a.csv");
  json(study + "--truth sorted.csv --out b.csv");
  BOOST_TEST(read("a.csv") == read("b.csv"));
}

BOOST_AUTO_TEST_CASE(a_model_places_its_states_as_a_log_does) {
  const std::string model = "--model table.csv --features polynomial:1";
  write("log.csv", "state,reward,next_state\n0,1,1\n1,2,10\n10,4,0\n");
  const Row want = solved("log.csv --features polynomial:1");
  const Row got = solved(model + " --out w.csv", "from,to,p,r\n0,1,1,1\n1,10,1,2\n10,0,1,4\n");
  for (int s = 0; s < 3; ++s) BOOST_TEST(got[s] == want[s], boost::test_tools::tolerance(1e-7));
  BOOST_TEST(evaluated(model + " --bounds=data", "state\n10\n")[0] == want[2],
             boost::test_tools::tolerance(1e-7));
  refuses_table(model, "from,to,p,r\nlow,mid,1,1\nmid,high,1,2\nhigh,low,1,4\n", "ids are text");
}

BOOST_AUTO_TEST_CASE(rows_that_lack_probability_are_reported) {
  write("P.csv", "0.33,0.33,0.33\n0.5,0.25,0\n0,0,0\n");
  write("R.csv", "1\n1\n1\n");
  BOOST_TEST(run("solve --gamma 0.5 " + weather).says("2 rows sum to less than 1, by up to 0.25."));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace bellwether::testing
