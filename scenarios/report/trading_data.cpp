#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "report/page_data.hpp"
#include "report/thinning.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t most_timeline_points = 16'000;
constexpr std::size_t most_listed_trades = 1'000;
constexpr double most_profit_bins = 60;
constexpr int money_digits = 7;

/// The fall from the highest equity so far, as a share of it.
std::vector<double> drawdowns(std::span<const double> equity) {
  std::vector<double> falls;
  falls.reserve(equity.size());
  double peak = 0;
  for (const double value : equity) {
    peak = std::max(peak, value);
    falls.push_back(peak > 0 ? 1 - value / peak : 0);
  }
  return falls;
}

/// For each run, the share of its bars in `side`, in whole percent.
std::vector<long> held_percent(const Thinning& thinning, const std::vector<env::Action>& positions, env::Action side) {
  std::vector<double> held(positions.size());
  std::transform(positions.begin(), positions.end(), held.begin(), [&](env::Action at) { return at == side ? 1 : 0; });
  std::vector<long> percent;
  for (const double share : thinning.mean(held)) percent.push_back(std::lround(100 * share));
  return percent;
}

nlohmann::json seed_band(const Thinning& thinning, const std::vector<Track>& seeds) {
  std::vector<double> low = thinning.last(seeds.front().equity);
  std::vector<double> high = low;
  for (const Track& seed : seeds) {
    const std::vector<double> equity = thinning.last(seed.equity);
    for (std::size_t point = 0; point < equity.size(); ++point) {
      low[point] = std::min(low[point], equity[point]);
      high[point] = std::max(high[point], equity[point]);
    }
  }
  return {{"low", short_numbers(low, money_digits)}, {"high", short_numbers(high, money_digits)}};
}

/// The least of 1, 2 or 5 times a power of ten that is not below `least`.
double round_width(double least) {
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

/// Bins of equal width with an edge at 0, so that none mixes wins and losses. The end bins take in the outer 1%.
nlohmann::json profit_histogram(const std::vector<env::Trade>& trades) {
  std::vector<double> profits;
  for (const env::Trade& trade : trades) {
    if (std::isfinite(trade.profit)) profits.push_back(trade.profit);
  }
  if (profits.empty()) return nullptr;
  std::sort(profits.begin(), profits.end());
  const std::size_t outer = profits.size() / 200;
  const double low = std::min(profits[outer], 0.0);
  const double high = std::max(profits[profits.size() - 1 - outer], 0.0);
  const double width = round_width(std::max((high - low) / most_profit_bins, 0.01));
  const double first = std::floor(low / width);
  const double last = std::max(std::floor(high / width), first + 1);
  std::vector<std::size_t> counts(static_cast<std::size_t>(last - first) + 1);
  for (const double profit : profits) {
    ++counts[static_cast<std::size_t>(std::clamp(std::floor(profit / width), first, last) - first)];
  }
  return {{"first", first}, {"width", width}, {"counts", counts}};
}

/// All trades in time order, or where they are too many, the largest wins and losses.
std::vector<std::size_t> listed_trades(const std::vector<env::Trade>& trades) {
  std::vector<std::size_t> order(trades.size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() > most_listed_trades) {
    std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return std::abs(trades[a].profit) > std::abs(trades[b].profit);
    });
    order.resize(most_listed_trades);
    std::sort(order.begin(), order.end());
  }
  return order;
}

nlohmann::json side_data(const std::vector<env::Trade>& trades, env::Action side) {
  double count = 0;
  double wins = 0;
  double profit = 0;
  double costs = 0;
  for (const env::Trade& trade : trades) {
    if (trade.side != side) continue;
    count += 1;
    wins += trade.profit > 0 ? 1 : 0;
    profit += trade.profit;
    costs += trade.costs.total();
  }
  return {{"name", side == env::Action::buy ? "long" : "short"},
          {"trades", count},
          {"win_rate", short_number(count > 0 ? std::optional(wins / count) : std::nullopt)},
          {"net_profit", profit},
          {"costs", costs}};
}

}  // namespace

