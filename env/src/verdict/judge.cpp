#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>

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

Significance test_significance(std::span<const double> returns, std::span<const double> timing, std::size_t trials,
                               double year) {
  const double annual = std::sqrt(year);
  const Moments moments = moments_of(returns);
  // Tries without skill scatter by sampling error alone. The scatter of a search's own trials would also hold their
  // real differences, and would count a poor setting against a good one.
  const double luck_variance = 1 / static_cast<double>(returns.size());
  Significance result{.bars = returns.size(),
                      .trials = trials,
                      .probabilistic_sharpe = probabilistic_sharpe(moments),
                      .deflated_sharpe = deflated_sharpe(moments, trials, luck_variance),
                      .deflation_threshold = annual * expected_best_sharpe(trials, luck_variance)};
  if (const auto sharpe = moments.sharpe()) result.sharpe = annual * *sharpe;
  if (const auto interval = sharpe_interval(returns)) {
    result.sharpe_interval = Interval{annual * interval->low, annual * interval->high};
  }

  // A constant position differs from its own average by rounding alone.
  if (std::any_of(timing.begin(), timing.end(), [](double gain) { return std::abs(gain) > 1e-9; })) {
    result.timing_gain = moments_of(timing).mean;
    result.timing_p_value = bootstrap_p_value(timing);
  }
  return result;
}

/// Staying out is also how a choosy policy spends most of its bars, so it counts only with few trades.
void find_stuck_action(const Ledger& ledger, Findings& findings) {
  const std::size_t end = ledger.ruin_bar.value_or(ledger.range.end - 1) - ledger.range.begin;
  for (const Action action : every_action) {
    const auto count =
        std::count(ledger.decisions.begin(), ledger.decisions.begin() + static_cast<std::ptrdiff_t>(end), action);
    const double share = static_cast<double>(count) / static_cast<double>(end);
    if (share >= 0.98 && (action != Action::flat || ledger.trades.size() < fewest_trades_for_edge)) {
      findings.stuck_on = action;
      findings.stuck_share = share;
    }
  }
}

std::vector<Warning> ledger_warnings(const Market& market, const Ledger& ledger) {
  std::vector<Warning> warnings = market.warnings(ledger.range);
  const std::vector<Trade>& trades = ledger.trades;
  if (ledger.ruin_bar) {
    warnings.push_back({"ruin", fmt::format("The account was ruined at {} and traded no more. Lower market.size.",
                                            format_time(market.bars().time[*ledger.ruin_bar]))});
  }
  const auto capped = std::count_if(trades.begin(), trades.end(), [](const Trade& trade) { return trade.capped; });
  if (capped > 0) {
    warnings.push_back({"size_capped", fmt::format("The margin did not cover market.size in {} of {} trades, which "
                                                   "were cut to fit. Lower market.size or raise market.cash.",
                                                   capped, trades.size())});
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

Findings examine(const Market& market, const Ledger& ledger, std::size_t trials, Assessment& assessment) {
  const std::vector<double> returns = bar_returns(ledger);
  const std::vector<double> timing = timing_gains(market.bars(), ledger);
  assessment.significance = test_significance(returns, timing, trials, assessment.bars_per_year);

  Findings findings;
  find_stuck_action(ledger, findings);
  const auto at_target = [](const Trade& trade) { return trade.exit == ExitReason::take_profit; };
  if (std::any_of(ledger.trades.begin(), ledger.trades.end(), at_target))
    findings.real_losses = count_real_losses(returns);
  if (ledger.net_profit() <= 0 || ledger.trades.size() < fewest_trades_for_edge) return findings;
  const bool significant = is_significant(assessment);
  const std::size_t first_bar = ledger.range.begin + 1;
  if (significant || !findings.stuck_on) {
    findings.concentration = find_concentration(market.bars(), first_bar, returns, significant);
  }
  // A drift can spread the profit over the day while the rollover alone passes the timing test.
  if (significant && !findings.concentration) {
    findings.concentration = find_concentration(market.bars(), first_bar, timing, significant);
  }
  return findings;
}

}  // namespace

Assessment judge(const Market& market, const Ledger& ledger, const Evidence& evidence) {
  auto baselines = std::async(std::launch::async, [&] {
    return play_baselines(Basket(market), {ledger, {ledger}}, evidence);
  });
  Assessment assessment{.bars_per_year = bars_per_year(market.bars()),
                        .figures = measure(market, ledger),
                        .seeds = seed_spread(evidence.seeds)};
  if (ledger.range.size() < 2) {
    assessment.reasons = {"There are no bars to trade in."};
    assessment.baselines = baselines.get();
    return assessment;
  }
  auto stress = std::async(std::launch::async, [&] { return stress_test(market, ledger); });
  assessment.calendar = profit_calendar(market.bars(), ledger);
  assessment.warnings = ledger_warnings(market, ledger);

  const std::size_t latest_start = (ledger.trades.empty() ? ledger.range.end - 1 : ledger.trades.front().entry_bar) - 1;
  const std::size_t first_bar = std::clamp(evidence.first_bar.value_or(0), ledger.range.begin, latest_start);
  const std::size_t trials = std::max<std::size_t>(evidence.trials, 1);
  const Findings findings = first_bar == ledger.range.begin
                                ? examine(market, ledger, trials, assessment)
                                : examine(market, ledger_from(ledger, first_bar), trials, assessment);
  assessment.baselines = baselines.get();
  assessment.stress = stress.get();
  conclude(findings, evidence, assessment);
  return assessment;
}

}  // namespace barq::env
