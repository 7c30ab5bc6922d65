#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <numeric>

#include "verdict/parts.hpp"

namespace barq::env {
namespace {

Spread spread_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return {values.front(), (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2, values.back()};
}

std::optional<SeedSpread> seed_spread(std::span<const Performance> seeds) {
  if (seeds.size() < 2) return std::nullopt;
  SeedSpread spread{.seeds = seeds.size()};
  std::vector<double> profits;
  std::vector<double> sharpes;
  for (const Performance& seed : seeds) {
    profits.push_back(seed.net_profit);
    if (seed.sharpe) sharpes.push_back(*seed.sharpe);
    if (seed.net_profit > 0) ++spread.profitable;
  }
  spread.net_profit = spread_of(profits);
  if (!sharpes.empty()) spread.sharpe = spread_of(sharpes);
  return spread;
}

std::size_t count_entries(const Ledger& account) {
  std::vector<bool> entered(account.range.size());
  for (const Trade& trade : account.trades) entered[trade.entry_bar - account.range.begin] = true;
  return static_cast<std::size_t>(std::count(entered.begin(), entered.end(), true));
}

/// The decisions that had a bar to fill on.
std::span<const Action> filled_decisions(const Ledger& ledger) {
  if (ledger.range.empty()) return {};
  return std::span(ledger.decisions).first(ledger.ruin_bar.value_or(ledger.range.end - 1) - ledger.range.begin);
}

/// Staying out is also how a choosy policy spends most of its bars, so it counts only with few trades.
void find_stuck_action(const BasketLedger& ledger, Findings& findings) {
  std::array<double, action_count> counts{};
  findings.only_holds = true;
  for (const Ledger& own : ledger.symbols) {
    Action side = Action::flat;
    for (const Action action : filled_decisions(own)) {
      counts.at(static_cast<std::size_t>(action)) += 1;
      if (side == Action::flat) side = action;
      findings.only_holds = findings.only_holds && action == side;
    }
  }
  const double all = std::max(counts[0] + counts[1] + counts[2], 1.0);
  for (const Action action : every_action) {
    const double share = counts.at(static_cast<std::size_t>(action)) / all;
    if (share >= 0.98 && (action != Action::flat || findings.entries < fewest_trades_for_edge)) {
      findings.stuck_on = action;
      findings.stuck_share = share;
    }
  }
  findings.only_holds = findings.only_holds && counts.at(static_cast<std::size_t>(Action::flat)) <= 0.02 * all;
}

std::vector<Warning> ledger_warnings(const Basket& basket, const Ledger& ledger) {
  std::vector<Warning> warnings = basket.warnings(ledger.range);
  const std::vector<Trade>& trades = ledger.trades;
  if (ledger.ruin_bar) {
    warnings.push_back({"ruin", fmt::format("The account was ruined at {} and traded no more. Lower market.size.",
                                            format_time(basket.calendar().time[*ledger.ruin_bar]))});
  }
  const auto capped = std::count_if(trades.begin(), trades.end(), [](const Trade& trade) { return trade.capped; });
  if (capped > 0) {
    warnings.push_back({"size_capped", fmt::format("The margin did not cover market.size in {} of {} trades, which "
                                                   "were cut to fit. Lower market.size or raise market.cash.",
                                                   capped, trades.size())});
  }
  if (ledger.unfilled_orders > 0) {
    warnings.push_back(
        {"size_too_small", fmt::format("{} orders were not filled: they came to less than market.lot_step, "
                                       "or came before 20 bars of volatility. Raise market.size or market.cash.",
                                       ledger.unfilled_orders)});
  }
  const auto ambiguous =
      std::count_if(trades.begin(), trades.end(), [](const Trade& trade) { return trade.ambiguous; });
  if (ambiguous > 0) {
    warnings.push_back({"ambiguous_bars", fmt::format("In {} of {} trades one bar touched both the stop and the "
                                                      "target, and the stop was taken. Shorter bars would tell which "
                                                      "came first.",
                                                      ambiguous, trades.size())});
  }
  return warnings;
}

/// The same trading, without the flat bars before `first_bar`.
Ledger ledger_from(const Ledger& ledger, std::size_t first_bar) {
  const auto skipped = static_cast<std::ptrdiff_t>(first_bar - ledger.range.begin);
  return {.range = {first_bar, ledger.range.end},
          .decisions = {ledger.decisions.begin() + skipped, ledger.decisions.end()},
          .positions = {ledger.positions.begin() + skipped, ledger.positions.end()},
          .equity = {ledger.equity.begin() + skipped, ledger.equity.end()},
          .rewards = {ledger.rewards.begin() + skipped, ledger.rewards.end()},
          .trades = ledger.trades,
          .ruin_bar = ledger.ruin_bar};
}

/// A loss far smaller than the gains, such as a commission, says nothing of the risk.
std::size_t count_real_losses(std::span<const double> returns) {
  double gained = 0;
  double gains = 0;
  for (const double value : returns) {
    gained += std::max(value, 0.0);
    gains += value > 0 ? 1 : 0;
  }
  const double least = gained / std::max(gains, 1.0) / 2;
  return static_cast<std::size_t>(
      std::count_if(returns.begin(), returns.end(), [&](double value) { return value < -least; }));
}

Time judged_bar_seconds(const Bars& bars, Range range) {
  Bars times;
  times.time.assign(bars.time.data() + range.begin, bars.time.data() + range.end);
  return bar_period(times);
}

Findings examine(const Basket& basket, const BasketLedger& ledger, std::size_t trials, Assessment& assessment) {
  const Ledger& account = ledger.account;
  const double year = bars_per_year(basket.calendar(), account.range);
  const Gains gains = gains_of(basket, ledger);
  assessment.significance = test_significance(gains, trials, year);

  Findings findings{.entries = count_entries(account),
                    .bar_seconds = judged_bar_seconds(basket.calendar(), account.range)};
  find_stuck_action(ledger, findings);
  const auto at_target = [](const Trade& trade) { return trade.exit == ExitReason::take_profit; };
  if (std::any_of(account.trades.begin(), account.trades.end(), at_target)) {
    findings.real_losses = count_real_losses(gains.returns);
  }
  const double gain = std::accumulate(gains.returns.begin(), gains.returns.end(), 0.0);
  if (account.net_profit() <= 0 || gain <= 0) return findings;

  findings.look_ahead = find_look_ahead(basket, ledger, findings.entries);
  findings.leaking_columns = find_leaking_columns(basket, ledger);
  findings.averaged_bars = trades_averaged_bars(basket, ledger);
  findings.dropped = find_dropped_prices(basket, ledger);
  if (const auto credit = exit_credit(basket, ledger)) findings.kept_without_exits = 1 - *credit / gain;

  // The rest can only demote a profit that is beyond luck: a small one is always concentrated somewhere.
  if (least_confidence(assessment.significance) < edge_confidence) return findings;
  const auto has_adjustment = [](const Market& market) { return !market.bars().adjustment.empty(); };
  if (std::any_of(basket.markets().begin(), basket.markets().end(), has_adjustment)) {
    findings.adjusted_confidence = least_confidence(gains_of(basket, ledger, {.adjusted = true}));
  }
  findings.without_bounces = confidence_without_bounces(basket, ledger, gains.returns);
  findings.without_stale_fills = confidence_without_stale_fills(basket, ledger, gains.returns);
  if (findings.bar_seconds == seconds_per_day) {
    findings.without_sundays = confidence_without_sundays(basket.calendar(), account.range, gains.returns);
  }
  findings.hours_searched = findings.bar_seconds < seconds_per_day / 2;
  if (findings.hours_searched) findings.concentration = find_concentration(basket, ledger, gains, findings.bar_seconds);
  return findings;
}

/// The figures are those of `ledger`, and the statistics those of `tested`, which may start later.
Assessment assess(const Basket& basket, const BasketLedger& ledger, const BasketLedger& tested,
                  const Evidence& evidence) {
  const Ledger& account = ledger.account;
  auto baselines = std::async(std::launch::async, [&] { return play_baselines(basket, ledger, evidence); });
  Assessment assessment{.bars_per_year = bars_per_year(basket.calendar(), account.range),
                        .figures = measure(basket.calendar(), account),
                        .seeds = seed_spread(evidence.seeds)};
  if (account.range.size() < 2) {
    assessment.reasons = {"There are no bars to trade in."};
    assessment.baselines = baselines.get();
    return assessment;
  }
  auto stress = std::async(std::launch::async, [&] { return stress_test(basket, ledger); });
  assessment.calendar = profit_calendar(basket.calendar(), account);
  assessment.warnings = ledger_warnings(basket, account);
  const Findings findings = examine(basket, tested, std::max<std::size_t>(evidence.trials, 1), assessment);
  assessment.baselines = baselines.get();
  assessment.stress = stress.get();
  conclude(findings, evidence, assessment);
  return assessment;
}

}  // namespace

Assessment judge(const Basket& basket, const BasketLedger& ledger, const Evidence& evidence) {
  return assess(basket, ledger, ledger, evidence);
}

Assessment judge(const Market& market, const Ledger& ledger, const Evidence& evidence) {
  const Basket basket(market);
  const BasketLedger whole{ledger, {ledger}};
  if (!evidence.first_bar || ledger.range.size() < 2) return judge(basket, whole, evidence);
  const std::size_t latest_start = (ledger.trades.empty() ? ledger.range.end - 1 : ledger.trades.front().entry_bar) - 1;
  const Ledger tested = ledger_from(ledger, std::clamp(*evidence.first_bar, ledger.range.begin, latest_start));
  return assess(basket, whole, {tested, {tested}}, evidence);
}

}  // namespace barq::env
