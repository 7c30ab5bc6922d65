#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "barq/kernels/device.hpp"

namespace barq::kernels {

struct Allocation;

/// A shared handle to untyped device memory. An empty one reaches a kernel as a null pointer.
class RawBuffer {
 public:
  RawBuffer() = default;

  /// Zero-filled. Refuses 2^31 elements or more, so a kernel may index any buffer with an `int`.
  RawBuffer(const Device& device, std::size_t count, std::size_t element_bytes);

  std::size_t bytes() const;
  bool empty() const { return bytes() == 0; }

  /// These two wait for the queue. Offsets are in bytes.
  void read_bytes(std::span<std::byte> to, std::size_t offset = 0) const;
  void write_bytes(std::span<const std::byte> from, std::size_t offset = 0) const;

  /// These two are queued.
  void copy_bytes(const RawBuffer& from, std::size_t from_offset, std::size_t to_offset, std::size_t count) const;
  void zero() const;

  /// For the runtime's own use.
  const Allocation* allocation() const { return allocation_.get(); }

 private:
  std::shared_ptr<Allocation> allocation_;
};

/// A shared handle to an array on a device. Offsets and counts are in elements.
template <typename T>
class Buffer : public RawBuffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(const Device& device, std::size_t count) : RawBuffer(device, count, sizeof(T)) {}
  Buffer(const Device& device, std::span<const T> values) : Buffer(device, values.size()) { write(values); }

  std::size_t size() const { return bytes() / sizeof(T); }

  std::vector<T> read() const { return read(0, size()); }
  std::vector<T> read(std::size_t offset, std::size_t count) const {
    std::vector<T> values(count);
    read_bytes(std::as_writable_bytes(std::span(values)), offset * sizeof(T));
    return values;
  }

  void write(std::span<const T> values, std::size_t offset = 0) const {
    write_bytes(std::as_bytes(values), offset * sizeof(T));
  }

  void copy_from(const Buffer& from) const { copy_from(from, 0, 0, from.size()); }
  void copy_from(const Buffer& from, std::size_t from_offset, std::size_t to_offset, std::size_t count) const {
    copy_bytes(from, from_offset * sizeof(T), to_offset * sizeof(T), count * sizeof(T));
  }
};

}  // namespace barq::kernels
