#include "barq/env/market.hpp"

#include <boost/circular_buffer.hpp>

#include "barq/env/currency.hpp"
#include "barq/env/indicators.hpp"
#include "market/fills.hpp"
#include "market/require.hpp"

namespace barq::env {
namespace {

/// The nights charged from a fixed Monday up to and with the instant `time`.
std::int64_t nights_until(Time time, const Swap& swap) {
  // A rollover before noon closes the previous trading day.
  const Time day_shift = swap.rollover < seconds_per_day / 2 ? seconds_per_day : 0;
  const Time last_closed = time - swap.rollover - day_shift;
  if (!swap.triple) return day_number(last_closed);
  const int day = weekday(last_closed);
  return day_number(last_closed) - day + std::min(day + 1, 5) + (day >= *swap.triple ? 2 : 0);
}

std::vector<double> swap_nights(const Bars& bars, const Swap& swap) {
  std::vector<double> nights(bars.size());
  for (std::size_t bar = 1; bar < bars.size(); ++bar) {
    nights[bar] = static_cast<double>(nights_until(bars.time[bar], swap) - nights_until(bars.time[bar - 1], swap));
  }
  return nights;
}

/// Bars that do not move have no range, and a stop needs some distance.
std::vector<double> stop_ranges(const Bars& bars) {
  std::vector<double> ranges = average_true_range(bars);
  for (std::size_t bar = 0; bar < bars.size(); ++bar) ranges[bar] = std::max(ranges[bar], 1e-6 * bars.close[bar]);
  return ranges;
}

/// The root mean square of the last `period` returns, in basis points.
std::vector<double> reward_volatility(const Bars& bars, std::size_t period) {
  constexpr double lowest = 0.1;
  std::vector<double> volatility(bars.size());
  boost::circular_buffer<double> squares(period);
  double sum = 0;
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    const double move = 1e4 * (bars.close[bar] / (bar == 0 ? bars.open[0] : bars.close[bar - 1]) - 1);
    if (squares.full()) sum -= squares.front();
    squares.push_back(move * move);
    sum += squares.back();
    volatility[bar] = std::sqrt(std::max(sum / static_cast<double>(squares.size()), lowest * lowest));
  }
  return volatility;
}

std::vector<double> yearly_volatility(const Bars& bars) {
  constexpr std::size_t fewest_bars = 20;
  constexpr std::size_t window_bars = 60;
  constexpr Time window_time = 91 * seconds_per_day;
  constexpr double lowest = 0.01;
  std::vector<double> squares(bars.size());  // summed up to each bar
  std::vector<double> volatility(bars.size());
  for (std::size_t bar = 1, first = 0; bar < bars.size(); ++bar) {
    const double move = std::log(bars.close[bar] / bars.close[bar - 1]);
    squares[bar] = squares[bar - 1] + move * move;
    while (first + window_bars < bar && bars.time[first] + window_time < bars.time[bar]) ++first;
    const double years = static_cast<double>(bars.time[bar] - bars.time[first]) / (365.25 * seconds_per_day);
    if (bar >= fewest_bars) volatility[bar] = std::max(std::sqrt((squares[bar] - squares[first]) / years), lowest);
  }
  return volatility;
}

std::vector<double> bar_rates(const Bars& bars, const ExchangeRate& rate, bool at_close) {
  const Time period = bar_period(bars);
  std::vector<double> rates(bars.size());
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    rates[bar] = at_close ? rate.at_close(close_time(bars, bar, period)) : rate.at_open(bars.time[bar]);
  }
  return rates;
}

/// Catches a distance given in points or pips.
void require_price_distances(const Bars& bars, const MarketRules& rules) {
  if (bars.empty()) return;
  const double highest = *std::max_element(bars.high.begin(), bars.high.end());
  const auto require_distance = [&](std::string_view key, double distance) {
    require_setting(distance < highest, key, distance,
                    fmt::format("a price distance, not a count of points or pips, and these prices reach only {}; "
                                "20 points are {:g}",
                                highest, 20 * rules.point.value_or(bars.point)));
  };
  require_distance("market.spread", rules.spread.value_or(0));
  require_distance("market.min_spread", rules.min_spread);
  require_distance("market.slippage", rules.slippage);
  if (rules.slippage > 0) {
    const double lowest = *std::min_element(bars.low.begin(), bars.low.end());
    require_setting(rules.slippage < lowest, "market.slippage", rules.slippage,
                    fmt::format("below the lowest price, {}, or a sale would bring in nothing", lowest));
  }
}

