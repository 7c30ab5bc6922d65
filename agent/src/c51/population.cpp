#include "barq/agent/population.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "c51/evaluator.hpp"
#include "c51/forecast_rewards.hpp"
#include "c51/trainer.hpp"

namespace barq::agent {
namespace {

void require_trainable(std::span<const History> histories, std::span<const AgentSpec> specs) {
  if (specs.empty()) throw InputError("a population needs at least one agent. Raise seeds");
  const PopulationShape shape = shape_of(specs.front());
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const AgentSpec& spec = specs[i];
    validate(spec.agent, spec.training, spec.rules);
    if (shape_of(spec) != shape) {
      throw InputError(fmt::format("agent {} has another shape than agent 0. Group the agents by shape_of()", i));
    }
    const std::size_t parameters = spec.initial_weights.empty() ? 0 : nn::parameter_layout(shape.network).size();
    if (spec.initial_weights.size() != parameters) {
      throw InputError(fmt::format("agent {} starts from {} weights, but its network has {}. Give weights for it", i,
                                   spec.initial_weights.size(), parameters));
    }
    bool trains = false;
    for (const PoolMember& member : members_of(spec)) {
      if (member.history >= histories.size()) {
        throw InputError(
            fmt::format("agent {} reads history {} of {}. Count from 0", i, member.history, histories.size()));
      }
      if (member.rules.has_stops() && !spec.rules.has_stops()) {
        throw InputError(fmt::format("a member of agent {}'s pool has stops. Give the agent's own rules one too", i));
      }
      require_history(histories[member.history], spec.network);
      require_windows(histories[member.history], spec.network.window, member.train, "training");
      require_windows(histories[member.history], spec.network.window, member.validation, "validation");
      if (spec.learns_forecast) require_forecast_input(histories[member.history], spec);
      trains = trains || member.train.size() >= 2;
    }
    if (!trains) throw InputError(fmt::format("agent {} needs at least two training bars", i));
  }
}

bool same_markets(const AgentSpec& one, const AgentSpec& other) {
  const auto same = [](const PoolMember& a, const PoolMember& b) {
    return a.history == b.history && a.rules == b.rules;
  };
  return one.reward == other.reward && std::ranges::equal(members_of(one), members_of(other), same);
}

bool same_returns(const AgentSpec& one, const AgentSpec& other) {
  return one.agent.gamma == other.agent.gamma && one.reward == other.reward && members_of(one) == members_of(other);
}

// For each spec, the first that is `alike`.
template <typename Alike>
std::vector<std::size_t> first_alike(std::span<const AgentSpec> specs, Alike alike) {
  std::vector<std::size_t> kinds;
  std::vector<std::size_t> firsts;
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const auto known =
        std::find_if(kinds.begin(), kinds.end(), [&](auto kind) { return alike(specs[kind], specs[i]); });
    firsts.push_back(known == kinds.end() ? i : *known);
    if (firsts.back() == i) kinds.push_back(i);
  }
  return firsts;
}

// An update alternates between kernels that wait for memory, for arithmetic and for their own start. A GPU overlaps
// those of two queues, once each has enough agents.
std::size_t queues_for(const kernels::Device& device, std::size_t agents) {
  return device.style() == kernels::KernelStyle::portable && agents >= 32 ? 2 : 1;
}

}  // namespace

// The agents that train in one queue.
struct Shard {
  env::Range agents;
  std::unique_ptr<Trainer> trainer;
  std::unique_ptr<Evaluator> evaluator;
};

// An agent's trainer, and its index there.
struct Place {
  const Trainer& trainer;
  std::size_t index;

  std::size_t first_weight() const { return index * trainer.layout.size(); }
};

