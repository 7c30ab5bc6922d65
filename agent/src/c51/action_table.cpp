#include "c51/action_table.hpp"

#include <algorithm>
#include <vector>

namespace barq::agent {

ActionTable::ActionTable(const kernels::Device& device, const ValueHead& value_head, std::span<const ActionRule> rules,
                         const nn::Batch& batch, bool averaged)
    : head(value_head),
      states(batch.rows.total() * env::action_count),
      choosers(rules.size() + (averaged ? 1 : 0)),
      agents(device, rules.size()),
      chunk(device, 1),
      last_ends(device, rules.size()),
      probabilities(device, averaged ? rules.size() * states * env::action_count * head.atoms : 0),
      averages(device, averaged ? states * env::action_count * head.atoms : 0),
      actions(device, chunks * choosers * states) {
  std::vector<Chooser> all(rules.size());
  std::transform(rules.begin(), rules.end(), all.begin(), to_chooser);
  agents.write(all);
}

void ActionTable::record(kernels::Plan& plan, const nn::Batch& batch) const {
  const Teams teams(plan.device(), head, env::action_count, 8);
  const kernels::Program program(plan.device(), "agent/evaluate.cl", teams.defines());
  const auto state_count = static_cast<std::int32_t>(states);
  plan.add(program, "choose", teams.team_each(states, batch.agents),
           {agents, batch.outputs, chunk, probabilities, actions, state_count, static_cast<std::int32_t>(choosers)});
  if (!averages.empty()) {
    plan.add(program, "choose_together", teams.team_each(states, 1),
             {agents, probabilities, chunk, averages, actions, state_count, static_cast<std::int32_t>(batch.agents)});
  }
  plan.add(program, "next_chunk", teams.group_each(batch.agents),
           {last_ends, batch.window_ends, chunk, static_cast<std::int32_t>(batch.rows.total())});
}

}  // namespace barq::agent
