#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <chrono>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "barq/kernels/device.hpp"

namespace barq::kernels {

/// Throws an Error that says what failed, why and what to try, unless `status` is success.
void check_status(cl_int status, std::string_view action);

struct Source {
  std::string name;
  std::string text;  ///< With its defines and includes.

  bool operator==(const Source&) const = default;
};

struct BuiltProgram {
  std::string name;
  std::string log;
  cl::Program program;
};

/// Bounds the work in a queue by waiting, now and then, for a marker queued earlier.
class QueueThrottle {
 public:
  void after_run(const cl::CommandQueue& queue);

 private:
  cl::Event marker_;
  std::chrono::steady_clock::time_point marked_at_;
  int runs_since_marker_ = 0;
  int runs_per_marker_ = 1;
};

struct Queue {
  cl::CommandQueue commands;
  QueueThrottle throttle;
};

struct DeviceState {
  DeviceState() = default;
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;
  ~DeviceState();

  DeviceInfo info;
  KernelStyle style = KernelStyle::portable;
  bool dry_run = false;
  cl::Device device;
  cl::Context context;
  std::map<std::size_t, Queue> queues;
  std::map<std::string, std::shared_ptr<const BuiltProgram>> programs;  // by full source text
  std::shared_ptr<std::vector<Source>> wanted;  // where the dry runs of build_ahead note their programs
  std::vector<std::future<void>> helpers;       // those of build_ahead, which may still be exiting
  std::size_t allocated_bytes = 0;
  std::size_t peak_bytes = 0;
  std::size_t largest_allocation = 0;
};

/// Builds it unless the device has it already.
std::shared_ptr<const BuiltProgram> built_program(DeviceState& state, const Source& source);

struct Allocation {
  Allocation(Device owner, std::size_t size);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  Device device;
  std::size_t bytes;
  cl::Buffer memory;
};

}  // namespace barq::kernels
