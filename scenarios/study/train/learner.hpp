#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "barq/agent/checkpoint.hpp"
#include "barq/agent/model.hpp"
#include "barq/agent/population.hpp"
#include "study/monitor.hpp"
#include "study/train/job.hpp"

// All that a study asks of what it trains.
namespace barq::scenarios {

/// The agents of some jobs while they train together, numbered as those jobs. One thread at a time may use it.
class AgentGroup {
 public:
  virtual ~AgentGroup() = default;

  /// One update of every agent, which may only be queued. wait() returns when all are done.
  virtual void update() = 0;
  virtual void wait() = 0;

  /// Of the updates since reset_statistics().
  virtual std::vector<agent::Statistics> statistics() const = 0;
  virtual void reset_statistics() = 0;

  /// Each agent's decisions on its validation bars.
  virtual std::vector<std::vector<env::Action>> validate() = 0;
  /// Tells the agent its validation score, and whether its present weights are now the ones to keep.
  virtual void observe(std::size_t agent, double score, bool best) = 0;
  virtual void stop(std::size_t agent) = 0;

  /// Fills in the record's support and engine and, once it has finished, its warnings.
  virtual void describe(std::size_t agent, JobRecord& record) const = 0;
  virtual std::vector<float> kept_weights(std::size_t agent) const = 0;
  virtual agent::AgentState save(std::size_t agent) const = 0;
  virtual void restore(std::size_t agent, const agent::AgentState& state) = 0;
};

class Learner {
 public:
  virtual ~Learner() = default;

  /// Whether the two jobs can be in one group.
  virtual bool compatible(const Job& one, const Job& other) const = 0;

  /// How many of these compatible jobs can train at once. Throws an InputError that names the key to lower when not
  /// even the first can.
  virtual std::size_t jobs_that_fit(std::span<const Job> jobs) = 0;

  /// `fresh` is false when the agents will be restored. The jobs must outlive the group.
  virtual std::unique_ptr<AgentGroup> start(std::span<const Job> jobs, bool fresh, const Monitor& monitor) = 0;

  /// The model that the job's weights belong in, without them.
  virtual agent::Model empty_model(const Job& job, const JobRecord& record) = 0;
};

}  // namespace barq::scenarios
