#include "study/judge/held_out.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "study/judge/deciding.hpp"
#include "study/judge/looks.hpp"
#include "study/judge/provenance.hpp"
#include "study/train/ensemble.hpp"
#include "study/train/selection.hpp"

namespace barq::scenarios {
namespace {

/// The next fold's agent starts flat, so a fold that another follows ends by closing its position.
void join_stretch(BasketDecisions& joined, const BasketDecisions& stretch) {
  joined.resize(stretch.size());
  for (std::size_t symbol = 0; symbol < stretch.size(); ++symbol) {
    if (!joined[symbol].empty()) joined[symbol].back() = env::Action::flat;
    joined[symbol].insert(joined[symbol].end(), stretch[symbol].begin(), stretch[symbol].end());
  }
}

/// Whether the key changes the validation score of the very same trades. Exits and long_only are part of a strategy.
bool tilts_the_score(std::string_view path) {
  constexpr std::array<std::string_view, 3> strategy{"market.stop_loss", "market.take_profit", "market.long_only"};
  if (std::any_of(strategy.begin(), strategy.end(), [&](std::string_view key) { return path.starts_with(key); }))
    return false;
  // Agents that are not pooled score as if each had the account alone.
  return path.starts_with("market") || path.starts_with("split.validation") || path == "agent.pooled";
}

std::optional<Warning> unfair_search_warning(const TuneSpec& tune) {
  std::vector<std::string_view> keys;
  for (const TuneAxis& axis : tune.space) {
    if (tilts_the_score(axis.path) && (axis.range || axis.values.size() > 1)) keys.emplace_back(axis.path);
  }
  if (keys.empty()) return std::nullopt;
  return Warning{
      "unfair_search",
      fmt::format("The search varied {}, so the winner may only be the trial with the lowest costs, the "
                  "largest positions or the kindest validation bars. Set your real values outside tune.space.",
                  fmt::join(keys, ", "))};
}

/// Staying out scores 0, which beats every trial that lost. So does one lucky trade.
std::optional<Warning> hardly_traded_warning(const Search& search) {
  constexpr std::size_t few_trades = 5;
  const auto is_idle = [](const TrialRow& row) { return row.validation && row.validation->trades < few_trades; };
  const auto idle = std::ranges::count_if(search.rows, is_idle);
  const auto scored =
      std::ranges::count_if(search.rows, [](const TrialRow& row) { return row.validation.has_value(); });
  const bool winner_is_idle = is_idle(search.rows[search.winners.back()]);
  if (!winner_is_idle && 2 * idle <= scored) return std::nullopt;
  return Warning{
      "hardly_traded",
      fmt::format("{} of {} trials{} made fewer than {} trades on the validation bars, so the search says little "
                  "of which settings are better. There may be no edge that pays these costs.",
                  idle, scored, winner_is_idle ? ", the winner among them," : "", few_trades)};
}

std::vector<Warning> search_warnings(const Search& search) {
  std::vector<Warning> warnings;
  if (const auto idle = hardly_traded_warning(search)) warnings.push_back(*idle);
  if (search.diverged > 0) {
    warnings.push_back(
        {"diverged", fmt::format("{} of {} trials diverged; trials.csv marks them.", search.diverged, search.trials)});
  }
  for (const TrialRow& row : search.rows) {
    if (row.status != TrialStatus::skipped) continue;
    warnings.push_back({"trials_skipped", fmt::format("{} of {} combinations were invalid and skipped. The first: {}",
                                                      search.skipped, search.skipped + search.trials, row.note)});
    break;
  }
  return warnings;
}

}  // namespace

Outcome evaluate_winners(const Design& design, Search search, const Scheduler& scheduler,
                         const kernels::Device& device) {
  const Trial& last_winner = design.trials[search.rows[search.winners.back()].trial];
  const BarSource& source = *last_winner.data->source;
  // With the winner's values and the search both in it, `barq run` repeats the one and `barq tune` the other.
  Scenario resolved = last_winner.scenario;
  resolved.tune = design.scenario.tune;
  Outcome outcome{start_result(design.searches() ? "tune" : "run", resolved, *last_winner.terms)};
  Result& result = outcome.result;

  BasketDecisions joined;
  std::map<std::size_t, BasketDecisions> joined_seeds;
  std::map<std::size_t, std::size_t> folds_of_seed;
  std::vector<Warning> warnings;
  std::optional<Warning> overlap;
  for (std::size_t fold = 0; fold < design.folds; ++fold) {
    scheduler.monitor.throw_if_stopped();
    const std::size_t winner = search.rows[search.winners[fold]].trial;
    const std::vector<Job> jobs = jobs_of(design, winner, fold, round_count(design.scenario.tune) - 1);
    const env::Range test = result.splits.emplace_back(jobs.front().split()).test;
    Ensemble ensemble = gather_ensemble(jobs, scheduler);
    result.training.insert(result.training.end(), ensemble.training.begin(), ensemble.training.end());
    warnings.insert(warnings.end(), ensemble.warnings.begin(), ensemble.warnings.end());
    if (!overlap) overlap = overlap_warning(ensemble.model, *source.bars, test);

    const bool is_last = fold + 1 == design.folds;
    ModelDecisions decisions = decide(device, ensemble.model, *design.trials[winner].terms, test, is_last);
    warnings.insert(warnings.end(), decisions.warnings.begin(), decisions.warnings.end());
    join_stretch(joined, decisions.policy);
    for (std::size_t index = 0; index < ensemble.seeds.size(); ++index) {
      join_stretch(joined_seeds[ensemble.seeds[index]], decisions.seeds[index]);
      ++folds_of_seed[ensemble.seeds[index]];
    }
    if (!is_last) continue;
    describe_agent(result, device, ensemble.engine, resolved.features);
    result.policy = std::move(decisions.view);
    if (result.policy) result.policy->clipped_targets = ensemble.clipped_targets;
    outcome.model = std::move(ensemble.model);
  }

  const env::Basket basket = last_winner.terms->basket();
  const env::Range range{result.splits.front().test.begin, result.splits.back().test.end};
  for (const auto& [seed, decisions] : joined_seeds) {
    // A seed that diverged in some fold has no whole curve.
    if (folds_of_seed[seed] == design.folds) result.seeds.push_back(track_of(basket, range, seed, decisions));
  }
  judge_result(result, basket, env::simulate(basket, range, joined), source,
               {.trials = 1 + design.scenario.verdict.prior_trials,
                .overfit_probability = search.overfit_probability,
                .trend_lookback = trend_lookback(*source.bars, result.splits.front().train)});
  if (const auto unfair = unfair_search_warning(design.scenario.tune)) result.warnings.push_back(*unfair);
  if (overlap) add_overlap(result, *overlap);
  add_look(result, basket);
  if (last_winner.forecast_off) warnings.push_back(*last_winner.forecast_off);
  add_warnings(result, warnings);
  if (design.searches()) {
    for (Warning& warning : search_warnings(search)) result.warnings.push_back(std::move(warning));
    result.search = std::move(search);
  }
  return outcome;
}

}  // namespace barq::scenarios
