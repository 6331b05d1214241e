#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <bit>
#include <cmath>
#include <csignal>
#include <random>
#include <set>

#include "io/logs.hpp"
#include "sparse/csr.hpp"

namespace bellwether::testing {
namespace {

namespace fs = std::filesystem;

class Draws {
 public:
  explicit Draws(unsigned seed) : engine_(seed) {}

  int below(int limit) { return static_cast<int>(engine_() % limit); }

  /// Short decimals, whole numbers, and finite doubles of any bits.
  Numbers doubles(Count count) {
    Numbers values(count);
    for (double& x : values) {
      x = below(2) == 0 ? std::bit_cast<double>(engine_())
                        : (below(4000) - 2000) / (below(2) == 0 ? 1e3 : 1);
      if (!std::isfinite(x) || below(20) == 0) x = below(2) == 0 ? -0.0 : 5e-324;
    }
    return values;
  }

  template <class T>
  std::vector<T> integers(Count count, int limit) {
    std::vector<T> values(count);
    for (T& x : values) x = static_cast<T>(below(limit));
    return values;
  }

  Log log(bool discrete) {
    const int n = 1 + below(30);
    Log log{.dimension = discrete ? 1 : 2 + below(11), .discrete = discrete, .rewards = doubles(n)};
    const auto states = [&] {
      return discrete ? integers<double>(n, 1'000'000'000) : doubles(Count{n} * log.dimension);
    };
    log.states = states();
    log.next_states = states();
    if (below(2) == 0) log.second_next_states = states();
    if (below(2) == 0) log.episodes = integers<double>(n, 9);
    if (below(2) == 0) log.actions = integers<double>(n, 4);
    for (auto* flags : {&log.terminated, &log.truncated, &log.second_terminated}) {
      if (below(2) == 0) *flags = integers<std::uint8_t>(n, 2);
    }
    return log;
  }

 private:
  std::mt19937_64 engine_;
};

void check_same_log(const Log& got, const Log& want) {
  BOOST_TEST((got.dimension == want.dimension && got.discrete == want.discrete));
  for (const auto part : {&Log::states, &Log::next_states, &Log::rewards, &Log::episodes,
                          &Log::actions, &Log::second_next_states}) {
    check_numbers(numbers(got.*part), numbers(want.*part));
  }
  for (const auto part : {&Log::terminated, &Log::truncated, &Log::second_terminated}) {
    check_numbers(numbers(got.*part), numbers(want.*part));
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(round_trips)

BOOST_AUTO_TEST_CASE(vectors_keep_every_bit) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    Draws draws(seed);
    const Numbers values = draws.doubles(seed == 0 ? 60'000 : 1 + draws.below(4));
    for (const char* name : {"w.csv", "w.mtx", "w.NPY", "w.bin"}) {
      BOOST_TEST_CONTEXT(name << " with seed " << seed) {
        if (seed % 3 == 0) write_weights(scratch(name), values);
        if (seed % 3 == 1) write_values(scratch(name), values);
        if (seed % 3 == 2) write_vector(scratch(name), values);
        check_numbers(numbers(read_vector(scratch(name))), values);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(matrices_keep_every_bit) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    Draws draws(seed);
    const int most = seed == 0 ? 900 : 9;
    Csr csr{most - draws.below(9)};
    for (int rows = most - draws.below(9); rows > 0; --rows) {
      for (Index j = draws.below(12); j < csr.cols; j += 1 + draws.below(12))
        csr.push(j, draws.doubles(1)[0]);
      csr.end_row();
    }
    const Matrix matrix = adopt(std::move(csr));
    for (const char* name : {"A.mtx", "A.npz", "A.bin"}) {
      BOOST_TEST_CONTEXT(name << " with seed " << seed) {
        write_matrix(scratch(name), matrix);
        const Matrix read = read_matrix(scratch(name));
        BOOST_TEST((read.cols() == matrix.cols() && read.entries() == matrix.entries()));
        check_numbers(numbers(read), numbers(matrix));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(logs_keep_every_bit) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Log log = Draws(seed).log(seed % 2 == 0);
    for (const char* name : {"log.csv", "log.npz"}) {
      BOOST_TEST_CONTEXT(name << " with seed " << seed) {
        write_transitions(scratch(name), log);
        Log want = log;
        if (log.terminated.empty()) want.terminated = Buffer<std::uint8_t>(log.episodes.size(), 0);
        check_same_log(read_transitions(scratch(name)), want);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(models_come_back_from_every_listing) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Draws draws(seed);
    const int states = 2 + draws.below(6);
    const int actions = 2 + draws.below(3);
    Numbers p(Count{states} * actions * states);
    Numbers rewards(Count{states} * actions);
    std::string lines;
    std::string reward_lines;
    std::string table = "from,action,to,probability,reward\n";
    for (int row = 0; row < states * actions; ++row) {
      const int eighths = 1 + draws.below(7);
      for (int k = 0, to = draws.below(states); k < 2; ++k, to = (to + 1) % states) {
        const int share = k == 0 ? eighths : 8 - eighths;
        const int reward = draws.below(100);
        const std::string entry = fmt::format("{} {} {} ", row / actions, row % actions, to);
        lines += fmt::format("{}{}/8\n", entry, share);
        reward_lines += fmt::format("{}{}\n", entry, reward);
        table += fmt::format("{}{},{}\n", replaced(entry, " ", ","), share / 8.0, reward);
        p[row * states + to] = share / 8.0;
        rewards[row] += share / 8.0 * reward;
      }
    }
    const std::string header =
        fmt::format("{} {} {}\n", states, rewards.size(), 2 * rewards.size());
    for (const ModelPaths& paths :
         {ModelPaths{file_with("table.csv", table)},
          {file_with("prism.tra", header + lines),
           {file_with("prism.trew", header + reward_lines)}},
          {file_with("storm.tra", "mdp\n" + lines), {file_with("storm.rew", reward_lines)}}}) {
      const Model model = read_model(paths);
      check_numbers(numbers(model.transitions), p);
      check_numbers(numbers(model.rewards), rewards);
    }
  }
}

BOOST_AUTO_TEST_CASE(text_ids_stay_text_in_a_spreadsheet_and_come_back) {
  const std::set<std::string> sorted{"=1+1", "+a", "-a",  "@x", "007", "1e5",        "3-4", "MAR1",
                                     "TRUE", "NA", "'=x", "'x", " x ", "a,\"b\"\nc", "# x", "é",
                                     "12",   "e1", "w",   "x",  "y",   "z",          "2.0"};
  const Names ids(sorted.begin(), sorted.end());
  Numbers states;
  while (states.size() < ids.size()) states.push_back(static_cast<double>(states.size()));
  const Log log{.discrete = true,
                .states = states,
                .next_states = states,
                .rewards = states,
                .state_names = ids};
  write_transitions(scratch("log.csv"), log);
  BOOST_TEST(read_transitions(scratch("log.csv")).state_names == ids,
             boost::test_tools::per_element());

  write_values(scratch("v.csv"), {1e6, 0.1, 3, 4},
               {{.name = "state", .text = {"=1+1", "007", "12", "a,b"}}});
  BOOST_TEST(content_of(scratch("v.csv")) ==
             "state,value\n'=1+1,1000000\n'007,0.1\n12,3\n\"a,b\",4\n");
}

BOOST_AUTO_TEST_CASE(a_failed_write_leaves_the_old_file_and_nothing_else) {
  fs::create_directory(scratch("full"));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1000, before.rlim_max};
  for (const char* name : {"full/log.csv", "full/log.npz"}) {
    const fs::path path = file_with(name, "old");
    check_output(path, Output::log);
    const Log log{
        .states = Numbers(900, 1), .next_states = Numbers(900, 1), .rewards = Numbers(900, 1)};
    std::signal(SIGXFSZ, SIG_IGN);
    check_refusal(
        [&] {
          setrlimit(RLIMIT_FSIZE, &small);
          const std::shared_ptr<void> restore(nullptr,
                                              [&](void*) { setrlimit(RLIMIT_FSIZE, &before); });
          write_transitions(path, log);
        },
        {name, "cannot be written"});
    BOOST_TEST(content_of(path) == "old");
  }
  BOOST_TEST(std::distance(fs::directory_iterator(scratch("full")), {}) == 2);
}

BOOST_AUTO_TEST_CASE(writing_keeps_a_link_and_the_permissions) {
  for (const std::string extension : {".mtx", ".npz"}) {
    const fs::path target = file_with("private" + extension, "old");
    const fs::path link = scratch("link" + extension);
    fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink(target.filename(), link);
    write_matrix(link, adopt({1, {0, 1}, {0}, {5}}));
    check_numbers(numbers(read_matrix(target)), {5});
    BOOST_TEST((fs::is_symlink(link) && fs::status(target).permissions() ==
                                            (fs::perms::owner_read | fs::perms::owner_write)));
  }
}

BOOST_AUTO_TEST_CASE(a_bad_output_path_is_refused_early) {
  fs::create_directory(scratch("folder.csv"));
  check_refusal([] { check_output(scratch("w.xlsx"), Output::vector); }, {".csv .mtx .npy"});
  check_refusal([] { check_output(scratch("absent/w.csv"), Output::vector); }, {"No such file"});
  check_refusal([] { check_output(scratch("folder.csv"), Output::vector); }, {"directory"});
  BOOST_TEST_REQUIRE(mkfifo(scratch("pipe.npz").c_str(), 0600) == 0);
  check_refusal([] { check_output(scratch("pipe.npz"), Output::matrix); }, {"to a pipe"});
  check_output(scratch("new.csv"), Output::vector);
  BOOST_TEST(!fs::exists(scratch("new.csv")));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace bellwether::testing
