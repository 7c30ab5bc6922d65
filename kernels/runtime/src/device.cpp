#include "barq/kernels/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <tuple>

#include "barq/kernels/error.hpp"
#include "base/startup.hpp"
#include "state.hpp"

namespace barq::kernels {
namespace {

struct FoundDevice {
  DeviceInfo info;
  cl::Device device;
};

int nvidia_compute_capability(const cl::Device& device) {
  if (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_nv_device_attribute_query") == std::string::npos) return 0;
  cl_uint major = 0;
  cl_uint minor = 0;
  device.getInfo(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, &major);
  device.getInfo(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, &minor);
  return static_cast<int>(10 * major + minor);
}

// NVIDIA's driver reports 48 KiB for every card, but lets a kernel declare what its architecture has for one group.
std::size_t local_memory_bytes(const cl::Device& device) {
  const int capability = nvidia_compute_capability(device);
  if (capability < 80) return device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>();
  const std::size_t kibibytes = capability == 80 ? 163 : capability == 90 || capability == 100 ? 227 : 99;
  return 1024 * kibibytes;
}

std::vector<FoundDevice> find_devices() {
  std::vector<cl::Platform> platforms;
  if (!base::has_opencl_loader() || cl::Platform::get(&platforms) != CL_SUCCESS) return {};
  std::vector<FoundDevice> found;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    if (platform.getDevices(CL_DEVICE_TYPE_ALL, &devices) != CL_SUCCESS) continue;
    for (const cl::Device& device : devices) {
      const bool is_gpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
      found.push_back({{.index = found.size(),
                        .name = device.getInfo<CL_DEVICE_NAME>(),
                        .vendor = device.getInfo<CL_DEVICE_VENDOR>(),
                        .platform = platform.getInfo<CL_PLATFORM_NAME>(),
                        .driver = device.getInfo<CL_DRIVER_VERSION>(),
                        .type = is_gpu ? DeviceType::gpu : DeviceType::cpu,
                        .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
                        .memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
                        .largest_buffer_bytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
                        .vector_width = device.getInfo<CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT>(),
                        .nvidia_compute_capability = nvidia_compute_capability(device),
                        .has_own_memory = is_gpu && device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() == CL_FALSE,
                        .local_memory_bytes = local_memory_bytes(device)},
                       device});
    }
  }
  return found;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lowered;
}

bool matches_selector(const DeviceInfo& info, const std::string& selector) {
  if (selector.empty()) return true;
  if (selector == "gpu" || selector == "cpu") return to_string(info.type) == selector;
  // A longer number is part of a name, as in "4090".
  if (selector.size() <= 2 && selector.find_first_not_of("0123456789") == std::string::npos) {
    return std::stoul(selector) == info.index;
  }
  return lower_case(info.name).find(selector) != std::string::npos;
}

// A GPU with its own memory beats an integrated one, whatever their counts of compute units.
auto device_rank(const FoundDevice& found) {
  return std::tuple(found.info.type == DeviceType::gpu, found.info.has_own_memory, found.info.compute_units);
}

[[noreturn]] void refuse_selector(std::string_view selector) {
  const std::vector<DeviceInfo> devices = list_devices();
  const std::optional<std::string> advice = hidden_gpu_advice(devices);
  if (devices.empty()) {
    throw Error(
        fmt::format("no OpenCL device: {}. {}", base::no_driver_cause(), advice.value_or(base::no_driver_advice())));
  }
  std::string choices;
  for (const DeviceInfo& info : devices) {
    choices += fmt::format("\n  {}  {}  {}", info.index, to_string(info.type), info.name);
  }
  throw InputError(fmt::format("no OpenCL device matches '{}'. Give gpu, cpu, an index or part of a name from:{}{}",
                               selector, choices, advice ? "\n" + *advice : ""));
}

}  // namespace

std::string_view to_string(DeviceType type) { return type == DeviceType::gpu ? "gpu" : "cpu"; }
std::string_view to_string(KernelStyle style) { return style == KernelStyle::portable ? "portable" : "cpu"; }

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices;
  for (FoundDevice& found : find_devices()) devices.push_back(std::move(found.info));
  return devices;
}

// A driver may still be compiling or running queued work when the process starts to unload it.
DeviceState::~DeviceState() {
  for (const auto& [index, queue] : queues) queue.commands.finish();
}

Device Device::open(std::string_view selector, std::optional<KernelStyle> style) {
  std::vector<FoundDevice> found = find_devices();
  const std::string wanted = lower_case(selector);
  std::erase_if(found, [&](const FoundDevice& device) { return !matches_selector(device.info, wanted); });
  if (found.empty()) refuse_selector(selector);
  const FoundDevice& best = *std::max_element(
      found.begin(), found.end(), [](const auto& a, const auto& b) { return device_rank(a) < device_rank(b); });

  auto state = std::make_shared<DeviceState>();
  state->info = best.info;
  state->style = style.value_or(best.info.type == DeviceType::cpu ? KernelStyle::cpu : KernelStyle::portable);
  state->device = best.device;
  cl_int status = CL_SUCCESS;
  state->context = cl::Context(best.device, nullptr, nullptr, nullptr, &status);
  check_status(status, "opening " + best.info.name);
  return Device(std::move(state)).with_queue(0);
}

Device Device::with_queue(std::size_t index) const {
  if (!state_->dry_run && !state_->queues.contains(index)) {
    cl_int status = CL_SUCCESS;
    const cl::CommandQueue commands(state_->context, state_->device, 0, &status);
    check_status(status, "creating a queue on " + state_->info.name);
    state_->queues[index].commands = commands;
  }
  Device other = *this;
  other.queue_ = index;
  return other;
}

Queue& Device::queue() const { return state_->queues.at(queue_); }

Device Device::dry_run() const {
  auto state = std::make_shared<DeviceState>();
  state->info = state_->info;
  state->style = state_->style;
  state->dry_run = true;
  state->wanted = state_->wanted;
  return Device(std::move(state));
}

void Device::limit_local_memory(std::size_t bytes) const {
  state_->info.local_memory_bytes = std::min(state_->info.local_memory_bytes, bytes);
}

bool Device::is_dry_run() const { return state_->dry_run; }
const DeviceInfo& Device::info() const { return state_->info; }
KernelStyle Device::style() const { return state_->style; }
std::size_t Device::allocated_bytes() const { return state_->allocated_bytes; }
std::size_t Device::peak_bytes() const { return state_->peak_bytes; }
std::size_t Device::largest_allocation() const { return state_->largest_allocation; }

void Device::finish() const {
  for (const auto& [index, queue] : state_->queues) check_status(queue.commands.flush(), "starting queued kernels");
  for (const auto& [index, queue] : state_->queues) check_status(queue.commands.finish(), "waiting for " + info().name);
}

}  // namespace barq::kernels
