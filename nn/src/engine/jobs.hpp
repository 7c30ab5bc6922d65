#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "engine/graph.hpp"

namespace barq::nn {

/// Ops that run together, as independent tasks. No number here depends on the population or on the count of cores, so
/// neither changes the order of a sum.
struct Job {
  std::vector<Op> ops;
  std::string kernel;          ///< Empty for a custom launch.
  std::size_t key_size = 0;    ///< The one shape that a kernel has compiled in.
  std::size_t tasks = 1;       ///< For each agent.
  std::size_t task_size = 0;   ///< Rows, steps or values in a task.
  std::size_t chunk_rows = 0;  ///< cpu: the rows that go through the ops at once.
  std::size_t results = 0;     ///< portable: of all tasks of an op on single elements.
  std::size_t parts = 1;       ///< Partial sums that it leaves of each parameter's gradient.
};

/// The cpu style joins each run of built-in ops into one job; the portable style has a job for each op, but for the
/// three of the last step's attention.
std::vector<Job> cpu_jobs(const Graph& graph);
std::vector<Job> portable_jobs(const Graph& graph);

/// The job for a transpose or a sum of rows.
Job cpu_whole_job(const Op& op);
Job portable_job(const Op& op);

/// Whether the portable style's tiles cover a product, weight gradient or norm exactly, and its rows are aligned.
bool has_whole_tiles(const Graph& graph, const Op& op);

/// Floats at the start of a worker's workspace that the job's ops use for themselves.
std::size_t cpu_scratch_size(const Job& job);

/// Independent jobs of one kernel, which share a launch.
struct Stage {
  std::vector<Job> jobs;
  bool backward = false;
};

/// Whether the work is so small that launches cost more than memory does.
bool is_launch_bound(const Graph& graph);

/// All launches in order. It adds the partial sums of gradients to the graph's values.
std::vector<Stage> plan_stages(Graph& graph);

/// Floats of one agent's arena, and of one worker's workspace.
struct MemorySizes {
  std::size_t arena = 0;
  std::size_t workspace = 0;
};

/// Gives each value an offset. Values that are never needed at the same time share memory.
MemorySizes place_values(Graph& graph, const std::vector<Stage>& stages);

}  // namespace barq::nn
