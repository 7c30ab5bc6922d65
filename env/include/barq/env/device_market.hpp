#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "barq/env/device_structs.h"
#include "barq/env/market.hpp"
#include "barq/kernels/buffer.hpp"
#include "barq/kernels/check.hpp"

namespace barq::env {

/// Where one agent trains.
struct MarketSlot {
  const Market* market = nullptr;
  Range range;             ///< at least two bars; nothing outside it is read
  std::int32_t shift = 0;  ///< added to each bar's number on the device
};

/// A population's markets on a device, for kernels that include env/market.cl. Agents whose bars and per-bar series
/// agree share one table of bars. It keeps no reference to the markets.
/// Rewards are exact. Sizes decide only when ruin comes, and ignore lot steps, a volatility target and later rates.
class DeviceMarkets {
 public:
  DeviceMarkets(const kernels::Device& device, std::span<const MarketSlot> agents);

  const kernels::Buffer<DeviceBar>& bars() const { return bars_; }

  /// [agents]
  const kernels::Buffer<DeviceRules>& rules() const { return rules_; }

 private:
  kernels::Buffer<DeviceBar> bars_;
  kernels::Buffer<DeviceRules> rules_;
};

/// Plays `steps` random actions for each agent on the device and in an Account, and compares every step.
std::vector<kernels::Check> check_device_market(const kernels::Device& device, std::span<const MarketSlot> agents,
                                                std::size_t steps);

/// The same on made-up bars, with every rule in use.
std::vector<kernels::Check> check_device_market(const kernels::Device& device);

}  // namespace barq::env
