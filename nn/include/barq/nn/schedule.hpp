#pragma once

#include <cstdint>

#include "barq/nn/optimizer_structs.h"

namespace barq::nn {

/// The share of the full rate in the update that follows `done` updates, as the device computes it.
double rate_share(const Schedule& schedule, std::uint32_t done);

}  // namespace barq::nn
