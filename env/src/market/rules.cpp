#include "barq/env/rules.hpp"

#include "market/require.hpp"

namespace barq::env {
namespace {

// Money and sizes must fit the device's floats with room to spare.
constexpr double largest_amount = 1e15;
constexpr double smallest_amount = 1e-12;

void require_amount(std::string_view key, double value) {
  require_setting(value >= smallest_amount && value <= largest_amount, key, value, "above 0, from 1e-12 to 1e15");
}

void require_cost(std::string_view key, double value) {
  require_setting(value >= 0 && value <= largest_amount, key, value, "from 0 to 1e15");
}

void require_signed(std::string_view key, double value) {
  require_setting(std::abs(value) <= largest_amount, key, value, "from -1e15 to 1e15");
}

}  // namespace

std::string_view to_string(Action action) {
  constexpr std::array<std::string_view, action_count> names{"buy", "sell", "flat"};
  return names.at(static_cast<std::size_t>(action));
}

std::optional<Action> parse_action(std::string_view text) {
  for (const Action action : every_action) {
    if (text == to_string(action)) return action;
  }
  return std::nullopt;
}

void validate(const MarketRules& rules) {
  require_amount("market.cash", rules.cash);
  require_amount("market.size", rules.size.amount);
  require_amount("market.contract_size", rules.contract_size);
  require_cost("market.lot_step", rules.lot_step);
  if (rules.size.kind == Sizing::Kind::units || rules.size.kind == Sizing::Kind::lots) {
    const double lots = rules.size.amount / (rules.size.kind == Sizing::Kind::units ? rules.contract_size : 1);
    require_setting(rules.lot_step <= lots * (1 + 1e-12), "market.lot_step", rules.lot_step,
                    fmt::format("at most market.size, which is {} lots", lots));
  }
  if (rules.spread) require_cost("market.spread", *rules.spread);
  require_cost("market.min_spread", rules.min_spread);
  if (rules.point) require_amount("market.point", *rules.point);
  require_setting(rules.commission.rate >= 0 && rules.commission.rate < 1, "market.commission.rate",
                  rules.commission.rate, "a share from 0 to below 1, such as 0.001 for 0.1%");
  require_cost("market.commission.per_lot", rules.commission.per_lot);
  require_cost("market.slippage", rules.slippage);
  require_signed("market.swap.long", rules.swap.long_rate);
  require_signed("market.swap.short", rules.swap.short_rate);
  require_setting(rules.swap.rollover >= 0 && rules.swap.rollover < seconds_per_day, "market.swap.rollover",
                  rules.swap.rollover, "a time of day, from 0 to 86399 seconds after midnight");
  if (const auto day = rules.swap.triple) {
    require_setting(*day >= 0 && *day <= 4, "market.swap.triple", *day, "a day from Monday (0) to Friday (4)");
  }
  require_setting(rules.stop_out >= 0 && rules.stop_out <= 1, "market.stop_out", rules.stop_out,
                  "a share of the margin from 0 to 1, such as 0.5 for 50%");
  require_setting(rules.leverage || rules.stop_out == MarketRules{}.stop_out, "market.stop_out", rules.stop_out,
                  "given together with market.leverage, which sets the margin");
  if (rules.leverage) {
    require_amount("market.leverage", *rules.leverage);
    const bool by_fraction = rules.size.kind == Sizing::Kind::fraction || rules.size.kind == Sizing::Kind::split;
    require_setting(!by_fraction || rules.size.amount <= *rules.leverage, "market.size.fraction", rules.size.amount,
                    fmt::format("at most market.leverage, which is {}", *rules.leverage));
  }
  if (rules.stop_loss) require_amount("market.stop_loss", rules.stop_loss->amount);
  if (rules.take_profit) require_amount("market.take_profit", rules.take_profit->amount);
}

void validate(const RewardRules& reward) {
  require_setting(reward.volatility_period >= 2 && reward.volatility_period <= 10000, "reward.volatility_period",
                  static_cast<double>(reward.volatility_period), "from 2 to 10000 bars");
  require_signed("reward.right", reward.right);
  require_signed("reward.wrong", reward.wrong);
  require_signed("reward.flat", reward.flat);
}

}  // namespace barq::env
