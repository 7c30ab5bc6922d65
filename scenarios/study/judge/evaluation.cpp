#include "study/judge/evaluation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <nlohmann/json.hpp>

#include "base/parallel.hpp"
#include "study/judge/deciding.hpp"
#include "study/judge/instrument.hpp"
#include "study/judge/looks.hpp"
#include "study/judge/provenance.hpp"
#include "study/store/run_folder.hpp"
#include "study/train/inputs.hpp"

namespace barq::scenarios {
namespace {

/// A model holds no path. The scenario.yaml beside it, or above a refit, does.
std::optional<Scenario> scenario_beside(const std::filesystem::path& model_file) {
  std::filesystem::path folder = model_file.parent_path();
  if (folder.filename() == file_names::refit) folder = folder.parent_path();
  try {
    if (model_file.filename() == file_names::model) return load_scenario(folder / file_names::scenario);
  } catch (const InputError&) {  // The model alone is enough.
  }
  return std::nullopt;
}

std::vector<Warning> held_out_support_warnings(const agent::Model& model, const Terms& terms, env::Range range) {
  if (!model.others.empty()) return {};
  std::vector<env::Market> markets;
  std::vector<env::MarketSlot> slots;
  markets.reserve(terms.rules.size());
  for (std::size_t symbol = 0; symbol < terms.rules.size(); ++symbol) {
    const env::Market& market = markets.emplace_back(terms.agent_market(symbol));
    slots.push_back({&market, env::range_within(market.bars(), *terms.source->bars, range)});
  }
  return agent::support_warnings(model.support, agent::sample_returns(slots, model.gamma));
}

}  // namespace

env::Range Period::within(const env::Bars& bars) const {
  return {from ? bars.index_at(env::to_clock(*from, bars.clock, "--from")) : 0,
          to ? bars.index_at(env::to_clock(*to, bars.clock, "--to") + 1) : bars.size()};
}

Deployment Deployment::load(const std::filesystem::path& run, const Overrides& overrides, const Sources& sources) {
  const std::filesystem::path file = model_path(run);
  return of(agent::load_model(file), file, overrides, sources);
}

Deployment Deployment::of(agent::Model trained, std::filesystem::path model_file, Overrides overrides,
                          const Sources& sources) {
  Deployment deployment{std::move(model_file), std::move(trained)};
  agent::Model& model = deployment.model;
  overrides.bars_given = !sources.bars.empty();
  Scenario& scenario = deployment.scenario = scenario_of(model, deployment.model_file, overrides);
  if (const std::optional<Scenario> run = scenario_beside(deployment.model_file)) {
    if (scenario.rates.empty()) scenario.rates = run->rates;
    if (!reads_cost(model.features) && model.others.empty()) deployment.trained_name = run->data.file.stem().string();
  }
  model.choice = {scenario.agent.choice, scenario.agent.cvar_alpha};
  deployment.source = load_source(scenario, sources);
  restore_symbol_name(model, deployment.source);
  for (const Symbol& symbol : deployment.source.symbols) {
    if (agent_of_symbol(model, symbol.name) != nullptr) continue;
    throw InputError(
        fmt::format("This model has an agent for each symbol that it was trained on, and none for {}. Name "
                    "the file as it was, or train with agent.pooled: true.",
                    excerpt(symbol.name)));
  }
  for (const Warning& warning : usage_warnings(model, *deployment.source.bars)) {
    deployment.source.warnings.push_back(warning);
  }
  return deployment;
}

std::size_t Deployment::bars_needed() const {
  std::size_t needed = env::bars_needed(model.features);
  if (reads_cost(model.features))
    needed = std::max(needed, scenario.reward.volatility_period + static_cast<std::size_t>(model.features.window));
  for (const Symbol& symbol : source.symbols) {
    if (agent_of_symbol(model, symbol.name)->head.reads_profit)
      needed = std::max(needed, scenario.rules_of(symbol.name).warm_up());
  }
  return needed;
}

agent::Model Deployment::model_of(std::size_t symbol) const {
  const std::string& name = source.symbols.at(symbol).name;
  return model_for(model, name, scenario.rules_of(name)).value_or(model);
}

/// A decision needs a rate only to put a commission in money among the costs that the model reads.
env::Market Deployment::market_of(std::size_t symbol) const {
  env::MarketRules rules = scenario.rules_of(source.symbols.at(symbol).name);
  if (reads_cost(model.features) && rules.commission.per_lot > 0) {
    return make_terms(scenario, std::make_shared<const BarSource>(source)).agent_market(symbol);
  }
  rules.currency.clear();
  return {*source.symbols[symbol].bars, rules, scenario.reward};
}

std::vector<Warning> Deployment::prediction_warnings() const {
  std::vector<std::string> names;
  std::vector<std::vector<Warning>> each;
  for (const Symbol& symbol : source.symbols) {
    names.push_back(symbol.name);
    const auto warning = instrument_warning(model, trained_name, symbol);
    each.push_back(warning ? std::vector{*warning} : std::vector<Warning>{});
    const env::Time last = symbol.bars->time.back();
    if (source.bars->time.back() - last > std::max(symbol.period, 7 * env::seconds_per_day)) {
      each.back().push_back({"stale_bars", fmt::format("The last bar is of {}, long before the other symbols'. Export "
                                                       "it again before you act on its decision.",
                                                       env::format_time(last))});
    }
  }
  std::vector<Warning> warnings = source.warnings;
  for (Warning& warning : env::merge_warnings(names, each)) warnings.push_back(std::move(warning));
  return warnings;
}

env::Range Deployment::range(const Period& period) const {
  const env::Bars& bars = *source.bars;
  const env::Range observable = env::observable_bars(bars, model.features, 2);
  const auto [first, end] = period.within(bars);
  const std::size_t begin = std::max(observable.begin, first);
  if (begin + 2 <= end) return {begin, end};
  throw InputError(fmt::format("--from and --to leave fewer than 2 bars of {}. The model can trade it from {} to {}.",
                               source.name, env::format_time(bars.time[observable.begin]),
                               env::format_time(bars.time.back())));
}

agent::Situation Deployment::situation(env::Action position, std::optional<double> entry_price,
                                       std::size_t symbol) const {
  const env::Bars& bars = *source.symbols.at(symbol).bars;
  const agent::Model own = model_of(symbol);
  if (bars.size() < bars_needed()) {
    throw InputError(fmt::format("This model needs {} bars for a decision, and {} has {}. Export more bars.",
                                 bars_needed(), source.symbols.size() > 1 ? source.symbols[symbol].name : source.name,
                                 bars.size()));
  }
  if (entry_price && !(std::isfinite(*entry_price) && *entry_price > 0)) {
    throw InputError("--entry-price must be a price above 0.");
  }
  if (position == env::Action::sell && own.long_only) {
    throw InputError("--position cannot be sell: this model is long-only. Give buy or flat.");
  }
  agent::Situation situation{bars.size() - 1, position};
  if (!own.head.reads_profit || position == env::Action::flat) return situation;
  if (!entry_price) {
    throw InputError("This model trades with stops, so it reads the open profit. Give --entry-price with --position.");
  }
  situation.open_profit = static_cast<float>(market_of(symbol).open_profit(situation.bar, position, *entry_price));
  return situation;
}

Result evaluate_model(const kernels::Device& device, const Deployment& deployment, env::Range range, Store& store) {
  const Scenario& scenario = deployment.scenario;
  const agent::Model& model = deployment.model;
  const Terms terms = make_terms(scenario, std::make_shared<const BarSource>(deployment.source));
  const env::Basket basket = terms.basket();
  store.open();
  auto support_warnings =
      std::async(std::launch::async, [&] { return held_out_support_warnings(model, terms, range); });
  ModelDecisions decisions = decide(device, model, terms, range, true);

  Result result = start_result("evaluate", scenario, terms);
  describe_agent(result, device, std::string(to_string(device.style())), scenario.features);
  result.splits = {{.test = range}};
  result.seeds.resize(decisions.seeds.size());
  base::parallel_for(result.seeds.size(), [&](std::size_t seed) {
    result.seeds[seed] = track_of(basket, range, seed, decisions.seeds[seed]);
  });
  judge_result(result, basket, env::simulate(basket, range, decisions.policy), deployment.source,
               {.trials = 1 + scenario.verdict.prior_trials, .trend_lookback = noted_trend_lookback(model)});
  if (const auto overlap = overlap_warning(model, basket.calendar(), range)) add_overlap(result, *overlap);
  add_warnings(result, decisions.warnings);
  add_warnings(result, support_warnings.get());
  result.policy = std::move(decisions.view);
  add_look(result, basket);
  store.replace(result, input_files(terms, deployment.model_file));
  count_later_looks(result);
  return result;
}

agent::Outlook predict(const kernels::Device& device, const Deployment& deployment, agent::Situation situation,
                       std::size_t symbol) {
  const agent::Model model = deployment.model_of(symbol);
  // A feature reads a fixed number of bars, so the older ones change nothing.
  const env::Range read{situation.bar + 1 - deployment.bars_needed(), situation.bar + 1};
  const env::Bars recent = reads_cost(model.features) ? with_cost(deployment.market_of(symbol)).slice(read)
                                                      : deployment.source.symbols.at(symbol).bars->slice(read);
  const env::Features features = features_for(model, recent);
  situation.bar = recent.size() - 1;
  return agent::Policy(device, model, {&recent, &features}).outlooks({&situation, 1}).front();
}

std::string prediction_json(const Deployment& deployment, env::Action position, const agent::Outlook& outlook,
                            std::size_t symbol) {
  const agent::Model model = deployment.model_of(symbol);
  nlohmann::ordered_json out{{"time", env::format_time(deployment.source.symbols[symbol].bars->time.back())},
                             {"action", to_string(outlook.action)},
                             {"position", to_string(position)},
                             {"choice", to_string(model.choice.kind)},
                             {"cvar_alpha", model.choice.cvar_alpha},
                             {"bars_needed", deployment.bars_needed()},
                             {"atoms", model.support.values()}};
  for (const env::Action action : env::every_action) {
    const std::vector<float>& probabilities = outlook.probabilities.at(static_cast<std::size_t>(action));
    out["actions"][std::string(to_string(action))] = {
        {"mean", agent::mean(model.support, probabilities)},
        {"cvar", agent::cvar(model.support, probabilities, model.choice.cvar_alpha)},
        {"gain_probability", agent::gain_probability(model.support, probabilities)},
        {"probabilities", probabilities}};
  }
  return out.dump();
}

}  // namespace barq::scenarios
