#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "barq/env/market.hpp"
#include "barq/kernels/buffer.hpp"
#include "barq/kernels/check.hpp"

namespace barq::env {

/// `MarketBar` of env/market.cl. Differences are taken in double on the host, so fp32 loses nothing to the price level.
struct DeviceBar {
  float close = 0;
  float close_rest = 0;  ///< what rounding `close` to a float left out
  float gap = 0;         ///< open - the close before
  float body = 0;        ///< close - open
  float low = 0;         ///< low - open
  float high = 0;        ///< high - open
  float spread_points = 0;
  float nights = 0;
  float atr = 0;
  float reward_scale = 0;
};

/// `MarketRules` of env/market.cl: one agent's bars and rules. Money is per unit traded.
struct DeviceRules {
  std::int32_t table = 0;      ///< where bar 0 lies in the buffer of bars
  std::int32_t first_bar = 0;  ///< decisions are taken on first_bar <= bar < last_bar
  std::int32_t last_bar = 0;
  std::int32_t long_only = 0;
  std::int32_t candle = 0;
  float right = 0;
  float wrong = 0;
  float flat = 0;
  float point = 0;  ///< spread = max(spread_points * point, min_spread)
  float min_spread = 0;
  float slippage = 0;
  float commission_rate = 0;
  float commission = 0;
  float swap_long = 0;
  float swap_short = 0;
  float cash = 0;
  float fraction = 0;  ///< one of these two is 0
  float units = 0;
  float leverage = 0;     ///< 0 when unset
  float floor_share = 0;  ///< ruin is equity at or below this share of the position's value at entry
  float stop = 0;         ///< distance = stop + stop_atr * atr; both 0 when unset
  float stop_atr = 0;
  float target = 0;
  float target_atr = 0;
};

/// `MarketState` of env/market.cl: one market being stepped.
struct DeviceMarketState {
  std::int32_t bar = 0;
  std::int32_t position = 0;
  float balance = 0;
  float units = 0;
  float entry = 0;  ///< the entry price is entry + entry_rest
  float entry_rest = 0;
  float stop = 0;
  float target = 0;
};

/// Where one agent trains.
struct MarketSlot {
  const Market* market = nullptr;
  Range range;  ///< at least two bars; nothing outside it is read
};

/// A population's markets on a device, for kernels that include env/market.cl. Agents whose bars and per-bar series
/// agree share one table of bars. It keeps no reference to the markets.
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
