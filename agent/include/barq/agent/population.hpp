#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "barq/agent/checkpoint.hpp"
#include "barq/agent/spec.hpp"
#include "barq/agent/support.hpp"
#include "barq/kernels/plan.hpp"

namespace barq::agent {

/// One agent's training. The means are over the updates since the last call of reset_statistics().
struct Statistics {
  std::size_t updates = 0;  ///< Since the start.
  bool stopped = false;
  bool diverged = false;  ///< Its loss or a gradient was not finite. It rests, and must not join a model.
  double loss = 0;
  double value = 0;     ///< The mean return that the targets stood for, in reward units.
  ClippedMass clipped;  ///< Of the targets.
  double epsilon = 0;
  double learning_rate = 0;
  double gradient_norm = 0;
};

struct MemoryNeed {
  std::size_t device_bytes = 0;
  std::size_t largest_buffer_bytes = 0;
  std::size_t replay_bytes = 0;  ///< The part of `device_bytes` that agent.replay.capacity decides.
  std::size_t state_bytes = 0;   ///< The most that the states of all agents take on the host.
};

/// Agents that train in the same launches. Markets, replay, random numbers and counters stay on the device, and an
/// agent's results depend on its spec alone. train() only queues; whatever reads or changes an agent waits.
class Population {
 public:
  /// All specs must have one shape. What the histories point at must outlive the population; only the training and
  /// validation bars are read.
  Population(const kernels::Device& device, std::span<const History> histories, std::span<const AgentSpec> specs);
  Population(Population&&) noexcept;
  Population& operator=(Population&&) noexcept;
  ~Population();

  /// What that population would need, validation included. Allocates nothing on the device.
  static MemoryNeed memory_need(const kernels::Device& device, std::span<const History> histories,
                                std::span<const AgentSpec> specs);

  std::size_t size() const;
  const PopulationShape& shape() const;
  const Support& support(std::size_t agent) const;  ///< With `auto` bounds fitted.
  std::string engine_name() const;
  const std::vector<Warning>& warnings() const;  ///< Why a faster engine was passed over.

  /// Queues `updates` updates of every agent and reads nothing back.
  void train(std::size_t updates) const;

  /// One update, for profiles. Running it trains.
  const kernels::Plan& plan() const;

  std::vector<Statistics> statistics() const;
  void reset_statistics();

  /// Judges the agent's support by its training part and by its current statistics.
  std::vector<Warning> support_warnings(std::size_t agent) const;

  /// Each agent's greedy decision at each bar of its validation range, from flat, in the training precision.
  /// A pool's members follow one another.
  std::vector<std::vector<env::Action>> validate();

  /// Keeps the agent's present weights as its best, on the device.
  void keep_best(std::size_t agent);
  void observe_score(std::size_t agent, double score) const;  ///< For a plateau schedule; higher is better.
  void stop(std::size_t agent) const;                         ///< For good; the others go on.

  std::vector<float> weights(std::size_t agent) const;
  std::vector<float> best_weights(std::size_t agent) const;  ///< The present ones if none were kept.

  /// Training goes on from a restored state as if unbroken, bit for bit on one device and engine.
  AgentState save(std::size_t agent) const;
  void restore(std::size_t agent, const AgentState& state);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace barq::agent
