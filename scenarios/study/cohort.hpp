#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "barq/agent/population.hpp"
#include "study/job.hpp"

namespace barq::scenarios {

/// What a population is built from: its jobs' agents, and the scaled features of each fold that they use.
class Cohort {
 public:
  explicit Cohort(std::span<const Job> jobs);
  Cohort(const Cohort&) = delete;
  Cohort& operator=(const Cohort&) = delete;

  std::vector<agent::History> histories;
  std::vector<agent::AgentSpec> specs;

 private:
  std::deque<env::Features> features_;
};

/// Where agents train, and the memory that they may take.
struct Workplace {
  kernels::Device device;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;

  /// Most of the memory that is there, for one of `sharers` processes on this host, and on the device at most `limit`.
  static Workplace of(const kernels::Device& device, std::optional<std::size_t> limit = {}, std::size_t sharers = 1);
};

/// How many of these jobs, which have one shape, can train at once. Throws an InputError that names the key to lower
/// when not even the first can. Allocates nothing on the device.
std::size_t jobs_that_fit(const Workplace& place, std::span<const Job> jobs);

}  // namespace barq::scenarios