struct Population::Parts {
  Parts(const kernels::Device& device, std::span<const History> histories, std::span<const AgentSpec> given)
      : specs(given.begin(), given.end()), update(device) {
    for (AgentSpec& spec : specs) spec.initial_weights = std::vector<float>();
    const std::vector<std::size_t> markets_of = first_alike(specs, same_markets);
    const std::vector<std::size_t> returns_of = first_alike(specs, same_returns);
    markets.resize(specs.size());
    std::vector<env::MarketSlot> slots;
    std::vector<env::Range> pools;
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const AgentSpec& spec = specs[i];
      const std::vector<PoolMember> members = members_of(spec);
      const std::vector<std::int32_t> shifts = member_shifts(spec);
      for (std::size_t k = 0; markets_of[i] == i && k < members.size(); ++k) {
        markets[i].emplace_back(*histories[members[k].history].bars, members[k].rules, spec.reward);
      }
      const std::size_t first_slot = slots.size();
      std::vector<Route>& routes = validation.emplace_back();
      for (std::size_t k = 0; k < members.size(); ++k) {
        const env::Market* market = &markets[markets_of[i]][k];
        if (members[k].train.size() >= 2) slots.push_back({market, members[k].train, shifts[k]});
        if (!members[k].validation.empty()) routes.push_back({market, members[k].validation, shifts[k]});
      }
      pools.push_back({first_slot, slots.size()});
      const auto sampled = std::span(slots).subspan(device.is_dry_run() ? slots.size() : first_slot);
      returns.push_back(returns_of[i] < i ? returns[returns_of[i]]
                                          : std::make_shared<ReturnSample>(sample_returns(sampled, spec.agent.gamma)));
      supports.push_back(fit_support(*returns.back(), spec.agent.atoms, spec.agent.vmin, spec.agent.vmax));
    }
    const std::size_t queues = queues_for(device, specs.size());
    for (std::size_t queue = 0; queue < queues; ++queue) {
      const env::Range agents{queue * specs.size() / queues, (queue + 1) * specs.size() / queues};
      add_shard(queue == 0 ? device : device.with_queue(queue), agents, histories, given, slots, pools);
    }
  }

  void add_shard(const kernels::Device& device, env::Range agents, std::span<const History> histories,
                 std::span<const AgentSpec> given, std::span<const env::MarketSlot> slots,
                 std::span<const env::Range> pools) {
    const std::size_t first_slot = pools[agents.begin].begin;
    std::vector<env::Range> own_pools;
    for (const env::Range pool : pools.subspan(agents.begin, agents.size()))
      own_pools.push_back({pool.begin - first_slot, pool.end - first_slot});
    auto trainer = std::make_unique<Trainer>(device, histories, given.subspan(agents.begin, agents.size()),
                                             std::span(supports).subspan(agents.begin, agents.size()),
                                             slots.subspan(first_slot, own_pools.back().end), own_pools);
    update.append(trainer->update);
    shards.push_back({agents, std::move(trainer)});
  }

  // Made on first use, as not every population is validated.
  const Evaluator& validator(Shard& shard) const {
    if (!shard.evaluator) {
      const kernels::Device& device = shard.trainer->update.device();
      const PopulationShape& shape = shard.trainer->shape;
      EvaluatorSetup setup{.network = shape.network,
                           .head = shape.head,
                           .weights = shard.trainer->weights.online,
                           .series = shard.trainer->series,
                           .rows = evaluation_rows(device, shape.network, specs.size()),
                           .precision = shape.precision};
      for (std::size_t i = shard.agents.begin; i < shard.agents.end; ++i)
        setup.rules.push_back(action_rule(specs[i], supports[i]));
      shard.evaluator = make_evaluator(device, std::move(setup));
    }
    return *shard.evaluator;
  }

  std::size_t most_validation_routes() const {
    std::size_t most = 0;
    for (const std::vector<Route>& routes : validation) most = std::max(most, routes.size());
    return most;
  }

  Statistics summarise(std::size_t agent, const nn::OptimizerState& state, std::span<const Tally> tallies) const {
    const ExplorationSettings& exploration = specs.at(agent).agent.exploration;
    const double explored = state.updates >= exploration.updates ? 1 : state.updates / double(exploration.updates);
    Statistics result{.updates = state.updates,
                      .stopped = state.stopped != 0,
                      .diverged = state.diverged != 0,
                      .epsilon = std::lerp(exploration.start, exploration.end, explored),
                      .learning_rate = state.learning_rate,
                      .gradient_norm = state.gradient_norm};
    const double count = std::max(tallies.front().updates, 1.0F) * static_cast<double>(tallies.size());
    for (const Tally& tally : tallies) {
      result.loss += tally.loss / count;
      result.value += tally.value / count;
      result.clipped.low += tally.clipped_low / count;
      result.clipped.high += tally.clipped_high / count;
    }
    return result;
  }

  std::size_t checked(std::size_t agent) const {
    if (agent >= specs.size()) throw Error(fmt::format("there is no agent {} among {}", agent, specs.size()));
    return agent;
  }

  // A shard that fell back to a slower engine speaks for all.
  const Trainer& slowest() const {
    return *std::ranges::max_element(shards, {}, [](const Shard& one) {
              return one.trainer->warnings.size();
            })->trainer;
  }

  Place place(std::size_t agent) const {
    const std::size_t wanted = checked(agent);
    const auto shard = std::ranges::find_if(shards, [&](const Shard& one) { return wanted < one.agents.end; });
    return {*shard->trainer, agent - shard->agents.begin};
  }

  std::vector<AgentSpec> specs;                   ///< Without their initial weights.
  std::vector<std::vector<env::Market>> markets;  ///< [agents][members]; empty where an earlier agent's serve.
  std::vector<std::vector<Route>> validation;     ///< [agents][members that validate]
  std::vector<std::shared_ptr<const ReturnSample>> returns;
  std::vector<Support> supports;
  std::vector<Shard> shards;
  kernels::Plan update;
};

Population::Population(const kernels::Device& device, std::span<const History> histories,
                       std::span<const AgentSpec> specs) {
  require_trainable(histories, specs);
  parts_ = std::make_unique<Parts>(device, histories, specs);
}

Population::Population(Population&&) noexcept = default;
Population& Population::operator=(Population&&) noexcept = default;
Population::~Population() = default;

