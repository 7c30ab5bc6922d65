#include <fstream>
#include <iterator>
#include <vector>

#include "barq/kernels/error.hpp"
#include "base/atomic_file.hpp"
#include "base/parallel.hpp"
#include "base/platform.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace barq::base {

TEST_CASE("a failed write leaves the old file and no other", "[base]") {
  const test::TempDir folder;
  const auto path = folder.path() / "kept";
  write_atomically(path, "old");
  const auto fail = [](std::ostream& out) {
    out << "new" << std::flush;
    throw Error("stopped");
  };
  CHECK_THROWS_WITH(write_atomically(path, fail), "stopped");
  std::string text;
  std::ifstream(path) >> text;
  CHECK(text == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a lock has one holder at a time", "[base]") {
  const test::TempDir folder;
  {
    const FileLock first(folder.path() / "lock");
    CHECK(first.acquired());
    CHECK_FALSE(FileLock(folder.path() / "lock").acquired());
  }
  CHECK(FileLock(folder.path() / "lock").acquired());
}

TEST_CASE("every parallel task runs once, and the first failure is thrown", "[base]") {
  std::vector<int> calls(50);
  const auto task = [&](std::size_t index) {
    ++calls[index];
    if (index % 10 == 7) throw Error(std::to_string(index));
  };
  CHECK_THROWS_WITH(parallel_for(calls.size(), task), "7");
  CHECK(calls == std::vector<int>(50, 1));
}

}  // namespace barq::base
