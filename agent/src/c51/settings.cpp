#include "barq/agent/settings.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <limits>

#include "barq/agent/spec.hpp"
#include "barq/kernels/error.hpp"

namespace barq::agent {
namespace {

constexpr std::size_t most_counted = std::numeric_limits<std::int32_t>::max();  // the device counts in 32 bits
constexpr std::size_t most_rows = 1 << 16;

template <typename T>
void require_within(std::string_view key, T value, T least, T most) {
  if (!(value >= least && value <= most)) {
    throw InputError(fmt::format("{} is {}. Set it from {} to {}", key, value, least, most));
  }
}

void validate_ranges(const AgentSettings& agent, const TrainingSettings& training) {
  require_within("agent.gamma", agent.gamma, 0.0, 1.0);
  require_within<std::size_t>("agent.atoms", agent.atoms, 2, max_atoms);
  require_within("agent.vmin", agent.vmin.value_or(0), -1e30, 1e30);
  require_within("agent.vmax", agent.vmax.value_or(0), -1e30, 1e30);
  require_within("agent.cvar_alpha", agent.cvar_alpha, 1e-6, 1.0);
  require_within<std::size_t>("agent.n_step", agent.n_step, 1, max_n_step);
  require_within<std::size_t>("agent.first_stage", agent.first_stage, 0, most_counted);
  require_within<std::size_t>("agent.replay.capacity", agent.replay.capacity, 1, std::size_t{1} << 30);
  require_within("agent.replay.alpha", agent.replay.alpha, 0.0, 1.0);
  require_within("agent.replay.beta", agent.replay.beta, 0.0, 1.0);
  require_within<std::size_t>("agent.target.sync_every", agent.target.sync_every, agent.target.tau > 0 ? 0 : 1,
                              most_counted);
  require_within("agent.target.tau", agent.target.tau, 0.0, 1.0);
  require_within("agent.exploration.start", agent.exploration.start, 0.0, 1.0);
  require_within("agent.exploration.end", agent.exploration.end, 0.0, 1.0);
  require_within<std::size_t>("agent.exploration.updates", agent.exploration.updates, 0, most_counted);
  require_within<std::size_t>("training.updates", training.updates, 0, most_counted);
  require_within<std::size_t>("training.batch", training.batch, 1, most_rows);
  require_within<std::size_t>("training.envs", training.envs, 1, most_rows);
  require_within<std::size_t>("training.episode", training.episode, 1, most_counted);
}

void validate_all_actions(const AgentSettings& agent, const env::MarketRules& rules) {
  const auto refuse = [](std::string_view cause, std::string_view key) {
    throw InputError(
        fmt::format("agent.all_actions needs a reward that one bar, position and action decide, but {}. "
                    "Turn off agent.all_actions or {}",
                    cause, key));
  };
  if (rules.stop_loss) refuse("a stop makes it depend on the path since the entry", "market.stop_loss");
  if (rules.take_profit) refuse("a target makes it depend on the path since the entry", "market.take_profit");
  if (rules.leverage) refuse("a stop-out makes it depend on the path of the equity", "market.leverage");
  if (agent.n_step > 1) refuse("an n-step return depends on the path of later actions", "set agent.n_step to 1");
  if (agent.atoms > max_atoms_with_all_actions) {
    throw InputError(fmt::format("agent.atoms is {}, but agent.all_actions allows at most {}. Lower it", agent.atoms,
                                 max_atoms_with_all_actions));
  }
}

}  // namespace

std::string_view to_string(Algorithm algorithm) { return names_of(algorithm).at(static_cast<std::size_t>(algorithm)); }

std::string_view to_string(Choice choice) { return names_of(choice).at(static_cast<std::size_t>(choice)); }

void validate(const AgentSettings& agent, const TrainingSettings& training, const env::MarketRules& rules) {
  validate_ranges(agent, training);
  if (agent.vmin && agent.vmax && *agent.vmax - *agent.vmin < 1e-30) {
    throw InputError(fmt::format("agent.vmin ({}) must be below agent.vmax ({}). Change one, or set both to auto",
                                 *agent.vmin, *agent.vmax));
  }
  if (agent.replay.capacity < training.envs) {
    throw InputError(fmt::format("agent.replay.capacity ({}) cannot hold one step of training.envs ({}). Raise it",
                                 agent.replay.capacity, training.envs));
  }
  if (agent.algorithm == Algorithm::dqn && agent.choice != Choice::mean) {
    throw InputError(
        fmt::format("agent.choice {} needs a distribution, but agent.algorithm dqn learns only the mean. "
                    "Use c51 or quantile, or the choice mean",
                    to_string(agent.choice)));
  }
  if (agent.all_actions) validate_all_actions(agent, rules);
}

}  // namespace barq::agent
