#include "study/train/memory.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/platform.hpp"

namespace barq::scenarios {

MemoryBudget MemoryBudget::of(const kernels::Device& device, std::optional<std::size_t> limit, std::size_t sharers) {
  const std::size_t host = base::available_memory_bytes() / sharers;
  std::size_t device_bytes = device.info().memory_bytes / 5 * 4;
  if (device.info().type == kernels::DeviceType::cpu) device_bytes = std::min(device_bytes, host / 5 * 3);
  return {std::min(device_bytes, limit.value_or(device_bytes)), host / 3};
}

std::string as_memory(std::size_t bytes) {
  const auto amount = static_cast<double>(bytes);
  return amount < 1e9 ? fmt::format("{:.4g} MB", amount / 1e6) : fmt::format("{:.2f} GB", amount / 1e9);
}

}  // namespace barq::scenarios
