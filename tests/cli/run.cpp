#include "cli/run.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace bellwether::testing {
namespace {

const std::string tool_command = "exec '" BELLWETHER_TOOL_PATH "' ";

std::filesystem::path new_folder() {
  std::string name = std::filesystem::temp_directory_path() / "bellwether-XXXXXX";
  BOOST_REQUIRE(mkdtemp(name.data()) != nullptr);
  return name;
}

}  // namespace

Tool::Tool() : folder(new_folder()) {}

Tool::~Tool() { std::filesystem::remove_all(folder); }

pid_t Tool::start(const std::string& command) const {
  const std::string script =
      "cd '" + folder.string() + "' && exec </dev/null >.out 2>.err && " + command;
  const char* words[] = {"sh", "-c", script.c_str(), nullptr};
  pid_t process = 0;
  BOOST_REQUIRE(
      posix_spawnp(&process, "sh", nullptr, nullptr, const_cast<char**>(words), environ) == 0);
  return process;
}

Finished Tool::finish(pid_t process) const {
  int status = 0;
  BOOST_REQUIRE(waitpid(process, &status, 0) == process);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".out"), read(".err")};
}

Finished Tool::shell(const std::string& command) const { return finish(start(command)); }

Finished Tool::run(const std::string& arguments) const { return shell(tool_command + arguments); }

nlohmann::json Tool::json(const std::string& arguments, int exit) const {
  const Finished finished = run(arguments + " --json");
  BOOST_TEST_REQUIRE(finished.exit == exit, arguments << ": " << finished.out << finished.err);
  return finished.json();
}

void Tool::refuses(const std::string& arguments, const std::string& cause) const {
  const Finished finished = run(arguments);
  BOOST_TEST_CONTEXT(arguments << ": " << finished.err) {
    BOOST_TEST(finished.exit == 2);
    BOOST_TEST(finished.out.empty());
    BOOST_TEST(finished.err.starts_with("error: "));
    BOOST_TEST(finished.err.find(cause) != std::string::npos);
  }
}

Finished Tool::interrupt(const std::string& arguments) const {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  BOOST_REQUIRE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  const pid_t process = start(tool_command + arguments + " 2>" + ptsname(terminal));
  pollfd waiting{terminal, POLLIN, 0};
  std::string shown(256, '\0');
  const bool ready = poll(&waiting, 1, 60'000) == 1;
  shown.resize(ready ? std::max<ssize_t>(::read(terminal, shown.data(), shown.size()), 0) : 0);
  kill(process, SIGINT);
  Finished finished = finish(process);
  close(terminal);
  finished.err = shown;
  return finished;
}

Finished Tool::terminate_after(const std::string& file, const std::string& arguments) const {
  const pid_t process = start(tool_command + arguments);
  for (int waited = 0; waited < 60'000 && !std::filesystem::exists(folder / file); ++waited)
    poll(nullptr, 0, 1);
  kill(process, SIGTERM);
  return finish(process);
}

void Tool::write(const std::string& name, const std::string& text) const {
  std::ofstream(folder / name) << text;
}

std::string Tool::read(const std::string& name) const {
  std::ostringstream text;
  text << std::ifstream(folder / name).rdbuf();
  return text.str();
}

std::vector<double> Tool::last_column(const std::string& name) const {
  std::ifstream file(folder / name);
  std::vector<double> numbers;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) numbers.push_back(std::stod(line.substr(line.rfind(',') + 1)));
  return numbers;
}

}  // namespace bellwether::testing
