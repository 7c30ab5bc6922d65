#include "study/judge/evaluation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "base/parallel.hpp"
#include "study/judge/decision_file.hpp"
#include "study/judge/judging.hpp"
#include "study/judge/provenance.hpp"
#include "study/plan/design.hpp"
#include "study/train/inputs.hpp"

namespace barq::scenarios {
namespace {

/// A tuned run's scenario.yaml holds its search, whose trials count against the decisions that came of it.
std::size_t tries_behind(const Scenario& scenario) {
  const Design search{.trials = expand_space(scenario)};
  return std::max<std::size_t>(search.trained_trials(), 1) + scenario.verdict.prior_trials;
}

}  // namespace

Deployment Deployment::load(const std::filesystem::path& run, const Overrides& overrides, const Sources& sources) {
  const std::filesystem::path file = model_path(run);
  return of(agent::load_model(file), file, overrides, sources);
}

Deployment Deployment::of(agent::Model trained, std::filesystem::path model_file, Overrides overrides,
                          const Sources& sources) {
  Deployment deployment{std::move(model_file), std::move(trained)};
  agent::Model& model = deployment.model;
  overrides.bars_given = !sources.bars.empty();
  const Scenario& scenario = deployment.scenario = scenario_of(model, deployment.model_file, overrides);
  model.choice = {scenario.agent.choice, scenario.agent.cvar_alpha};
  model.long_only = model.long_only || scenario.market.long_only;
  deployment.source = load_source(scenario, sources);
  for (const Warning& warning : usage_warnings(model, *deployment.source.bars)) {
    deployment.source.warnings.push_back(warning);
  }
  return deployment;
}

std::size_t Deployment::bars_needed() const {
  return std::max(env::bars_needed(model.features), model.head.reads_profit ? scenario.market.warm_up() : 1);
}

env::Range Deployment::range(std::optional<env::Time> from, std::optional<env::Time> to) const {
  const env::Bars& bars = *source.bars;
  const env::Range observable = env::observable_bars(bars, model.features, 2);
  const std::size_t begin = std::max(observable.begin, from ? bars.index_at(*from) : 0);
  const std::size_t end = to ? bars.index_at(*to + 1) : bars.size();
  if (begin + 2 <= end) return {begin, end};
  throw InputError(fmt::format("--from and --to leave fewer than 2 bars of {}. The model can trade it from {} to {}.",
                               source.name, env::format_time(bars.time[observable.begin]),
                               env::format_time(bars.time.back())));
}

agent::Situation Deployment::situation(env::Action position, std::optional<double> entry_price) const {
  const env::Bars& bars = *source.bars;
  if (bars.size() < bars_needed()) {
    throw InputError(fmt::format("This model needs {} bars for a decision, and {} has {}. Export more bars.",
                                 bars_needed(), source.name, bars.size()));
  }
  if (entry_price && !(std::isfinite(*entry_price) && *entry_price > 0)) {
    throw InputError("--entry-price must be a price above 0.");
  }
  if (position == env::Action::sell && model.long_only) {
    throw InputError("--position cannot be sell: this model is long-only. Give buy or flat.");
  }
  agent::Situation situation{bars.size() - 1, position};
  if (!model.head.reads_profit || position == env::Action::flat) return situation;
  if (!entry_price) {
    throw InputError("This model trades with stops, so it reads the open profit. Give --entry-price with --position.");
  }
  const env::Market market(bars, scenario.market);
  situation.open_profit = static_cast<float>(market.open_profit(situation.bar, position, *entry_price));
  return situation;
}

Result evaluate_model(const kernels::Device& device, const Deployment& deployment, env::Range range, Store& store) {
  store.open();
  const Scenario& scenario = deployment.scenario;
  const env::Bars& bars = *deployment.source.bars;
  const env::Market market(bars, scenario.market, scenario.reward);
  auto support_warnings = std::async(std::launch::async, [&] {
    return agent::support_warnings(deployment.model.support,
                                   agent::sample_returns(market, range, deployment.model.gamma));
  });
  const env::Features features = features_for(deployment.model, bars);
  const agent::Policy policy(device, deployment.model, {&bars, &features});
  const agent::Decisions decisions = policy.decide(market, range);

  Result result = start_result("evaluate", scenario, deployment.source);
  describe_agent(result, device, std::string(to_string(device.style())), scenario.features);
  result.splits = {{.test = range}};
  auto view = std::async(std::launch::async, [&] { return view_policy(policy, market, range, decisions.policy); });
  result.ledger = env::simulate(market, range, decisions.policy);
  result.seeds.resize(decisions.seeds.size());
  base::parallel_for(result.seeds.size(), [&](std::size_t seed) {
    result.seeds[seed] = track_of(market, range, seed, decisions.seeds[seed]);
  });
  judge_result(result, market, deployment.source, {.trials = 1 + scenario.verdict.prior_trials});
  if (const auto overlap = overlap_warning(deployment.model, bars, range)) add_overlap(result, *overlap);
  add_warnings(result, support_warnings.get());
  result.policy = view.get();
  store.replace(result, {deployment.model_file, scenario.data.file});
  return result;
}

agent::Outlook predict(const kernels::Device& device, const Deployment& deployment, agent::Situation situation) {
  // A feature reads a fixed number of bars, so the older ones change nothing.
  const env::Bars recent =
      deployment.source.bars->slice({situation.bar + 1 - deployment.bars_needed(), situation.bar + 1});
  const env::Features features = features_for(deployment.model, recent);
  situation.bar = recent.size() - 1;
  return agent::Policy(device, deployment.model, {&recent, &features}).outlooks({&situation, 1}).front();
}

Result replay_decisions(const Scenario& scenario, const Sources& sources, const std::filesystem::path& decisions,
                        Store& store) {
  const BarSource source = load_source(scenario, sources);
  const env::Range all{0, source.bars->size()};
  if (all.size() < 2) throw InputError(fmt::format("{} has too few bars: a trade needs 2.", source.name));
  const GivenDecisions given = read_decisions(decisions, *source.bars);
  const env::Market market(*source.bars, scenario.market, scenario.reward);

  Result result = start_result("replay", scenario, source);
  result.splits = {{.test = all}};
  result.ledger = env::simulate(market, all, given.by_bar);
  judge_result(result, market, source, {.trials = tries_behind(scenario), .first_bar = given.first_bar});
  result.first_decision = given.first_bar;
  store.open();
  store.replace(result, {decisions, scenario.data.file});
  return result;
}

}  // namespace barq::scenarios
