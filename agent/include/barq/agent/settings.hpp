#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "barq/nn/engine.hpp"
#include "barq/nn/optimizer.hpp"

namespace barq::agent {

inline constexpr std::size_t max_atoms = 1024;
inline constexpr std::size_t max_atoms_with_all_actions = 320;
inline constexpr std::size_t max_n_step = 256;

/// What the network gives for each action: a logit an atom, one mean, or a quantile an atom.
enum class Algorithm { c51, dqn, quantile };

/// The figure of a return distribution that the chosen action has most of.
enum class Choice { mean, cvar, probability, mode };

/// In each enum's order. Scenarios and model files store these names.
constexpr auto names_of(Algorithm) { return std::to_array<std::string_view>({"c51", "dqn", "quantile"}); }
constexpr auto names_of(Choice) { return std::to_array<std::string_view>({"mean", "cvar", "probability", "mode"}); }

std::string_view to_string(Algorithm algorithm);
std::string_view to_string(Choice choice);

struct ReplaySettings {
  std::size_t capacity = 100'000;  ///< Transitions, rounded down to a multiple of `envs`.
  std::size_t warmup = 50'000;     ///< Transitions taken at random before the first update, up to `capacity`.
  bool prioritised = false;
  double alpha = 0.5;  ///< A transition is drawn in proportion to its loss to this power.
  double beta = 0.5;   ///< How far weights undo that bias at first; it rises to 1 over the training.

  bool operator==(const ReplaySettings&) const = default;
};

struct TargetSettings {
  std::size_t sync_every = 100;  ///< Updates between copies of the online weights.
  double tau = 0;                ///< Above 0, the target moves by this share each update instead.

  bool operator==(const TargetSettings&) const = default;
};

/// The chance of a random action, which falls in a line.
struct ExplorationSettings {
  double start = 1;
  double end = 0.2;
  std::size_t updates = 1000;

  bool operator==(const ExplorationSettings&) const = default;
};

/// The scenario's `agent` section.
struct AgentSettings {
  Algorithm algorithm = Algorithm::c51;
  double gamma = 0.9;
  std::size_t atoms = 51;
  std::optional<double> vmin;  ///< In reward units. Unset: fitted to the training part.
  std::optional<double> vmax;
  Choice choice = Choice::mean;
  double cvar_alpha = 0.1;
  bool double_q = true;
  bool all_actions = false;  ///< Learn every position and action from each sampled bar.
  bool dueling = false;
  std::size_t n_step = 1;
  std::size_t first_stage = 0;  ///< Updates that learn the one-step reward alone; the result is the first target.
  ReplaySettings replay;
  TargetSettings target;
  ExplorationSettings exploration;

  bool operator==(const AgentSettings&) const = default;
};

/// What a population reads of the scenario's `training` section.
struct TrainingSettings {
  std::size_t updates = 3000;  ///< Planned; schedules end here, but the caller decides when to stop.
  std::size_t batch = 64;
  std::size_t envs = 16;      ///< Markets an agent; each takes one step an update.
  std::size_t episode = 256;  ///< Steps before a market starts again, flat, at a random bar.
  nn::Precision precision = nn::Precision::automatic;
  nn::OptimizerSpec optimizer;

  /// The agent's `target` and `first_stage` replace its sync fields, and `updates` a schedule length of 0.
  /// The defaults suit AdamW; with Adam or SGD, set the weight decay to 0.
  nn::OptimizerSettings optimizer_settings{.learning_rate = 0.002F,
                                           .schedule = {.kind = nn::ScheduleKind::cosine, .warmup = 100}};

  bool operator==(const TrainingSettings&) const = default;
};

}  // namespace barq::agent
