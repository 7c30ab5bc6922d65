#include "barq/env/account.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "barq/env/currency.hpp"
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

  double change = open_next_bar();
  const double open = bars.open[bar_];
  const double rate = market_->open_rate(bar_);
  if (position() != Action::flat) {
    ruined_ = worth_at(open, rate) <= margin_floor();
    if (ruined_ || action != position()) change += leave(open, rate, ruined_ ? ExitReason::ruin : ExitReason::decision);
  }
  const bool enters = !ruined_ && position() == Action::flat && action != Action::flat && balance_ > 0;
  if (enters) {
    const double wanted = wanted_units(action, balance_, {});
    const std::optional<double>& leverage = market_->rules().leverage;
    change += enter(action, wanted, leverage ? *leverage * (balance_ / entry_value(action)) : wanted);
  }
  const bool unfilled = enters && position() == Action::flat;
  if (position() != Action::flat) change += ride_bar((margin_floor() - balance_) / (open_.units * rate));

  equity_ = worth_at(bars.close[bar_], market_->close_rate(bar_));
  ruined_ = ruined_ || (position() == Action::flat && balance_ <= 0);
  return {.reward = reward_of(*market_, bar_ - 1, action, change),
          .profit = equity_ - equity_before,
          .terminated = ruined_,
          .truncated = !ruined_ && done(),
          .unfilled = unfilled};
}

double Account::finish() {
  const double equity_before = equity_;
  if (position() != Action::flat) leave(market_->bars().close[bar_], market_->close_rate(bar_), ExitReason::end);
  equity_ = balance_;
  end_ = bar_ + 1;
  return equity_ - equity_before;
}

/// The position's profit per unit, before commission and swap, when the bid is `bid`.
double Account::gain_at(double bid) const {
  return direction(position()) * (quote_for(position(), bid, spread_) - open_.entry_price);
}

double Account::worth_at(double bid, double rate) const { return balance_ + open_.units * gain_at(bid) * rate; }

double Account::margin() const {
  const std::optional<double>& leverage = market_->rules().leverage;
  return leverage ? open_.value / *leverage : 0;
}

/// The equity at or below which the position ruins the account.
double Account::margin_floor() const {
  const MarketRules& rules = market_->rules();
  return rules.leverage ? rules.stop_out * open_.units * open_.entry_price * entry_rate_ / *rules.leverage : 0;
}

/// Moves to the next bar and pays the swap.
double Account::open_next_bar() {
  const double gain_before = gain_at(market_->bars().close[bar_]);
  spread_ = market_->spread(++bar_);
  if (position() == Action::flat) return -gain_before;
  const double swap = overnight_swap(*market_, bar_, position());
  const double earned = open_.units * swap * market_->open_rate(bar_);
  balance_ += earned;
  open_.costs.swap -= earned;
  return swap - gain_before;
}

/// Of one unit, in the account's currency.
double Account::entry_value(Action side) const {
  return entry_fill(market_->rules(), side, market_->bars().open[bar_], spread_) * market_->open_rate(bar_);
}

double Account::wanted_units(Action side, double equity, Shares shares) const {
  if (equity > largest_balance) {
    throw InputError(
        fmt::format("by {} the equity has compounded beyond what can be counted: give market.size in units or lots",
                    format_time(market_->bars().time[bar_])));
  }
  const MarketRules& rules = market_->rules();
  if (rules.size.kind == Sizing::Kind::units) return rules.size.amount;
  if (rules.size.kind == Sizing::Kind::lots) return rules.size.amount * rules.contract_size;
  const double units = rules.size.amount * (equity / entry_value(side));
  if (rules.size.kind == Sizing::Kind::fraction) return units;
  if (rules.size.kind == Sizing::Kind::split) return units * shares.of_equity;
  const double volatility = market_->volatility(bar_ - 1);
  return volatility > 0 ? units * shares.of_risk / volatility : 0;
}

