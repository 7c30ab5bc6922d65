#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "barq/kernels/buffer.hpp"
#include "barq/kernels/program.hpp"

namespace barq::kernels {

/// Up to three extents; those left out are 1.
struct Extent {
  std::size_t x = 1;
  std::size_t y = 1;
  std::size_t z = 1;
};

/// A launch of `groups` work-groups of `group_size` work-items each: `{{tiles, agents}, {64}}`.
struct Grid {
  Extent groups;
  Extent group_size;
};

constexpr std::size_t ceil_div(std::size_t value, std::size_t divisor) { return (value + divisor - 1) / divisor; }
constexpr std::size_t round_up(std::size_t value, std::size_t step) { return ceil_div(value, step) * step; }

/// A kernel argument: `global T*`, `int`, `uint`, `ulong` or `float`.
using Argument = std::variant<RawBuffer, std::int32_t, std::uint32_t, std::uint64_t, float>;

struct LaunchTime {
  std::string label;
  double seconds = 0;  ///< On the device, for one run of the plan.
};

/// Kernel launches whose arguments are bound once and which are then replayed. It keeps its buffers alive.
class Plan {
 public:
  explicit Plan(Device device) : device_(std::move(device)) {}

  const Device& device() const { return device_; }
  std::size_t launches() const { return launches_.size(); }

  /// Appends a launch of `kernel`. `label` tells launches of one kernel apart in profiles and errors.
  /// Throws Error if the built kernel needs more local memory or a larger group than the device gives it.
  void add(const Program& program, const std::string& kernel, const Grid& grid, const std::vector<Argument>& arguments,
           const std::string& label = {});
  void append(const Plan& other);  ///< Its launches keep their queues.

  /// Queues every launch and returns without reading anything back. It waits only to keep the queue short: at most 128
  /// runs, and about a tenth of a second of work or two runs.
  void run() const;

  /// Runs the plan `runs` times, one launch after another, and gives the mean time of each launch.
  std::vector<LaunchTime> profile(std::size_t runs) const;

 private:
  struct Launch;

  Device device_;
  std::vector<std::shared_ptr<const Launch>> launches_;
};

}  // namespace barq::kernels
