#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string_view>

#include "barq/kernels/error.hpp"

namespace barq::env {

/// Throws InputError unless `value` is finite and `holds`. `wanted` completes "it must be".
inline void require_setting(bool holds, std::string_view key, double value, std::string_view wanted) {
  if (!holds || !std::isfinite(value)) throw InputError(fmt::format("{} is {}: it must be {}", key, value, wanted));
}

}  // namespace barq::env