MemoryNeed Population::memory_need(const kernels::Device& device, std::span<const History> histories,
                                   std::span<const AgentSpec> specs) {
  const kernels::Device counter = device.dry_run();
  const Population population(counter, histories, specs);
  Parts& parts = *population.parts_;
  MemoryNeed need{.state_bytes = specs.size() * parts.place(0).trainer.largest_state()};
  for (Shard& shard : parts.shards) {
    if (parts.most_validation_routes() > 0) parts.validator(shard);
    need.replay_bytes += shard.trainer->actor.replay.bytes() + shard.trainer->actor.priorities.bytes();
  }
  need.device_bytes = counter.peak_bytes();
  need.largest_buffer_bytes = counter.largest_allocation();
  return need;
}

std::size_t Population::size() const { return parts_->specs.size(); }
const PopulationShape& Population::shape() const { return parts_->place(0).trainer.shape; }
const Support& Population::support(std::size_t agent) const { return parts_->supports[parts_->checked(agent)]; }
std::string Population::engine_name() const { return parts_->slowest().engine->name(); }
const std::vector<Warning>& Population::warnings() const { return parts_->slowest().warnings; }
const kernels::Plan& Population::plan() const { return parts_->update; }

void Population::train(std::size_t updates) const {
  for (std::size_t update = 0; update < updates; ++update) plan().run();
}

std::vector<Statistics> Population::statistics() const {
  std::vector<Statistics> all;
  for (const Shard& shard : parts_->shards) {
    const std::vector<nn::OptimizerState> states = shard.trainer->optimizer.states();
    const std::vector<Tally> tallies = shard.trainer->learner.tallies.read();
    for (std::size_t i = 0; i < shard.agents.size(); ++i) {
      all.push_back(
          parts_->summarise(all.size(), states[i], std::span(tallies).subspan(i * shape().batch, shape().batch)));
    }
  }
  return all;
}

void Population::reset_statistics() {
  for (const Shard& shard : parts_->shards) shard.trainer->learner.tallies.zero();
}

std::vector<Warning> Population::support_warnings(std::size_t agent) const {
  const Place place = parts_->place(agent);
  const auto tallies = place.trainer.learner.tallies.read(place.index * shape().batch, shape().batch);
  std::vector<Warning> found =
      agent::support_warnings(support(agent), *parts_->returns[agent], parts_->summarise(agent, {}, tallies).clipped);
  // A mean passes through any spacing of atoms unchanged.
  if (shape().head.algorithm != Algorithm::c51 && parts_->specs[agent].agent.choice == Choice::mean) {
    std::erase_if(found, [](const Warning& warning) { return warning.code == "support_coarse"; });
  }
  return found;
}

std::vector<std::vector<env::Action>> Population::validate() {
  std::vector<std::vector<env::Action>> decisions(size());
  for (Shard& shard : parts_->shards) {
    for (std::size_t k = 0; k < parts_->most_validation_routes(); ++k) {
      std::vector<Route> routes;
      for (const auto& own : std::span(parts_->validation).subspan(shard.agents.begin, shard.agents.size()))
        routes.push_back(k < own.size() ? own[k] : Route{});
      const Decisions decided = parts_->validator(shard).decide(routes);
      for (std::size_t i = 0; i < routes.size(); ++i) {
        std::vector<env::Action>& own = decisions[shard.agents.begin + i];
        own.insert(own.end(), decided.seeds[i].begin(), decided.seeds[i].end());
      }
    }
  }
  return decisions;
}

void Population::keep_best(std::size_t agent) {
  const Place place = parts_->place(agent);
  const Trainer& trainer = place.trainer;
  trainer.best_weights.copy_from(trainer.weights.online, place.first_weight(), place.first_weight(),
                                 trainer.layout.size());
  trainer.has_best.write(std::vector<std::uint32_t>{1}, place.index);
}

void Population::observe_score(std::size_t agent, double score) const {
  const Place place = parts_->place(agent);
  place.trainer.optimizer.observe_score(place.index, score);
}

void Population::stop(std::size_t agent) const {
  const Place place = parts_->place(agent);
  place.trainer.optimizer.stop(place.index);
}

std::vector<float> Population::weights(std::size_t agent) const {
  const Place place = parts_->place(agent);
  return place.trainer.weights.online.read(place.first_weight(), place.trainer.layout.size());
}

std::vector<float> Population::best_weights(std::size_t agent) const {
  const Place place = parts_->place(agent);
  if (place.trainer.has_best.read(place.index, 1).front() == 0) return weights(agent);
  return place.trainer.best_weights.read(place.first_weight(), place.trainer.layout.size());
}

AgentState Population::save(std::size_t agent) const {
  const Place place = parts_->place(agent);
  return place.trainer.save(place.index);
}

void Population::restore(std::size_t agent, const AgentState& state) {
  const Place place = parts_->place(agent);
  place.trainer.restore(place.index, state);
}

}  // namespace barq::agent
