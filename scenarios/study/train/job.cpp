#include "study/train/job.hpp"

#include "barq/kernels/random.hpp"

namespace barq::scenarios {

agent::AgentSpec agent_spec(const Job& job) {
  constexpr std::uint32_t seed_purpose = 0x73656564;
  const Scenario& scenario = job.scenario();
  const auto words = kernels::random_words(scenario.seed, seed_purpose, 0, static_cast<std::uint32_t>(job.seed));
  agent::AgentSpec spec;
  spec.seed = std::uint64_t{words[0]} << 32 | words[1];
  spec.network = scenario.network_spec();
  spec.agent = scenario.agent;
  spec.training = scenario.training;
  spec.rules = scenario.market;
  spec.reward = scenario.reward;
  spec.train = job.split().train;
  spec.validation = job.split().validation;
  if (job.trial->data->start) agent::start_from(*job.trial->data->start, job.seed, spec);
  return spec;
}

const CurvePoint* chosen_point(const Scenario& scenario, const JobRecord& record, std::size_t updates) {
  const CurvePoint* chosen = nullptr;
  for (const CurvePoint& point : record.curve) {
    if (point.update > updates) break;
    const bool keeps_latest = scenario.run.validate_every == 0 || chosen == nullptr;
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

double validation_score(const Scenario& scenario, const env::Ledger& ledger) {
  if (scenario.agent.choice != agent::Choice::cvar) return ledger.net_profit();
  return 0 - env::tail_loss(env::bar_returns(ledger), scenario.agent.cvar_alpha);
}

}  // namespace barq::scenarios
