#include "study/train/memory.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace barq::scenarios {
namespace {

std::size_t available_host_bytes() {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::ifstream figures("/proc/meminfo");
  for (std::string word; figures >> word;) {
    if (std::size_t kibibytes = 0; word == "MemAvailable:" && figures >> kibibytes) bytes = kibibytes * 1024;
  }
  for (const char* container_limit : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::size_t limit = 0; std::ifstream(container_limit) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

MemoryBudget MemoryBudget::of(const kernels::Device& device, std::optional<std::size_t> limit, std::size_t sharers) {
  const std::size_t host = available_host_bytes() / sharers;
  std::size_t device_bytes = device.info().memory_bytes / 5 * 4;
  if (device.info().type == kernels::DeviceType::cpu) device_bytes = std::min(device_bytes, host / 5 * 3);
  return {std::min(device_bytes, limit.value_or(device_bytes)), host / 3};
}

std::string as_memory(std::size_t bytes) {
  const auto amount = static_cast<double>(bytes);
  return amount < 1e9 ? fmt::format("{:.4g} MB", amount / 1e6) : fmt::format("{:.2f} GB", amount / 1e9);
}

}  // namespace barq::scenarios
