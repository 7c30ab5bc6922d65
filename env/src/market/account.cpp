#include "barq/env/account.hpp"

#include <fmt/core.h>

#include <limits>

#include "market/fills.hpp"

namespace barq::env {
namespace {

constexpr double largest_balance = 1e250;

}  // namespace

std::string_view to_string(ExitReason reason) {
  constexpr std::array<std::string_view, 5> names{"decision", "stop_loss", "take_profit", "ruin", "end"};
  return names.at(static_cast<std::size_t>(reason));
}

Account::Account(const Market& market, Range range)
    : market_(&market), bar_(range.begin), end_(range.end), balance_(market.rules().cash), equity_(balance_) {
  if (range.begin >= range.end || range.end > market.bars().size()) {
    throw InputError(fmt::format("cannot trade from bar {} up to bar {}: give a range within the {} bars", range.begin,
                                 range.end, market.bars().size()));
  }
  spread_ = market.spread(bar_);
}

// A step is followed in profit per unit, which is what a reward needs. The helpers give their part of it.
Step Account::step(Action action) {
  if (done()) throw Error("the account has reached ruin or its last bar: start a new one");
  const Bars& bars = market_->bars();
  action = allowed_action(market_->rules(), action);
  const double equity_before = equity_;

  double change = -gain_at(bars.close[bar_]);
  spread_ = market_->spread(++bar_);
  const double open = bars.open[bar_];
  if (position() != Action::flat) {
    change += carry_overnight();
    ruined_ = balance_ + open_.units * gain_at(open) <= margin_floor();
    if (ruined_ || action != position()) change += leave(open, ruined_ ? ExitReason::ruin : ExitReason::decision);
  }
  if (!ruined_ && position() == Action::flat && action != Action::flat && balance_ > 0) change += enter(action);
  if (position() != Action::flat) change += ride_bar();

  equity_ = balance_ + open_.units * gain_at(bars.close[bar_]);
  ruined_ = ruined_ || (position() == Action::flat && balance_ <= 0);
  return {.reward = reward_of(*market_, bar_ - 1, action, change),
          .profit = equity_ - equity_before,
          .terminated = ruined_,
          .truncated = !ruined_ && done()};
}

double Account::finish() {
  const double equity_before = equity_;
  if (position() != Action::flat) leave(market_->bars().close[bar_], ExitReason::end);
  equity_ = balance_;
  end_ = bar_ + 1;
  return equity_ - equity_before;
}

/// The position's profit per unit, before commission and swap, when the bid is `bid`.
double Account::gain_at(double bid) const {
  return direction(position()) * (quote_for(position(), bid, spread_) - open_.entry_price);
}

/// The equity at or below which the position ruins the account.
double Account::margin_floor() const {
  const MarketRules& rules = market_->rules();
  return rules.leverage ? rules.stop_out * open_.units * open_.entry_price / *rules.leverage : 0;
}

double Account::carry_overnight() {
  const double nights = market_->nights(bar_);
  if (nights == 0) return 0;
  const double swap = nights * unit_swap(market_->rules(), position());
  balance_ += open_.units * swap;
  open_.costs.swap -= open_.units * swap;
  return swap;
}

double Account::enter(Action side) {
  const MarketRules& rules = market_->rules();
  const double bid = market_->bars().open[bar_];
  const double price = entry_fill(rules, side, bid, spread_);

  if (balance_ > largest_balance) {
    throw InputError(
        fmt::format("by {} the equity has compounded beyond what can be counted: give market.size in units or lots",
                    format_time(market_->bars().time[bar_])));
  }

  double wanted = rules.size.amount;
  if (rules.size.kind == Sizing::Kind::fraction) wanted *= balance_ / price;
  if (rules.size.kind == Sizing::Kind::lots) wanted *= rules.contract_size;
  const double units = rules.leverage ? std::min(wanted, *rules.leverage * (balance_ / price)) : wanted;

  const double commission = unit_commission(rules, price);
  balance_ -= units * commission;
  open_ = {.side = side,
           .entry_bar = bar_,
           .units = units,
           .entry_price = price,
           .entry_bid = bid,
           .costs = {.spread = side == Action::buy ? units * spread_ : 0,
                     .commission = units * commission,
                     .slippage = units * rules.slippage},
           .capped = units < wanted};

  const auto distance = [&](const std::optional<Distance>& level) {
    return level ? market_->price_distance(*level, bar_ - 1) : std::numeric_limits<double>::infinity();
  };
  stop_ = distance(rules.stop_loss);
  target_ = distance(rules.take_profit);
  return -commission;
}

double Account::leave(double bid, ExitReason reason) {
  const MarketRules& rules = market_->rules();
  Trade& trade = trades_.emplace_back(open_);
  open_ = {};

  trade.exit_bar = bar_;
  trade.exit_bid = bid;
  trade.exit_price = exit_fill(rules, trade.side, bid, spread_);
  trade.exit = reason;
  const double commission = unit_commission(rules, trade.exit_price);
  if (trade.side == Action::sell) trade.costs.spread = trade.units * spread_;
  trade.costs.commission += trade.units * commission;
  trade.costs.slippage += trade.units * rules.slippage;

  const double gain = direction(trade.side) * (trade.exit_price - trade.entry_price);
  trade.profit = trade.units * gain - trade.costs.commission - trade.costs.swap;
  balance_ += trade.units * (gain - commission);
  return gain - commission;
}

/// Carries the position from the bar's open to its close, or to the stop, target or ruin that it meets on the way.
double Account::ride_bar() {
  const Bars& bars = market_->bars();
  const bool is_long = position() == Action::buy;
  const double at_open = gain_at(bars.open[bar_]);
  const double worst = gain_at(is_long ? bars.low[bar_] : bars.high[bar_]);
  const double best = gain_at(is_long ? bars.high[bar_] : bars.low[bar_]);
  const double ruin = (margin_floor() - balance_) / open_.units;
  const double stop = std::max(-stop_, ruin);

  // Prices lie on a grid, so a bar often ends exactly on a level. Rounding must not decide that it fell short.
  const double touch = 1e-12 * open_.entry_price;
  const bool reaches_target = best >= target_ - touch;
  const auto bid_at = [&](double gain) { return bars.open[bar_] + direction(position()) * (gain - at_open); };

  if (at_open >= target_ - touch) return leave(bars.open[bar_], ExitReason::take_profit);
  if (worst <= stop + touch) {
    const double gain = std::min(at_open, stop);
    ruined_ = gain <= ruin;
    open_.ambiguous = reaches_target && gain < at_open;
    return leave(bid_at(gain), ruined_ ? ExitReason::ruin : ExitReason::stop_loss);
  }
  if (reaches_target) return leave(bid_at(target_), ExitReason::take_profit);
  return gain_at(bars.close[bar_]);
}

}  // namespace barq::env
