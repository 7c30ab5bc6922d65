#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "barq/kernels/device.hpp"
#include "base/platform.hpp"
#include "loader.hpp"

namespace barq::kernels {
namespace {

constexpr const char* nvidia_library = "libnvidia-opencl.so.1";
constexpr const char* vendors_folder = "/etc/OpenCL/vendors";

bool nvidia_driver_installed() {
  std::error_code ignored;
  if (!std::filesystem::exists("/dev/nvidiactl", ignored)) return false;
  // Left loaded: the loader opens it next, and drivers do not survive being unloaded.
  return base::load_library(nvidia_library);
}

bool nvidia_driver_registered() {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(vendors_folder, ignored)) {
    std::string library;
    std::getline(std::ifstream(entry.path()), library);
    if (library.find("nvidia") != std::string::npos) return true;
  }
  return false;
}

}  // namespace

void register_nvidia_driver() {
  // OCL_ICD_FILENAMES is no choice: it only adds drivers, and Debian's loader never reads it.
  const bool chosen_by_user = std::getenv("OCL_ICD_VENDORS") != nullptr;
  if (!chosen_by_user && !nvidia_driver_registered() && nvidia_driver_installed()) {
    const std::optional<std::filesystem::path> home = base::home_folder();
    offer_driver(nvidia_library, vendors_folder, home ? *home / ".cache/barq/opencl-vendors" : "");
  }
}

std::optional<std::string> hidden_gpu_advice(const std::vector<DeviceInfo>& devices) {
  const bool listed = std::any_of(devices.begin(), devices.end(),
                                  [](const DeviceInfo& info) { return info.nvidia_compute_capability > 0; });
  if (listed || !nvidia_driver_installed()) return std::nullopt;
  return std::string("NVIDIA's OpenCL driver is installed, but the loader does not offer it. Write the line '") +
         nvidia_library + "' to /etc/OpenCL/vendors/nvidia.icd, or set OCL_ICD_VENDORS=" + nvidia_library;
}

}  // namespace barq::kernels
