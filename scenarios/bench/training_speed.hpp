#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "barq/kernels/error.hpp"
#include "barq/kernels/plan.hpp"
#include "config/load.hpp"

namespace barq::scenarios {

/// The names of the reference workloads.
std::vector<std::string> reference_workloads();

/// The same networks and updates as the PyTorch and JAX peers in tests/bench.
Scenario reference_workload(const std::string& name, const Overrides& overrides = {});

struct TrainingSpeed {
  std::size_t agents = 0;
  std::size_t features = 0;
  std::optional<std::string> obstacle;  ///< Why the population does not fit; nothing below was then measured.

  std::string kernels;  ///< The code path.
  std::size_t launches = 0;
  std::size_t device_bytes = 0;
  double startup_seconds = 0;  ///< To build the population and finish its first update.
  std::size_t updates = 0;     ///< Of each agent, in the timed stretch.
  double seconds = 0;
  double update_flops = 0;  ///< Of one agent.
  std::vector<kernels::LaunchTime> profile;
  std::vector<Warning> warnings;

  double agent_updates_per_second() const { return static_cast<double>(updates * agents) / seconds; }
  double flops_per_second() const { return agent_updates_per_second() * update_flops; }
};

/// Trains `scenario.seeds` agents as a run does, without validation, and times about `seconds` after a warm-up.
TrainingSpeed measure_training(const kernels::Device& device, const Scenario& scenario, double seconds, bool profile);

}  // namespace barq::scenarios