/// Opens nothing where the size comes to 0.
double Account::enter(Action side, double wanted, double allowed) {
  const MarketRules& rules = market_->rules();
  double units = std::min(wanted, allowed);
  if (const double step = rules.lot_step * rules.contract_size; step > 0) {
    units = std::floor(units / step * (1 + 1e-12)) * step;  // 0.6 lots are 60 steps of 0.01, whatever the rounding
  }
  if (units <= 0) return 0;

  const double bid = market_->bars().open[bar_];
  const double price = entry_fill(rules, side, bid, spread_);
  const double rate = entry_rate_ = market_->open_rate(bar_);
  const double commission = unit_commission(rules, price, rate);
  balance_ -= units * commission * rate;
  open_ = {.side = side,
           .entry_bar = bar_,
           .units = units,
           .entry_price = price,
           .entry_bid = bid,
           .costs = {.spread = side == Action::buy ? units * spread_ * rate : 0,
                     .commission = units * commission * rate,
                     .slippage = units * rules.slippage * rate},
           .capped = allowed < wanted,
           .value = units * price * rate};

  const auto distance = [&](const std::optional<Distance>& level) {
    return level ? market_->price_distance(*level, bar_ - 1) : std::numeric_limits<double>::infinity();
  };
  stop_ = distance(rules.stop_loss);
  target_ = distance(rules.take_profit);
  return -commission;
}

double Account::leave(double bid, double rate, ExitReason reason) {
  const MarketRules& rules = market_->rules();
  Trade& trade = trades_.emplace_back(open_);
  open_ = {};

  trade.exit_bar = bar_;
  trade.exit_bid = bid;
  trade.exit_price = exit_fill(rules, trade.side, bid, spread_);
  trade.exit = reason;
  const double commission = unit_commission(rules, trade.exit_price, rate);
  if (trade.side == Action::sell) trade.costs.spread = trade.units * spread_ * rate;
  trade.costs.commission += trade.units * commission * rate;
  trade.costs.slippage += trade.units * rules.slippage * rate;

  const double gain = direction(trade.side) * (trade.exit_price - trade.entry_price);
  trade.profit = trade.units * gain * rate - trade.costs.commission - trade.costs.swap;
  balance_ += trade.units * (gain - commission) * rate;
  return gain - commission;
}

/// How far the profit per unit can fall from the bar's open before the stop or the target ends the trade.
double Account::deepest_fall() const {
  const Bars& bars = market_->bars();
  const double at_open = gain_at(bars.open[bar_]);
  const double worst = gain_at(position() == Action::buy ? bars.low[bar_] : bars.high[bar_]);
  return at_open >= target_ ? 0 : std::max(at_open - std::max(worst, -stop_), 0.0);
}

/// Carries the position from the bar's open to its close, or to the stop, target or ruin that it meets on the way.
/// `ruin` is a profit per unit.
double Account::ride_bar(double ruin) {
  const Bars& bars = market_->bars();
  const bool is_long = position() == Action::buy;
  const double at_open = gain_at(bars.open[bar_]);
  const double worst = gain_at(is_long ? bars.low[bar_] : bars.high[bar_]);
  const double best = gain_at(is_long ? bars.high[bar_] : bars.low[bar_]);
  const double stop = std::max(-stop_, ruin);

  // Prices lie on a grid, so a bar often ends exactly on a level. Rounding must not decide that it fell short.
  const double touch = 1e-12 * open_.entry_price;
  const bool reaches_target = best >= target_ - touch;
  // Within a bar, only a symbol's own price tells the rate.
  const auto leave_at = [&](double gain, ExitReason reason) {
    const double bid = bars.open[bar_] + direction(position()) * (gain - at_open);
    const auto& rate = market_->rules().rate;
    return leave(bid, rate && rate->is_inverse_of(bars) ? 1 / bid : market_->open_rate(bar_), reason);
  };

  if (at_open >= target_ - touch) return leave_at(at_open, ExitReason::take_profit);
  if (worst <= stop + touch) {
    const double gain = std::min(at_open, stop);
    ruined_ = gain <= ruin;
    open_.ambiguous = reaches_target && gain < at_open;
    return leave_at(gain, ruined_ ? ExitReason::ruin : ExitReason::stop_loss);
  }
  if (reaches_target) return leave_at(target_, ExitReason::take_profit);
  return gain_at(bars.close[bar_]);
}

}  // namespace barq::env
