// The loader reads its settings once, so each of these hidden tests runs in a process of its own.
#include "loader.hpp"

#include <cstdlib>
#include <fstream>

#include "barq/kernels/device.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace barq::kernels {
namespace {

constexpr const char* pocl_library = "libpocl.so.2";

std::vector<DeviceInfo> devices_after_offer(const std::string& offered, const std::string& registered, bool writable) {
  unsetenv("OCL_ICD_VENDORS");
  unsetenv("OCL_ICD_FILENAMES");
  const test::TempDir folder;
  std::filesystem::create_directory(folder.path() / "vendors");
  std::ofstream(folder.path() / "vendors/other.icd") << registered << '\n';
  offer_driver(offered, folder.path() / "vendors", folder.path() / (writable ? "own" : "vendors/other.icd/own"));
  return list_devices();
}

}  // namespace

TEST_CASE("the loader reads the folder that it is given", "[.loader_folder]") {
  CHECK(devices_after_offer("libabsent.so", "libabsent.so", true).empty());
}

TEST_CASE("an unregistered driver is offered", "[.loader_offered]") {
  CHECK_FALSE(devices_after_offer(pocl_library, "libabsent.so", true).empty());
}

TEST_CASE("registered drivers stay beside an offered one", "[.loader_kept]") {
  CHECK_FALSE(devices_after_offer("libabsent.so", pocl_library, true).empty());
}

TEST_CASE("an unregistered driver is offered where no folder can be written", "[.loader_read_only]") {
  CHECK_FALSE(devices_after_offer(pocl_library, "libabsent.so", false).empty());
}

}  // namespace barq::kernels
