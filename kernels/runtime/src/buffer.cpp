#include "barq/kernels/buffer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "barq/kernels/error.hpp"
#include "state.hpp"

namespace barq::kernels {
namespace {

// The queue for a transfer of `count` bytes at `offset`; null when there is nothing to transfer.
const cl::CommandQueue* queue_for_transfer(const RawBuffer& buffer, std::size_t offset, std::size_t count) {
  if (offset > buffer.bytes() || count > buffer.bytes() - offset) {
    throw Error(fmt::format("{} bytes at offset {} lie outside a buffer of {} bytes. Check the shapes", count, offset,
                            buffer.bytes()));
  }
  if (count == 0 || buffer.allocation()->device.is_dry_run()) return nullptr;
  return &buffer.allocation()->device.queue().commands;
}

}  // namespace

Allocation::Allocation(Device owner, std::size_t size) : device(std::move(owner)), bytes(size) {
  DeviceState& state = device.state();
  if (!state.dry_run) {
    cl_int status = CL_SUCCESS;
    memory = cl::Buffer(state.context, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    check_status(status, fmt::format("allocating {} bytes on {}", bytes, state.info.name));
  }
  state.allocated_bytes += bytes;
  state.peak_bytes = std::max(state.peak_bytes, state.allocated_bytes);
  state.largest_allocation = std::max(state.largest_allocation, bytes);
}

Allocation::~Allocation() { device.state().allocated_bytes -= bytes; }

RawBuffer::RawBuffer(const Device& device, std::size_t count, std::size_t element_bytes) {
  if (count == 0) return;
  const std::size_t most = std::min<std::size_t>(std::numeric_limits<std::int32_t>::max(),
                                                 device.info().largest_buffer_bytes / element_bytes);
  if (count > most) {
    throw InputError(fmt::format(
        "a buffer of {} elements is over the limit of {} on {}. Use fewer agents, a smaller batch or a smaller network",
        count, most, device.info().name));
  }
  allocation_ = std::make_shared<Allocation>(device, count * element_bytes);
  zero();
}

std::size_t RawBuffer::bytes() const { return allocation_ ? allocation_->bytes : 0; }

void RawBuffer::read_bytes(std::span<std::byte> to, std::size_t offset) const {
  if (const cl::CommandQueue* queue = queue_for_transfer(*this, offset, to.size())) {
    check_status(queue->enqueueReadBuffer(allocation_->memory, CL_TRUE, offset, to.size(), to.data()),
                 "reading from the device");
  } else {
    std::fill(to.begin(), to.end(), std::byte{0});
  }
}

void RawBuffer::write_bytes(std::span<const std::byte> from, std::size_t offset) const {
  if (const cl::CommandQueue* queue = queue_for_transfer(*this, offset, from.size())) {
    check_status(queue->enqueueWriteBuffer(allocation_->memory, CL_TRUE, offset, from.size(), from.data()),
                 "writing to the device");
  }
}

void RawBuffer::copy_bytes(const RawBuffer& from, std::size_t from_offset, std::size_t to_offset,
                           std::size_t count) const {
  const cl::CommandQueue* source = queue_for_transfer(from, from_offset, count);
  const cl::CommandQueue* queue = queue_for_transfer(*this, to_offset, count);
  if (source != nullptr && queue != nullptr) {
    check_status(queue->enqueueCopyBuffer(from.allocation_->memory, allocation_->memory, from_offset, to_offset, count),
                 "copying on the device");
  }
}

void RawBuffer::zero() const {
  // Oclgrind's check for uninitialised values loses track of a buffer that was filled, kernels' later writes included.
  if (allocation_ && allocation_->device.info().platform == "Oclgrind")
    return write_bytes(std::vector<std::byte>(bytes()));
  if (const cl::CommandQueue* queue = queue_for_transfer(*this, 0, bytes())) {
    check_status(bytes() % sizeof(cl_uint) == 0
                     ? queue->enqueueFillBuffer(allocation_->memory, cl_uint{0}, 0, bytes())
                     : queue->enqueueFillBuffer(allocation_->memory, cl_uchar{0}, 0, bytes()),
                 "clearing a buffer");
  }
}

}  // namespace barq::kernels
