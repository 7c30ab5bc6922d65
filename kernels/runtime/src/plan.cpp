#include "barq/kernels/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "barq/kernels/error.hpp"
#include "state.hpp"

namespace barq::kernels {

struct Plan::Launch {
  std::string label;
  Device device;
  cl::Kernel kernel;
  cl::NDRange global;
  cl::NDRange local;
  std::vector<Argument> arguments;  // keeps the buffers alive

  void enqueue(const cl::CommandQueue& queue, cl::Event* event = nullptr) const {
    const cl_int status = queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local, nullptr, event);
    if (status != CL_SUCCESS) check_status(status, "launching " + label);
  }
};

namespace {

cl_int bind_argument(cl::Kernel& kernel, cl_uint index, const RawBuffer& buffer) {
  return buffer.empty() ? kernel.setArg(index, sizeof(cl_mem), nullptr)
                        : kernel.setArg(index, buffer.allocation()->memory);
}

template <typename Scalar>
cl_int bind_argument(cl::Kernel& kernel, cl_uint index, const Scalar& value) {
  return kernel.setArg(index, value);
}

void require_limits(const DeviceState& state, const cl::Kernel& kernel, const std::string& name, Extent group) {
  const auto refuse = [&](std::size_t needed, std::string_view what, std::size_t limit) {
    throw Error(
        fmt::format("the kernel {} needs {} {}, and {} allows it {}. Choose a smaller network or another device", name,
                    needed, what, state.info.name, limit));
  };
  const std::size_t bytes = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(state.device);
  if (bytes > state.info.local_memory_bytes) refuse(bytes, "bytes of local memory", state.info.local_memory_bytes);

  std::size_t most_items = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(state.device);
  if (state.info.nvidia_compute_capability > 0) {
    // NVIDIA's driver answers 256 for any kernel. Its compiler fits the registers to a required size or fails.
    const auto required = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(state.device);
    most_items = std::max(most_items, required[0] * required[1] * required[2]);
  }
  const std::size_t items = group.x * group.y * group.z;
  if (items > most_items) refuse(items, "work-items a group", most_items);
}

cl::Kernel bound_kernel(const DeviceState& state, const BuiltProgram& built, const std::string& name, Extent group,
                        const std::vector<Argument>& arguments) {
  cl_int status = CL_SUCCESS;
  cl::Kernel kernel(built.program, name.c_str(), &status);
  check_status(status, fmt::format("finding {} in {}", name, built.name));
  require_limits(state, kernel, name, group);
  const cl_uint wanted = kernel.getInfo<CL_KERNEL_NUM_ARGS>();
  if (wanted != arguments.size()) {
    throw Error(fmt::format("{} in {} takes {} arguments but was given {}. Match the kernel's signature", name,
                            built.name, wanted, arguments.size()));
  }
  for (cl_uint index = 0; index < wanted; ++index) {
    check_status(std::visit([&](const auto& value) { return bind_argument(kernel, index, value); }, arguments[index]),
                 fmt::format("binding argument {} of {}", index, name));
  }
  return kernel;
}

}  // namespace

void QueueThrottle::after_run(const cl::CommandQueue& queue) {
  constexpr int most_runs_per_marker = 64;
  constexpr std::chrono::milliseconds wanted_interval(25);
  if (++runs_since_marker_ < runs_per_marker_) return;
  cl::Event next;
  check_status(queue.enqueueMarkerWithWaitList(nullptr, &next), "queueing a marker");
  check_status(queue.flush(), "starting queued kernels");
  if (marker_() != nullptr) check_status(marker_.wait(), "running queued kernels");
  const auto now = std::chrono::steady_clock::now();
  runs_per_marker_ = now - marked_at_ < wanted_interval ? std::min(2 * runs_per_marker_, most_runs_per_marker)
                                                        : std::max(runs_per_marker_ / 2, 1);
  marker_ = next;
  marked_at_ = now;
  runs_since_marker_ = 0;
}

void Plan::add(const Program& program, const std::string& kernel, const Grid& grid,
               const std::vector<Argument>& arguments, const std::string& label) {
  const auto& [groups, size] = grid;
  if (groups.x == 0 || groups.y == 0 || groups.z == 0) return;
  launches_.push_back(std::make_shared<const Launch>(Launch{
      label.empty() ? kernel : fmt::format("{} ({})", kernel, label), device_,
      device_.is_dry_run() ? cl::Kernel() : bound_kernel(device_.state(), program.built(), kernel, size, arguments),
      cl::NDRange(groups.x * size.x, groups.y * size.y, groups.z * size.z), cl::NDRange(size.x, size.y, size.z),
      arguments}));
}

void Plan::append(const Plan& other) {
  const auto added = other.launches_;  // a copy, as `other` may be this plan
  launches_.insert(launches_.end(), added.begin(), added.end());
}

void Plan::run() const {
  if (device_.is_dry_run()) return;
  std::vector<Queue*> used;
  for (const auto& launch : launches_) {
    Queue& queue = launch->device.queue();
    launch->enqueue(queue.commands);
    if (std::ranges::find(used, &queue) == used.end()) used.push_back(&queue);
  }
  for (Queue* queue : used) queue->throttle.after_run(queue->commands);
}

std::vector<LaunchTime> Plan::profile(std::size_t runs) const {
  std::vector<LaunchTime> times;
  times.reserve(launches_.size());
  for (const auto& launch : launches_) times.push_back({launch->label, 0});
  if (device_.is_dry_run()) return times;

  device_.finish();
  cl_int status = CL_SUCCESS;
  const cl::CommandQueue queue(device_.state().context, device_.state().device, CL_QUEUE_PROFILING_ENABLE, &status);
  check_status(status, "creating a profiling queue");
  std::vector<cl::Event> events(launches_.size());
  for (std::size_t run = 0; run < runs; ++run) {
    for (std::size_t i = 0; i < launches_.size(); ++i) launches_[i]->enqueue(queue, &events[i]);
    check_status(queue.finish(), "profiling kernels");
    for (std::size_t i = 0; i < launches_.size(); ++i) {
      const cl_ulong nanoseconds = events[i].getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                   events[i].getProfilingInfo<CL_PROFILING_COMMAND_START>();
      times[i].seconds += 1e-9 * static_cast<double>(nanoseconds) / static_cast<double>(runs);
    }
  }
  return times;
}

}  // namespace barq::kernels
