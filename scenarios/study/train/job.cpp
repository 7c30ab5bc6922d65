#include "study/train/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "barq/kernels/random.hpp"

namespace barq::scenarios {
namespace {

void add_pool(const Job& job, agent::AgentSpec& spec) {
  spec.rules.long_only = true;
  for (const std::size_t symbol : job.symbols()) {
    const env::Split split = job.trial->data->split(job.fold, symbol);
    const env::MarketRules rules = job.trial->terms->agent_rules(symbol);
    spec.pool.push_back({spec.pool.size(), rules, split.train, split.validation});
    spec.rules.long_only = spec.rules.long_only && rules.long_only;
    if (spec.rules.has_stops()) continue;
    spec.rules.stop_loss = rules.stop_loss;
    spec.rules.take_profit = rules.take_profit;
  }
}

std::vector<std::size_t> symbols_of(std::span<const Job> jobs) {
  std::vector<std::size_t> symbols;
  for (const Job& job : jobs) std::ranges::copy(job.symbols(), std::back_inserter(symbols));
  return symbols;
}

}  // namespace

std::vector<std::size_t> Job::symbols() const {
  std::vector<std::size_t> all(symbol ? 1 : trial->data->symbols());
  std::iota(all.begin(), all.end(), symbol.value_or(0));
  return all;
}

bool Job::validates() const { return !(symbol ? trial->data->split(fold, *symbol) : split()).validation.empty(); }

std::vector<Job> jobs_like(const Job& first) {
  std::vector<Job> jobs;
  const auto add_seeds = [&](std::optional<std::size_t> symbol, const std::string& name) {
    for (std::size_t seed = 0; seed < first.scenario().seeds; ++seed) {
      jobs.push_back(
          {first.trial, first.fold, seed, fmt::format("{}-seed-{}", name, seed), first.until, first.ends, symbol});
    }
  };
  if (first.scenario().pooled || first.trial->data->symbols() == 1) {
    add_seeds(std::nullopt, first.name);
    return jobs;
  }
  for (const std::size_t symbol : learning_symbols(*first.trial->data, first.fold)) {
    add_seeds(symbol, fmt::format("{}-symbol-{}", first.name, symbol));
  }
  return jobs;
}

agent::AgentSpec agent_spec(const Job& job) {
  constexpr std::uint32_t seed_purpose = 0x73656564;
  const Scenario& scenario = job.scenario();
  const auto words = kernels::random_words(scenario.seed, seed_purpose, 0, static_cast<std::uint32_t>(job.seed));
  agent::AgentSpec spec;
  spec.seed = std::uint64_t{words[0]} << 32 | words[1];
  spec.network = scenario.network_spec();
  spec.agent = scenario.agent;
  spec.training = scenario.training;
  spec.reward = scenario.reward;
  if (job.trial->data->forecasts()) {
    spec.learns_forecast = true;
    spec.network = agent::forecast_agent_network(spec.network, job.trial->data->features);
    spec.training.precision = nn::Precision::fp32;  // its means differ by less than bf16 can tell
  }
  const std::size_t symbol = job.symbol.value_or(0);
  spec.rules = job.trial->terms->agent_rules(symbol);
  const env::Split split = job.trial->data->split(job.fold, symbol);
  spec.train = split.train;
  spec.validation = split.validation;
  if (!job.symbol && job.trial->data->symbols() > 1) add_pool(job, spec);
  if (job.trial->data->start) agent::start_from(*job.trial->data->start, job.seed, spec);
  return spec;
}

const CurvePoint* chosen_point(const Job& job, const JobRecord& record, std::size_t updates) {
  // An agent that learns from a forecast does not overfit, so its best validation would be luck.
  const RunSettings& run = job.scenario().run;
  const bool chooses = run.validate_every > 0 && (run.patience > 0 || !job.trial->data->forecasts());
  const CurvePoint* chosen = nullptr;
  for (const CurvePoint& point : record.curve) {
    if (point.update > updates) break;
    const bool keeps_latest = !chooses || chosen == nullptr;
    if (keeps_latest || point.validation_score >= chosen->validation_score) chosen = &point;
  }
  return chosen;
}

std::size_t validations_without_gain(const JobRecord& record) {
  std::optional<double> best;
  std::size_t since = 0;
  for (const CurvePoint& point : record.curve) {
    if (point.validation_score > best) {
      best = point.validation_score;
      since = 0;
    } else if (point.validation_score) {
      ++since;
    }
  }
  return since;
}

ValidationAccount::ValidationAccount(std::span<const Job> jobs)
    : data_(jobs.front().trial->data.get()),
      symbols_(symbols_of(jobs)),
      basket_(symbols_.size() == 1 ? env::Basket(jobs.front().trial->terms->market(symbols_.front()))
                                   : jobs.front().trial->terms->basket()) {}

env::Ledger ValidationAccount::play(std::span<const env::Action> decisions, std::size_t fold) const {
  if (symbols_.size() == 1) {
    return env::simulate(basket_.market(0), data_->split(fold, symbols_.front()).validation, decisions);
  }
  const env::Range range = data_->splits[fold].validation;
  std::vector<std::vector<env::Action>> each;
  for (std::size_t symbol = 0; symbol < basket_.size(); ++symbol) {
    each.emplace_back(basket_.range_of(symbol, range).size(), env::Action::flat);
  }
  for (const std::size_t symbol : symbols_) {
    const env::Range own = data_->split(fold, symbol).validation;
    if (decisions.size() < own.size()) throw Error("A checkpoint lacks validation decisions. Run again with --force.");
    std::ranges::copy(decisions.first(own.size()),
                      std::span(each[symbol]).subspan(own.begin - basket_.range_of(symbol, range).begin).begin());
    decisions = decisions.subspan(own.size());
  }
  return env::simulate(basket_, range, each).account;
}

double validation_score(const Scenario& scenario, const env::Ledger& ledger) {
  if (scenario.agent.choice != agent::Choice::cvar) return ledger.net_profit();
  return 0 - env::tail_loss(env::bar_returns(ledger), scenario.agent.cvar_alpha);
}

}  // namespace barq::scenarios
