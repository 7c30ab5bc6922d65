#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "barq/kernels/device.hpp"

namespace barq::scenarios {

/// The memory that training may take.
struct MemoryBudget {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;

  /// Most of the memory that is there, for one of `sharers` processes on this host, and on the device at most `limit`.
  static MemoryBudget of(const kernels::Device& device, std::optional<std::size_t> limit = {}, std::size_t sharers = 1);
};

/// "12.5 MB" or "1.20 GB".
std::string as_memory(std::size_t bytes);

}  // namespace barq::scenarios
