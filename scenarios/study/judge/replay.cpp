#include <fmt/format.h>

#include <algorithm>

#include "barq/env/decisions.hpp"
#include "study/judge/evaluation.hpp"
#include "study/judge/judging.hpp"
#include "study/judge/looks.hpp"
#include "study/plan/design.hpp"

namespace barq::scenarios {
namespace {

/// [symbol][bar]; an empty one keeps the position.
using GivenActions = std::vector<std::vector<std::optional<env::Action>>>;

/// As a run of the scenario would have it, so that a replay of its decisions has its baselines.
env::Duration replay_trend_lookback(const Scenario& scenario, const BarSource& source) {
  try {
    return trend_lookback(*source.bars, planned_splits(scenario, source).front().train);
  } catch (const InputError&) {
    return trend_lookback(*source.bars, {0, source.bars->size()});
  }
}

env::Range judged_range(const BarSource& source, const Period& period, std::size_t first_decision) {
  const env::Bars& bars = *source.bars;
  env::Range range = period.within(bars);
  if (!period.from) range.begin = first_decision;
  if (range.begin + 2 <= range.end) return range;
  throw InputError(
      fmt::format("{} fewer than 2 bars to trade in. The first decision is at {}, and {} runs from {} to {}.",
                  period.from || period.to ? "--from and --to leave" : "The decisions leave",
                  env::format_time(bars.time[first_decision]), source.name, env::format_time(bars.time.front()),
                  env::format_time(bars.time.back())));
}

GivenActions slice_actions(const env::Basket& basket, const GivenActions& all, env::Range range) {
  GivenActions part;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const env::Range own = basket.range_of(symbol, range);
    const auto within = std::span(all[symbol]).subspan(own.begin, own.size());
    part.emplace_back(within.begin(), within.end());
  }
  return part;
}

/// A position that earlier decisions opened, and that no stop has closed, is entered again at the start.
GivenActions actions_within(const env::Basket& basket, const GivenActions& all, std::size_t first_decision,
                            env::Range range) {
  GivenActions part = slice_actions(basket, all, range);
  if (range.begin <= first_decision) return part;
  const env::Range whole{first_decision, range.end};
  const env::BasketLedger earlier = env::simulate(basket, whole, slice_actions(basket, all, whole));
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    if (part[symbol].empty() || part[symbol].front()) continue;
    const std::vector<env::Action>& decisions = earlier.symbols[symbol].decisions;
    part[symbol].front() = decisions[decisions.size() - part[symbol].size()];
  }
  return part;
}

}  // namespace

Result replay_decisions(const Scenario& scenario, const Sources& sources, const DecisionText& decisions, Store& store,
                        const Period& period) {
  const auto source = std::make_shared<const BarSource>(load_source(scenario, sources));
  const env::Bars& calendar = *source->bars;
  if (calendar.size() < 2) throw InputError(fmt::format("{} has too few bars: a trade needs 2.", source->name));
  require_known_symbols(scenario, *source);
  const Terms terms = make_terms(scenario, source);
  const env::Basket basket = terms.basket();

  std::vector<env::SymbolBars> symbols;
  for (const Symbol& symbol : source->symbols) symbols.push_back({symbol.name, symbol.bars.get()});
  const std::string& time_format = scenario.data.options.time_format;
  env::DecisionFile given = decisions.text
                                ? env::parse_decisions(*decisions.text, symbols, time_format, decisions.file.string())
                                : env::read_decisions(decisions.file, symbols, time_format);
  const std::size_t first = calendar.index_at(given.first_time);
  const env::Range range = judged_range(*source, period, first);
  const GivenActions actions = actions_within(basket, given.by_symbol, first, range);

  Result result = start_result("replay", scenario, terms);
  result.warnings.insert(result.warnings.end(), given.warnings.begin(), given.warnings.end());
  result.splits = {{.test = range}};
  judge_result(
      result, basket, env::simulate(basket, range, actions), *source,
      {.trials = 1 + scenario.verdict.prior_trials, .trend_lookback = replay_trend_lookback(scenario, *source)});
  store.open();
  add_look(result, basket);
  store.replace(result, input_files(terms, decisions.file));
  count_later_looks(result);
  return result;
}

}  // namespace barq::scenarios
