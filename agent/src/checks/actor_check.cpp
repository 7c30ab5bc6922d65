// Runs the actor on random outputs until its replay has wrapped, and follows each step on the host.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "barq/env/account.hpp"
#include "barq/env/synthetic.hpp"
#include "c51/actor.hpp"
#include "checks/kernel_checks.hpp"

namespace barq::agent {
namespace {

// One agent's part of the actor's buffers after a step.
struct ActorView {
  std::vector<Transition> replay;
  std::vector<Sample> samples;
  std::vector<std::int32_t> window_ends;
  std::vector<float> side_inputs;
  std::vector<float> priorities;
  std::vector<float> expected_rewards;
};

float checked_expected_move(std::size_t bar) { return 3e-4F * std::sin(static_cast<float>(bar)); }

template <typename T>
std::vector<T> share_of(const kernels::Buffer<T>& buffer, std::size_t agent, std::size_t agents) {
  return buffer.read(agent * buffer.size() / agents, buffer.size() / agents);
}

// Two lists of numbers that should agree.
struct Comparison {
  std::vector<double> found;
  std::vector<double> expected;

  void add(double on_device, double on_host) {
    found.push_back(on_device);
    expected.push_back(on_host);
  }
  double error() const { return kernels::relative_error(found, expected); }
};

struct ActorErrors {
  double regrets = 0;
  double mismatches = 0;  // in bars, positions and flags, which must be exact
  Comparison rewards;
  Comparison side_inputs;
  Comparison weights;

  void require(bool holds) { mismatches += holds ? 0 : 1; }
};

class ActorShadow {
 public:
  ActorShadow(const AgentSpec& spec, const env::Market& market, ActorErrors& errors)
      : spec_(&spec), shape_(shape_of(spec)), market_(&market), errors_(&errors), accounts_(shape_.envs) {}

  // `outputs` are the agent's own.
  void follow(std::size_t step, const ActorView& view, std::span<const float> outputs) {
    for (; followed_ <= step; ++followed_) {
      for (std::size_t market = 0; market < shape_.envs; ++market) follow_market(followed_, market, view, outputs);
    }
    for (std::size_t market = 0; market < shape_.envs; ++market) {
      const Transition& taken = view.replay[newest_slot(step) + market];
      if (!accounts_[market]) continue;  // it has started anew, at a bar that the next step will tell
      require_shown(view, market_row() + market, taken.bar + 1, taken.next_position, taken.next_open_profit);
    }
    for (std::size_t i = 0; i < shape_.batch; ++i) follow_sample(step, i, view);
  }

 private:
  std::size_t market_row() const { return (shape_.double_q ? 2 : 1) * shape_.batch; }
  std::size_t newest_slot(std::size_t step) const { return step * shape_.envs % shape_.capacity; }

  void follow_market(std::size_t step, std::size_t market, const ActorView& view, std::span<const float> outputs) {
    const Transition& taken = view.replay[newest_slot(step) + market];
    const auto bar = static_cast<std::size_t>(taken.bar);
    std::optional<env::Account>& account = accounts_[market];
    errors_->require(bar >= spec_->train.begin && bar + 1 < spec_->train.end);
    if (!account) account.emplace(*market_, env::Range{bar, spec_->train.end});
    errors_->require(bar == account->bar() && taken.position == account->position());
    if (step >= shape_.warmup_steps) {  // epsilon is 0
      const std::size_t row = market_row() + market;
      const std::size_t state = shape_.all_actions ? 3 * row + static_cast<std::size_t>(taken.position) : row;
      const auto own = outputs.subspan(state * shape_.head.outputs(), shape_.head.outputs());
      errors_->regrets +=
          regret(action_rule(*spec_, checked_support(*spec_)), shape_.head.probabilities(own), taken.action);
    }
    errors_->require(((taken.flags & EXPLORED) != 0) == (step < shape_.warmup_steps));
    errors_->side_inputs.add(taken.open_profit, account->open_profit());
    const env::Step outcome = account->step(taken.action);
    errors_->rewards.add(taken.reward, outcome.reward);
    errors_->side_inputs.add(taken.next_open_profit, account->open_profit());
    errors_->require(taken.next_position == account->position());
    errors_->require(((taken.flags & TERMINATED) != 0) == outcome.terminated);
    const bool ended = (taken.flags & EPISODE_END) != 0;
    errors_->require(ended || !account->done());
    if (ended) account.reset();
  }

  void follow_sample(std::size_t step, std::size_t index, const ActorView& view) {
    const Sample& sample = view.samples[index];
    const std::size_t filled = std::min((step + 1) * shape_.envs, shape_.capacity);
    auto slot = static_cast<std::size_t>(sample.slot);
    errors_->require(slot < filled);
    errors_->weights.add(sample.weight, expected_weight(view, slot, filled));

    const Transition& start = view.replay.at(slot);
    double reward = start.reward;
    double luck = luck_of(start.bar, start.position, start.action);
    double discount = spec_->agent.gamma;
    for (std::size_t length = 1; length < spec_->agent.n_step; ++length) {
      const std::size_t next = (slot + shape_.envs) % shape_.capacity;
      if ((view.replay[slot].flags & EPISODE_END) != 0 || slot - slot % shape_.envs == newest_slot(step) ||
          (view.replay[next].flags & EXPLORED) != 0) {
        break;
      }
      slot = next;
      reward += discount * view.replay[slot].reward;
      luck += discount * luck_of(view.replay[slot].bar, view.replay[slot].position, view.replay[slot].action);
      discount *= spec_->agent.gamma;
    }
    const Transition& last = view.replay[slot];
    errors_->weights.add(sample.discount, (last.flags & TERMINATED) != 0 ? 0 : discount);
    errors_->require(sample.action == static_cast<int>(start.action));
    for (std::size_t pair = 0; pair < (shape_.all_actions ? 9 : 1); ++pair) {
      const auto bar = static_cast<std::size_t>(start.bar);
      if (shape_.all_actions) reward = market_->reward(bar, env::every_action[pair / 3], env::every_action[pair % 3]);
      errors_->rewards.add(sample.rewards[pair], reward);
      if (!shape_.learns_forecast) continue;
      if (shape_.all_actions) luck = luck_of(start.bar, env::every_action[pair / 3], env::every_action[pair % 3]);
      errors_->rewards.add(view.expected_rewards[shape_.all_actions ? 9 * index + pair : index], reward - luck);
    }
    require_shown(view, index, start.bar, start.position, start.open_profit);
    const std::size_t target_row = market_row() + shape_.envs;
    for (const std::size_t row : {target_row, shape_.double_q ? shape_.batch : target_row}) {
      require_shown(view, row + index, last.bar + 1, last.next_position, last.next_open_profit);
    }
  }

