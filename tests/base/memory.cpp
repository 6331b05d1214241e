#include "base/memory.hpp"

#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "bellwether/core.hpp"

namespace bellwether::testing {

BOOST_AUTO_TEST_CASE(the_least_limit_above_a_control_group_of_either_version_holds) {
  const auto mount =
      std::filesystem::temp_directory_path() / ("bellwether-groups-" + std::to_string(getpid()));
  const auto set = [&](const char* file, const char* limit) {
    std::filesystem::create_directories((mount / file).parent_path());
    std::ofstream(mount / file) << limit << '\n';
  };
  set("job/memory.max", "2000");
  set("job/task/memory.max", "max");
  set("memory/job/memory.limit_in_bytes", "3000");
  set("memory/job/task/memory.limit_in_bytes", "9223372036854771712");
  const auto limit = [&](const char* lines) {
    std::istringstream groups(lines);
    return control_group_limit(groups, mount.string());
  };
  BOOST_TEST(limit("0::/job/task\n") == 2000);
  BOOST_TEST(limit("5:cpu,cpuacct:/job\n4:memory:/job/task\n0::/\n") == 3000);
  BOOST_TEST(limit("4:memory:/other\n") > 1e300);
  std::filesystem::remove_all(mount);
}

BOOST_AUTO_TEST_CASE(processes_on_one_machine_share_its_memory) {
  const double whole = memory_limit();
  {
    const MemoryShare share(1000);
    BOOST_CHECK_THROW(require_memory(whole / 2, "half"), Error);
  }
  BOOST_TEST(memory_limit() == whole);
}

}  // namespace bellwether::testing