/// Rules that are possible, but more likely given in the wrong unit.
std::vector<Warning> suspect_rules(const MarketRules& rules, double price, double rate) {
  std::vector<Warning> warnings;
  const auto check_level = [&](std::string_view key, const std::optional<Distance>& level) {
    if (!level || level->in_atr || level->amount < price) return;
    warnings.push_back({"suspect_rule", fmt::format("{} is {}, which is more than the price of {}. It is a price "
                                                    "distance, not a count of points or pips.",
                                                    key, level->amount, price)});
  };
  check_level("market.stop_loss", rules.stop_loss);
  check_level("market.take_profit", rules.take_profit);

  const double swap = std::max(std::abs(rules.swap.long_rate), std::abs(rules.swap.short_rate));
  const double per_lot = std::max(rules.commission.per_lot, rules.swap.unit == SwapUnit::money ? swap : 0);
  const double lot_value = rules.contract_size * price * rate;
  if (per_lot > 0.1 * lot_value) {
    warnings.push_back(
        {"suspect_rule", fmt::format("A lot is worth only {:g}, yet its commission or swap is {}. Set "
                                     "market.contract_size to the units in a lot, such as 100000 for FX.",
                                     lot_value, per_lot)});
  }
  return warnings;
}

}  // namespace

Market::Market(const Bars& bars, const MarketRules& rules, const RewardRules& reward)
    : bars_(&bars), rules_(rules), reward_(reward) {
  validate(rules);
  validate(reward);
  require_price_distances(bars, rules);
  if (!rules.spread && !bars.spread.empty() && point() <= 0) {
    throw InputError("the bars have spreads in points but no point size: set market.point, such as 0.00001");
  }
  if (rules.swap.unit == SwapUnit::points && point() <= 0) {
    throw InputError("market.swap is in points, but the bars have no point size: set market.point, such as 0.00001");
  }
  if (!rules.rate && !rules.currency.empty() && !rules.quote.empty() && rules.quote != rules.currency) {
    throw InputError(fmt::format("nothing converts {} to {}: give the rules a rate", rules.quote, rules.currency));
  }

  const auto share = [](std::vector<double> values) {
    return std::make_shared<const std::vector<double>>(std::move(values));
  };
  if (rules.swap.long_rate != 0 || rules.swap.short_rate != 0) nights_ = share(swap_nights(bars, rules.swap));
  if (rules.has_atr_stops()) atr_ = share(stop_ranges(bars));
  if (reward.kind == RewardKind::volatility_scaled) {
    volatility_ = share(reward_volatility(bars, reward.volatility_period));
  }
  if (rules.rate) {
    open_rates_ = share(bar_rates(bars, *rules.rate, false));
    close_rates_ = share(bar_rates(bars, *rules.rate, true));
  }
  if (rules.size.kind == Sizing::Kind::volatility) yearly_volatility_ = share(yearly_volatility(bars));
}

double Market::swap_scale(std::size_t bar) const {
  if (rules_.swap.unit == SwapUnit::money) return 1 / open_rate(bar);
  if (rules_.swap.unit == SwapUnit::points) return rules_.contract_size * point();
  return rules_.contract_size * bars_->close[bar - std::min<std::size_t>(bar, 1)] / (100 * 360);
}

double Market::reward(std::size_t bar, Action position, Action action) const {
  action = allowed_action(rules_, action);
  const std::size_t next = bar + 1;
  const double open = bars_->open[next];
  const double next_spread = spread(next);

  double change = direction(action) * quote_for(action, bars_->close[next], next_spread) -
                  direction(position) * quote_for(position, bars_->close[bar], spread(bar));
  if (position != Action::flat) change += overnight_swap(*this, next, position);
  if (action != position && position != Action::flat) {
    const double price = exit_fill(rules_, position, open, next_spread);
    change += direction(position) * price - unit_commission(rules_, price, open_rate(next));
  }
  if (action != position && action != Action::flat) {
    const double price = entry_fill(rules_, action, open, next_spread);
    change -= direction(action) * price + unit_commission(rules_, price, open_rate(next));
  }
  return reward_of(*this, bar, action, change);
}

double Market::side_cost(std::size_t bar) const {
  const double commission = unit_commission(rules_, bars_->close[bar], close_rate(bar));
  return (spread(bar) / 2 + rules_.slippage + commission) * reward_scale(bar);
}

double Market::open_profit(std::size_t bar, Action position, double entry_price) const {
  const std::optional<Distance>& unit = rules_.stop_loss ? rules_.stop_loss : rules_.take_profit;
  if (position == Action::flat || !unit) return 0;
  const double gain = direction(position) * (quote_for(position, bars_->close[bar], spread(bar)) - entry_price);
  return std::clamp(gain / price_distance(*unit, bar), -open_profit_limit, open_profit_limit);
}

std::vector<Warning> Market::warnings(Range range) const {
  if (range.empty()) return {};
  std::vector<Warning> warnings = suspect_rules(rules_, bars_->close[range.begin], close_rate(range.begin));
  bool costs = rules_.commission != Commission{} || rules_.slippage > 0;
  for (std::size_t bar = range.begin; bar < range.end && !costs; ++bar) costs = spread(bar) > 0;
  if (!costs) {
    warnings.push_back(
        {"zero_spread",
         "Trading costs nothing here: there is no spread, commission or slippage, so any profit is overstated. "
         "Set market.spread or market.commission to what your broker charges."});
  }
  return warnings;
}

}  // namespace barq::env
