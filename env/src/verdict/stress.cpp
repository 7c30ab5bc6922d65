#include <algorithm>

#include "verdict/parts.hpp"

namespace barq::env {

Stress stress_test(const Market& market, const Ledger& ledger) {
  std::vector<Action> late(ledger.decisions.size(), Action::flat);
  std::copy(ledger.decisions.begin(), ledger.decisions.end() - 1, late.begin() + 1);
  const Ledger delayed = simulate(market, ledger.range, late);
  Stress stress{.late_net_profit = delayed.net_profit()};
  if (ledger.trades.empty()) return stress;

  const double mean_return = moments_of(bar_returns(ledger)).mean;
  if (mean_return > 0) stress.late_share = moments_of(bar_returns(delayed)).mean / mean_return;

  double traded_value = 0;
  double paid = 0;
  for (const Trade& trade : ledger.trades) {
    traded_value += trade.units * trade.entry_price;
    paid += trade.costs.total() - trade.costs.swap;
  }
  const double profit = std::max(ledger.net_profit(), 0.0);
  stress.break_even_bp = 1e4 * profit / traded_value;
  stress.break_even_per_trade = profit / static_cast<double>(ledger.trades.size());
  stress.paid_bp = 1e4 * paid / traded_value;
  return stress;
}

ProfitCalendar profit_calendar(const Bars& bars, const Ledger& ledger) {
  ProfitCalendar calendar;
  Time month_end = 0;
  for (std::size_t row = 1; row < ledger.equity.size(); ++row) {
    const Time time = bars.time[ledger.range.begin + row];
    if (calendar.by_month.empty() || time >= month_end) {
      const Date date = date_of(time);
      calendar.by_month.push_back({date.year, date.month});
      month_end = advance(make_time({date.year, date.month, 1}), {.months = 1});
    }
    const double profit = ledger.equity[row] - ledger.equity[row - 1];
    calendar.by_hour.at(second_of_day(time) / 3600) += profit;
    calendar.by_weekday.at(weekday(time)) += profit;
    calendar.by_month.back().profit += profit;
  }
  return calendar;
}

std::vector<double> timing_gains(const Bars& bars, const Ledger& ledger) {
  const std::size_t first = ledger.range.begin + 1;
  std::vector<double> gains(ledger.range.size() - 1);
  const auto basis_points = [&](std::size_t bar, double from, double to) {
    return 1e4 * (to - from) / bars.close[bar - 1];
  };
  for (const Trade& trade : ledger.trades) {
    for (std::size_t bar = trade.entry_bar; bar <= trade.exit_bar; ++bar) {
      const double from = bar == trade.entry_bar ? trade.entry_bid : bars.close[bar - 1];
      const double to = bar == trade.exit_bar ? trade.exit_bid : bars.close[bar];
      gains[bar - first] += direction(trade.side) * basis_points(bar, from, to);
    }
  }

  double net_position = 0;
  for (const Action position : ledger.positions) net_position += direction(position);
  const double mean_position = net_position / static_cast<double>(gains.size());
  for (std::size_t bar = first; bar < ledger.range.end; ++bar) {
    gains[bar - first] -= mean_position * basis_points(bar, bars.close[bar - 1], bars.close[bar]);
  }
  return gains;
}

}  // namespace barq::env