  double luck_of(int device_bar, env::Action position, env::Action action) const {
    const auto bar = static_cast<std::size_t>(device_bar);
    const env::Bars& bars = market_->bars();
    const int side = spec_->rules.long_only ? std::max(env::direction(action), 0) : env::direction(action);
    const double surprise = bars.close[bar + 1] - bars.open[bar + 1] - checked_expected_move(bar) * bars.close[bar];
    return (side * surprise + env::direction(position) * (bars.open[bar + 1] - bars.close[bar])) *
           market_->reward_scale(bar);
  }

  // Beta is 1.
  double expected_weight(const ActorView& view, std::size_t slot, std::size_t filled) const {
    if (!shape_.prioritised) return 1;
    const auto leaves = std::span(view.priorities).subspan(PriorityTree(shape_.capacity).first_leaf);
    return std::accumulate(leaves.begin(), leaves.end(), 0.0) / static_cast<double>(filled) / leaves[slot];
  }

  void require_shown(const ActorView& view, std::size_t row, int bar, env::Action position, float open_profit) {
    errors_->require(view.window_ends[row] == bar);
    const std::size_t state = shape_.all_actions ? 3 * row + static_cast<std::size_t>(position) : row;
    for (std::size_t i = 0; i < shape_.head.side_inputs(); ++i) {
      errors_->side_inputs.add(view.side_inputs[state * shape_.head.side_inputs() + i],
                               i == 3 ? open_profit : (i == static_cast<std::size_t>(position) ? 1.0F : 0.0F));
    }
  }

  const AgentSpec* spec_;
  PopulationShape shape_;
  const env::Market* market_;
  ActorErrors* errors_;
  std::vector<std::optional<env::Account>> accounts_;
  std::size_t followed_ = 0;
};

}  // namespace

std::vector<kernels::Check> check_actor(const kernels::Device& device, const AgentSpec& spec) {
  env::Bars bars = env::make_synthetic({.bars = 1000}).bars;
  std::vector<float> expected_moves;
  for (std::size_t bar = 0; bar < bars.size(); ++bar) {
    if (bar % 3 == 0) bars.open[bar] = bars.low[bar];  // a gap
    expected_moves.push_back(checked_expected_move(bar));
  }
  std::vector<AgentSpec> specs = varied_agents(spec);
  ActorErrors errors;
  std::vector<env::Market> markets;
  std::vector<env::MarketSlot> slots;
  std::vector<ActorShadow> shadows;
  markets.reserve(specs.size());
  for (AgentSpec& each : specs) {
    each.train = {100 * each.seed, 100 * each.seed + 50};
    each.agent.exploration = {0, 0};
    each.agent.replay.beta = 1;
    each.rules.commission.rate = 1e-4;
    slots.push_back({&markets.emplace_back(bars, each.rules), each.train});
    shadows.emplace_back(each, markets.back(), errors);
  }
  const PopulationShape shape = shape_of(spec);
  const std::size_t agents = specs.size();
  const nn::Batch batch = make_batch(device, shape.network.head, agents, training_rows(shape), {});
  const Learner learner(device, shape, checked_agent_data(specs));
  const Actor actor(device, shape, slots);
  const std::vector<float> outputs = random_outputs(batch.outputs.size(), 1);
  batch.outputs.write(outputs);
  kernels::Plan plan(device);
  learner.record(plan, batch);  // for losses to set priorities from
  actor.record(plan, batch, learner, {device, expected_moves});

  for (std::size_t step = shape.warmup_steps - 1; step < shape.capacity / shape.envs + 4; ++step) {
    plan.run();
    for (std::size_t agent = 0; agent < agents; ++agent) {
      const ActorView view{
          share_of(actor.replay, agent, agents),      share_of(learner.samples, agent, agents),
          share_of(batch.window_ends, agent, agents), share_of(batch.side_inputs, agent, agents),
          share_of(actor.priorities, agent, agents),  share_of(learner.expected_rewards, agent, agents)};
      shadows[agent].follow(step, view, std::span(outputs).subspan(agent * outputs.size() / agents));
    }
  }
  return {{"actor actions", errors.regrets, 1e-3},
          {"actor bars and positions", errors.mismatches, 0},
          {"actor rewards", errors.rewards.error(), 1e-4},
          {"actor side inputs", errors.side_inputs.error(), 1e-4},
          {"actor weights and discounts", errors.weights.error(), 1e-5}};
}

}  // namespace barq::agent
