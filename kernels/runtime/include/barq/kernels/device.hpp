#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace barq::kernels {

enum class DeviceType { gpu, cpu };

/// Which kernel bodies a device runs. `portable` tiles through local memory, with at most 256 work-items and 32 KiB a
/// group. `cpu` has no barriers and uses explicit vectors.
enum class KernelStyle { portable, cpu };

struct DeviceInfo {
  std::size_t index = 0;  ///< Position in list_devices().
  std::string name;
  std::string vendor;
  std::string platform;
  std::string driver;
  DeviceType type = DeviceType::cpu;
  std::size_t compute_units = 0;
  std::size_t memory_bytes = 0;
  std::size_t largest_buffer_bytes = 0;
  std::size_t vector_width = 0;        ///< Floats in a native vector: 16 with AVX-512, 8 with AVX2.
  int nvidia_compute_capability = 0;   ///< 90 for Hopper; 0 for other vendors.
  bool has_own_memory = false;         ///< False for a CPU or an integrated GPU.
  std::size_t local_memory_bytes = 0;  ///< The most that a kernel may declare.
};

std::string_view to_string(DeviceType type);
std::string_view to_string(KernelStyle style);

/// Every OpenCL device, in a stable order. Empty where there is no driver.
std::vector<DeviceInfo> list_devices();

/// Makes an NVIDIA driver that is installed but not registered visible to the OpenCL loader. It sets an environment
/// variable, so call it at the start of main().
void register_nvidia_driver();

/// How to reach an installed NVIDIA driver that `devices` lacks, if there is one.
std::optional<std::string> hidden_gpu_advice(const std::vector<DeviceInfo>& devices);

struct DeviceState;
struct Queue;

/// A shared handle to one device, one of its in-order queues, and its built programs. Use it from one thread at a time.
class Device {
 public:
  /// `selector` is "gpu", "cpu", an index or part of a name; empty takes the best GPU, else a CPU.
  /// `style` defaults to the one that suits the device.
  static Device open(std::string_view selector = {}, std::optional<KernelStyle> style = std::nullopt);

  /// A stand-in that counts the bytes of buffers and builds and runs nothing; reads give zeros. Constructing an object
  /// on it tells what memory the object needs.
  Device dry_run() const;
  bool is_dry_run() const;

  /// The same device with its queue number `index`; a new handle has number 0. Buffers and plans use the queue of the
  /// handle that they were made with. Queues may run side by side, in no order, so they should share no buffer.
  Device with_queue(std::size_t index) const;

  /// From now on, refuses kernels that declare more local memory than this, as a smaller card would.
  void limit_local_memory(std::size_t bytes) const;

  const DeviceInfo& info() const;
  KernelStyle style() const;

  /// Bytes in live buffers now, the most there have been, and the largest single buffer so far.
  std::size_t allocated_bytes() const;
  std::size_t peak_bytes() const;
  std::size_t largest_allocation() const;

  /// Waits for the work in all queues.
  void finish() const;

  /// For the runtime's own use.
  DeviceState& state() const { return *state_; }
  Queue& queue() const;

 private:
  explicit Device(std::shared_ptr<DeviceState> state) : state_(std::move(state)) {}

  std::shared_ptr<DeviceState> state_;
  std::size_t queue_ = 0;
};

}  // namespace barq::kernels
