#include "barq/agent/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "barq/kernels/random.hpp"
#include "c51/action_table.hpp"
#include "checks/kernel_checks.hpp"

namespace barq::agent {

std::vector<AgentSpec> varied_agents(const AgentSpec& spec) {
  std::vector<AgentSpec> specs;
  for (const Choice choice : {Choice::cvar, Choice::probability, Choice::mode, Choice::mean}) {
    AgentSpec& added = specs.emplace_back(spec);
    added.seed = specs.size();
    added.agent.gamma = 1.3 - 0.3 * static_cast<double>(specs.size());
    added.agent.choice = spec.agent.algorithm == Algorithm::dqn ? Choice::mean : choice;
    added.agent.cvar_alpha = 0.3;
  }
  specs.back().rules.long_only = true;
  return specs;
}

std::vector<AgentData> checked_agent_data(std::span<const AgentSpec> specs) {
  std::vector<AgentData> data(specs.size());
  for (std::size_t i = 0; i < specs.size(); ++i) {
    data[i] = to_agent_data(specs[i], checked_support(specs[i]), 0);
    data[i].mean_unit = checked_mean_unit;
  }
  return data;
}

std::vector<float> random_outputs(std::size_t count, std::uint64_t seed) {
  kernels::RandomStream random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(6 * random.uniform() - 3);
  return values;
}

double regret(const ActionRule& rule, std::span<const float> probabilities, env::Action action) {
  if (action > env::Action::flat || (rule.long_only && action == env::Action::sell)) {
    return std::numeric_limits<double>::infinity();
  }
  const auto score_of = [&](env::Action which) {
    const std::size_t atoms = rule.support.atoms;
    return score(rule.support, probabilities.subspan(static_cast<std::size_t>(which) * atoms, atoms), rule.choice);
  };
  return (score_of(rule.best(probabilities)) - score_of(action)) / rule.support.step();
}

std::vector<kernels::Check> check_action_table(const kernels::Device& device, const AgentSpec& spec) {
  const PopulationShape shape = shape_of(spec);
  std::vector<ActionRule> rules;
  for (const AgentSpec& each : varied_agents(spec)) rules.push_back(action_rule(each, checked_support(each)));
  const nn::Batch batch =
      make_batch(device, shape.network.head, rules.size(), {.inferred = 7, .variants = env::action_count}, {});
  const std::vector<float> outputs = random_outputs(batch.outputs.size(), 1);
  batch.outputs.write(outputs);
  const ActionTable table(device, shape.head, rules, batch, true);
  kernels::Plan plan(device);
  table.record(plan, batch);
  plan.run();

  const std::vector<env::Action> actions = table.actions.read(0, table.choosers * table.states);
  const std::size_t size = env::action_count * shape.head.atoms;
  std::vector<float> averages(table.states * size);
  double regrets = 0;
  for (std::size_t i = 0; i < rules.size() * table.states; ++i) {
    const auto own =
        shape.head.probabilities(std::span(outputs).subspan(i * shape.head.outputs(), shape.head.outputs()));
    regrets += regret(rules[i / table.states], own, actions[i]);
    for (std::size_t k = 0; k < size; ++k) averages[i % table.states * size + k] += own[k] / float(rules.size());
  }
  for (std::size_t state = 0; state < table.states; ++state) {
    regrets += regret(rules.front(), std::span(averages).subspan(state * size, size),
                      actions[rules.size() * table.states + state]);
  }
  return {{"policy distributions", kernels::relative_error(table.averages.read(), averages), 1e-4},
          {"policy actions", regrets, 1e-4}};
}

std::vector<kernels::Check> check_kernels(const kernels::Device& device) {
  const AgentSpec plain{.agent = {.n_step = 3, .replay = {.capacity = 300, .warmup = 40}},
                        .training = {.batch = 21, .envs = 19, .episode = 7},
                        .rules = {.stop_loss = env::Distance{1, true}}};
  const AgentSpec other{.agent = {.algorithm = Algorithm::quantile,
                                  .atoms = 12,
                                  .all_actions = true,
                                  .dueling = true,
                                  .replay = {.capacity = 300, .warmup = 40, .prioritised = true}},
                        .training = plain.training};
  AgentSpec forecasting = plain;
  forecasting.learns_forecast = true;
  std::vector<kernels::Check> checks = check_forecast(device);
  for (const AgentSpec* spec : {&plain, &other, &std::as_const(forecasting)}) {
    for (const auto part : {check_learner, check_actor, check_action_table}) {
      for (kernels::Check& check : part(device, *spec)) {
        check.name = fmt::format("agent {}{} {}", to_string(spec->agent.algorithm),
                                 spec->learns_forecast ? " with a forecast" : "", check.name);
        checks.push_back(check);
      }
    }
  }
  return checks;
}

}  // namespace barq::agent
