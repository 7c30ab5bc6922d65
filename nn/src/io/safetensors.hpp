#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>
#include <vector>

#include "barq/kernels/error.hpp"

// A safetensors file is its header's length, the header in JSON, and the data.
namespace barq::nn {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::size_t length_bytes = 8;
constexpr std::size_t longest_header = 100'000'000;  // the format's own limit

inline std::vector<std::size_t> header_counts(const nlohmann::json& list) {
  if (!list.is_array() ||
      !std::all_of(list.begin(), list.end(), [](auto& item) { return item.is_number_unsigned(); })) {
    throw InputError("a shape or an offset is not a list of counts");
  }
  return list.get<std::vector<std::size_t>>();
}

inline std::size_t element_count(const std::vector<std::size_t>& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>());
}

}  // namespace barq::nn
