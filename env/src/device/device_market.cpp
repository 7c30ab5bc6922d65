#include "barq/env/device_market.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "market/fills.hpp"

namespace barq::env {
namespace {

/// Everything that device_bar() depends on.
auto table_key(const Market& market) {
  const Swap& swap = market.rules().swap;
  const RewardRules& reward = market.reward_rules();
  return std::tuple(&market.bars(), swap.long_rate != 0 || swap.short_rate != 0, swap.rollover, swap.triple,
                    market.rules().has_atr_stops(),
                    reward.kind == RewardKind::volatility_scaled ? reward.volatility_period : 0,
                    market.rules().rate.get(), swap.unit, market.swap_scale(0));
}

DeviceBar device_bar(const Market& market, std::size_t bar) {
  const Bars& bars = market.bars();
  const double open = bars.open[bar];
  const auto close = static_cast<float>(bars.close[bar]);
  return {.close = close,
          .close_rest = static_cast<float>(bars.close[bar] - close),
          .gap = static_cast<float>(bar == 0 ? 0 : open - bars.close[bar - 1]),
          .body = static_cast<float>(bars.close[bar] - open),
          .low = static_cast<float>(bars.low[bar] - open),
          .high = static_cast<float>(bars.high[bar] - open),
          .spread_points = static_cast<float>(bars.spread.empty() ? 0 : bars.spread[bar]),
          .nights = static_cast<float>(market.nights(bar) * market.swap_scale(bar)),
          .atr = static_cast<float>(market.atr(bar)),
          .reward_scale = static_cast<float>(market.reward_scale(bar)),
          .money = static_cast<float>(1 / market.open_rate(bar))};
}

DeviceRules device_rules(const MarketSlot& slot, std::size_t table) {
  const MarketRules& rules = slot.market->rules();
  const RewardRules& reward = slot.market->reward_rules();
  const auto fp32 = [](double value) { return static_cast<float>(value); };
  const auto part = [&](const std::optional<Distance>& level, bool in_atr) {
    return fp32(level && level->in_atr == in_atr ? level->amount : 0);
  };
  const bool by_fraction = rules.size.kind != Sizing::Kind::units && rules.size.kind != Sizing::Kind::lots;
  const double units = rules.size.amount * (rules.size.kind == Sizing::Kind::lots ? rules.contract_size : 1);
  return {.table = static_cast<std::int32_t>(table) - slot.shift,
          .first_bar = slot.shift + static_cast<std::int32_t>(slot.range.begin),
          .last_bar = slot.shift + static_cast<std::int32_t>(slot.range.end - 1),
          .long_only = rules.long_only ? 1 : 0,
          .candle = reward.kind == RewardKind::candle ? 1 : 0,
          .right = fp32(reward.right),
          .wrong = fp32(reward.wrong),
          .flat = fp32(reward.flat),
          .point = fp32(rules.spread ? 0 : slot.market->point()),
          .min_spread = fp32(std::max(rules.spread.value_or(0), rules.min_spread)),
          .slippage = fp32(rules.slippage),
          .commission_rate = fp32(rules.commission.rate),
          .commission = fp32(unit_commission(rules, 0, 1)),
          .swap_long = fp32(unit_swap(rules, Action::buy)),
          .swap_short = fp32(unit_swap(rules, Action::sell)),
          .cash = fp32(rules.cash / slot.market->open_rate(slot.range.begin)),
          .fraction = fp32(by_fraction ? rules.size.amount : 0),
          .units = fp32(by_fraction ? 0 : units),
          .leverage = fp32(rules.leverage.value_or(0)),
          .floor_share = fp32(rules.leverage ? rules.stop_out / *rules.leverage : 0),
          .stop = part(rules.stop_loss, false),
          .stop_atr = part(rules.stop_loss, true),
          .target = part(rules.take_profit, false),
          .target_atr = part(rules.take_profit, true)};
}

/// A run of the buffer of bars. It holds a market's bars from the first up to `size`.
struct BarTable {
  const Market* market = nullptr;
  std::size_t size = 0;
  std::size_t offset = 0;
};

/// In pieces, so that the host never holds a second copy of a long history.
void upload_tables(std::span<const BarTable> tables, const kernels::Buffer<DeviceBar>& to) {
  constexpr std::size_t piece = 1 << 16;
  std::vector<DeviceBar> rows;
  std::size_t written = 0;
  for (const BarTable& table : tables) {
    for (std::size_t bar = 0; bar < table.size; ++bar) {
      rows.push_back(device_bar(*table.market, bar));
      if (rows.size() < piece && written + rows.size() < to.size()) continue;
      to.write(rows, written);
      written += rows.size();
      rows.clear();
    }
  }
}

}  // namespace

DeviceMarkets::DeviceMarkets(const kernels::Device& device, std::span<const MarketSlot> agents) {
  std::vector<BarTable> tables;
  std::map<decltype(table_key(*agents.front().market)), std::size_t> places;
  const auto table_of = [&](const MarketSlot& slot) -> BarTable& {
    const auto [place, is_new] = places.emplace(table_key(*slot.market), tables.size());
    return is_new ? tables.emplace_back(BarTable{.market = slot.market}) : tables[place->second];
  };

  for (const MarketSlot& slot : agents) {
    const std::size_t available = slot.market == nullptr ? 0 : slot.market->bars().size();
    if (slot.range.end < slot.range.begin + 2 || slot.range.end > available) {
      throw InputError(fmt::format("cannot train from bar {} up to bar {}: give at least two of the market's {} bars",
                                   slot.range.begin, slot.range.end, available));
    }
    BarTable& table = table_of(slot);
    table.size = std::max(table.size, slot.range.end);
  }

  std::size_t rows = 0;
  for (BarTable& table : tables) {
    table.offset = rows;
    rows += table.size;
  }
  bars_ = kernels::Buffer<DeviceBar>(device, rows);
  if (!device.is_dry_run()) upload_tables(tables, bars_);

  std::vector<DeviceRules> rules;
  rules.reserve(agents.size());
  for (const MarketSlot& slot : agents) rules.push_back(device_rules(slot, table_of(slot).offset));
  rules_ = kernels::Buffer<DeviceRules>(device, rules);
}

}  // namespace barq::env