nlohmann::json trader_data(const std::string& name, const env::Performance& figures) {
  const env::Costs& costs = figures.costs;
  return {{"name", name},
          {"net_profit", figures.net_profit},
          {"total_return", figures.total_return},
          {"sharpe", short_number(figures.sharpe)},
          {"sortino", short_number(figures.sortino)},
          {"calmar", short_number(figures.calmar)},
          {"max_drawdown", figures.max_drawdown},
          {"tail_loss", figures.tail_loss},
          {"trades", figures.trades},
          {"win_rate", short_number(figures.win_rate)},
          {"profit_factor", short_number(figures.profit_factor)},
          {"exposure", figures.exposure},
          {"costs", costs.total()},
          {"spread", costs.spread},
          {"commission", costs.commission},
          {"slippage", costs.slippage},
          {"swap", costs.swap}};
}

nlohmann::json timeline_data(const Result& result) {
  const env::Ledger& ledger = result.ledger;
  const env::Bars& bars = *result.bars;
  const Thinning thinning(ledger.range.size(), most_timeline_points);
  const auto money = [&](const std::vector<double>& equity) {
    return short_numbers(thinning.last(equity), money_digits);
  };

  std::vector<env::Time> time_steps;
  env::Time previous = 0;
  for (const env::Range& run : thinning.runs()) {
    const env::Time time = bars.time[ledger.range.begin + run.end - 1];
    time_steps.push_back(time - previous);
    previous = time;
  }
  const auto close = std::span(bars.close).subspan(ledger.range.begin, ledger.range.size());
  nlohmann::json data{{"stride", thinning.stride()},
                      {"time_steps", time_steps},
                      {"close", short_numbers(thinning.last(close), 8)},
                      {"long", held_percent(thinning, ledger.positions, env::Action::buy)},
                      {"short", held_percent(thinning, ledger.positions, env::Action::sell)},
                      {"equity", money(ledger.equity)},
                      {"drawdown", short_numbers(thinning.highest(drawdowns(ledger.equity)), 4)},
                      {"others", nlohmann::json::array()}};
  if (result.is_basket()) {
    data["long"] = short_numbers(thinning.mean(result.long_exposure), 3);
    data["short"] = short_numbers(thinning.mean(result.short_exposure), 3);
  } else if (thinning.stride() > 1) {
    data["close_low"] = short_numbers(thinning.lowest(close), 8);
    data["close_high"] = short_numbers(thinning.highest(close), 8);
  }
  if (result.seeds.size() > 1) data["seeds"] = seed_band(thinning, result.seeds);
  if (result.informed) data["others"].push_back({{"name", "informed"}, {"equity", money(result.informed->equity)}});
  for (const env::Baseline& baseline : result.assessment.baselines) {
    data["others"].push_back({{"name", baseline.name}, {"equity", money(baseline.equity)}});
  }
  return data;
}

nlohmann::json trades_data(const Result& result) {
  const std::vector<env::Trade>& trades = result.ledger.trades;
  const std::vector<env::Time>& time = result.bars->time;
  nlohmann::json rows = nlohmann::json::array();
  for (const std::size_t index : listed_trades(trades)) {
    const env::Trade& trade = trades[index];
    rows.push_back({{"side", env::to_string(trade.side)},
                    {"entry", time[trade.entry_bar]},
                    {"exit", time[trade.exit_bar]},
                    {"units", short_number(trade.units)},
                    {"entry_price", short_number(trade.entry_price, 8)},
                    {"exit_price", short_number(trade.exit_price, 8)},
                    {"costs", short_number(trade.costs.total(), money_digits)},
                    {"profit", short_number(trade.profit, money_digits)},
                    {"reason", env::to_string(trade.exit)}});
    if (result.is_basket()) rows.back()["symbol"] = short_text(result.symbols[trade.symbol].name, 60);
  }
  return {{"count", trades.size()},
          {"rows", rows},
          {"histogram", profit_histogram(trades)},
          {"sides", {side_data(trades, env::Action::buy), side_data(trades, env::Action::sell)}}};
}

nlohmann::json folds_data(const Result& result) {
  std::vector<env::Time> starts;
  std::vector<double> profits;
  for (std::size_t fold = 0; fold < result.splits.size(); ++fold) {
    starts.push_back(result.bars->time[result.splits[fold].test.begin]);
    profits.push_back(fold_profit(result, fold));
  }
  return {{"starts", starts}, {"profits", short_numbers(profits, money_digits)}};
}

}  // namespace barq::scenarios
