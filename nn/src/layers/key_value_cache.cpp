#include <fmt/format.h>

#include <array>

#include "barq/kernels/error.hpp"
#include "barq/nn/transformer_layers.hpp"

namespace barq::nn {

KeyValueCache::KeyValueCache(const kernels::Device& device, std::size_t capacity)
    : capacity_(capacity), position_(device, 1) {
  if (capacity == 0) throw InputError("a key/value cache has room for 0 steps. Give it 1 or more");
}

void KeyValueCache::seek(std::size_t first, std::size_t steps) const {
  if (first > capacity_ || steps > capacity_ - first) {
    throw InputError(fmt::format("{} steps after the first {} do not fit a key/value cache of {}. Make it larger",
                                 steps, first, capacity_));
  }
  position_.write(std::array{static_cast<std::int32_t>(first)});
}

kernels::Buffer<float> KeyValueCache::entries(const Pass& pass, const std::string& layer, std::size_t channels) {
  if (pass.training() || pass.group() > 0) {
    throw InputError(fmt::format("{} has a key/value cache. Give it only inferred rows, or only frozen ones", layer));
  }
  const std::size_t count = pass.agents() * pass.rows() * capacity_ * channels;
  kernels::Buffer<float>& buffer = entries_[layer];
  if (buffer.empty()) buffer = {pass.device(), count};
  if (buffer.size() != count) {
    throw InputError(
        fmt::format("networks that share a cache differ in the rows or keys of {}. Give each its own", layer));
  }
  return buffer;
}

}  // namespace barq::nn
