#include "barq/agent/spec.hpp"
#include "config/key_table.hpp"

namespace barq::scenarios {
namespace {

constexpr double widest_support = 1e12;

void add_target_key(KeyTable& keys) {
  using namespace rules;
  keys.add(
      "agent.target", one_field_of({whole(1, max_updates).named("sync_every"), number(0, 1).above_min().named("tau")}),
      "The target network: copied every so many updates, or moved by the share tau in each.",
      [](Scenario& scenario, const Value& value) {
        agent::TargetSettings target;
        if (const Value* updates = value.find("sync_every")) target.sync_every = as_whole(*updates);
        if (const Value* tau = value.find("tau")) target.tau = as_number(*tau);
        scenario.agent.target = target;
      },
      [](const Scenario& scenario) {
        const agent::TargetSettings& target = scenario.agent.target;
        return target.tau > 0 ? Value::mapping("tau", to_value(target.tau))
                              : Value::mapping("sync_every", to_value(target.sync_every));
      });
}

void add_replay_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("agent.replay", "Each agent's memory of transitions.");
  keys.add("agent.replay.capacity", BARQ_FIELD(agent.replay.capacity), whole(1, 100'000'000),
           "Transitions that each agent keeps.");
  keys.add("agent.replay.warmup", BARQ_FIELD(agent.replay.warmup), whole(0, 100'000'000),
           "Transitions taken at random before the first update, up to the capacity.");
  keys.add("agent.replay.prioritised", BARQ_FIELD(agent.replay.prioritised), truth(),
           "Whether transitions with a larger loss are drawn more often.");
  keys.add("agent.replay.alpha", BARQ_FIELD(agent.replay.alpha), number(0, 1), "The power of the loss in a priority.");
  keys.add("agent.replay.beta", BARQ_FIELD(agent.replay.beta), number(0, 1),
           "How far weights undo the priorities' bias at first; it rises to 1.");
}

void add_exploration_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("agent.exploration", "The chance of a random action, which falls in a line.");
  keys.add("agent.exploration.start", BARQ_FIELD(agent.exploration.start), number(0, 1),
           "The chance of a random action at first.");
  keys.add("agent.exploration.end", BARQ_FIELD(agent.exploration.end), number(0, 1), "The chance after its fall.");
  keys.add("agent.exploration.updates", BARQ_FIELD(agent.exploration.updates), whole(0, max_updates),
           "Updates over which it falls.");
}

}  // namespace

void add_agent_keys(KeyTable& keys) {
  using namespace rules;
  using agent::Algorithm;
  using agent::Choice;
  keys.section("agent", "What the agent learns, and how it chooses.");
  keys.add("agent.forecast", BARQ_FIELD(forecast), truth().or_auto(),
           "Whether the agent learns from a forecast of the next move; auto is true where the other keys allow it.");
  keys.in_format_1("agent.forecast", "false");
  keys.add("agent.algorithm", BARQ_FIELD(agent.algorithm), choice<Algorithm>(),
           "A distribution over atoms or, as baselines, one mean or quantiles.");
  keys.add("agent.gamma", BARQ_FIELD(agent.gamma), number(0, 1), "The discount for each bar.");
  keys.add("agent.atoms", BARQ_FIELD(agent.atoms), whole(2, agent::max_atoms), "N, the points of the support.");
  keys.add("agent.vmin", BARQ_FIELD(agent.vmin), number(-widest_support, widest_support).or_auto(),
           "The lowest atom, in reward units; auto is fitted to the training part and gamma.");
  keys.add("agent.vmax", BARQ_FIELD(agent.vmax), number(-widest_support, widest_support).or_auto(),
           "The highest atom, likewise.");
  keys.add("agent.choice", BARQ_FIELD(agent.choice), choice<Choice>(),
           "The action taken has the best mean, mean of its worst share, chance of a gain, or likeliest return.");
  keys.add("agent.cvar_alpha", BARQ_FIELD(agent.cvar_alpha), number(0, 1).above_min(),
           "The worst share that cvar averages.");
  keys.add("agent.double_q", BARQ_FIELD(agent.double_q), truth(),
           "Whether the online network picks the next action in the target.");
  keys.add("agent.all_actions", BARQ_FIELD(agent.all_actions), truth(),
           "Learn every position and action from each sampled bar.");
  keys.add("agent.dueling", BARQ_FIELD(agent.dueling), truth(), "Split the head into a value and advantages.");
  keys.add("agent.n_step", BARQ_FIELD(agent.n_step), whole(1, agent::max_n_step),
           "Rewards summed before bootstrapping.");
  keys.add("agent.first_stage", BARQ_FIELD(agent.first_stage), whole(0, max_updates),
           "Updates that learn the one-step reward alone; the result is the first target.");
  keys.add("agent.pooled", BARQ_FIELD(pooled), truth(),
           "Whether one agent learns from all symbols; false trains one for each.");
  add_replay_keys(keys);
  add_target_key(keys);
  add_exploration_keys(keys);
  keys.require([](const Scenario& scenario) { agent::validate(scenario.agent, scenario.training, scenario.market); });
}

}  // namespace barq::scenarios
