#include <algorithm>
#include <map>
#include <tuple>

#include "engine/jobs.hpp"

namespace barq::nn {
namespace {

// Sends each part of a parameter's gradient to a place of its own, and gives the ops that sum the parts.
std::vector<Op> split_gradients(Graph& graph, Job& job) {
  std::vector<Op> sums;
  if (job.parts == 1) return sums;
  for (Op& op : job.ops) {
    for (int& id : op.outputs) {
      if (id == no_value || graph.value(id).space != SPACE_GRADIENTS) continue;
      const std::size_t count = graph.value(id).count;
      const int parts = graph.add({.count = job.parts * count, .part_size = count});
      sums.push_back({.kind = OP_SUM_ROWS,
                      .inputs = {parts},
                      .outputs = {id},
                      .channels = count,
                      .rows = job.parts,
                      .phase = Phase::reduce});
      id = parts;
    }
  }
  return sums;
}

// Puts each job one level after the jobs that it waits for.
class Levels {
 public:
  explicit Levels(const Graph& graph)
      : written_(graph.values.size()), used_(graph.values.size()), custom_(graph.groups.size()) {}

  // Later jobs wait for all so far.
  void fence() { floor_ = top_; }

  std::size_t place(const Job& job) {
    const Op& first = job.ops.front();
    const bool custom = first.kind == OP_CUSTOM;
    std::size_t level = custom ? std::max(floor_, custom_[first.group]) : floor_;
    for (const Op& op : job.ops) {
      for (const int id : op.inputs) level = std::max(level, id == no_value ? 0 : at(written_, id));
      for (const int id : op.outputs) level = std::max(level, id == no_value ? 0 : at(used_, id));
    }
    ++level;
    for (const Op& op : job.ops) {
      for (const int id : op.operands()) at(used_, id) = std::max(at(used_, id), level);
      for (const int id : op.outputs) {
        if (id != no_value) at(written_, id) = level;
      }
    }
    if (custom) custom_[first.group] = level;
    top_ = std::max(top_, level);
    return level;
  }

 private:
  static std::size_t& at(std::vector<std::size_t>& levels, int id) { return levels[static_cast<std::size_t>(id)]; }

  std::vector<std::size_t> written_;  // by value
  std::vector<std::size_t> used_;
  std::vector<std::size_t> custom_;  // by group: a pass's own launches keep their order
  std::size_t floor_ = 0;
  std::size_t top_ = 0;
};

// In floats, of all agents.
std::size_t largest_value(const Graph& graph) {
  std::size_t largest = 0;
  for (const Value& value : graph.values) {
    if (value.per_row) largest = std::max(largest, value.count);
  }
  return graph.agents * largest;
}

bool has_memory_to_spare(const Graph& graph) {
  const kernels::DeviceInfo& device = graph.device.info();
  return !graph.saves_memory && device.has_own_memory &&
         sizeof(float) * largest_value(graph) <= device.memory_bytes / 128;
}

}  // namespace

bool is_launch_bound(const Graph& graph) { return !graph.saves_memory && largest_value(graph) <= std::size_t{6} << 20; }

std::vector<Stage> plan_stages(Graph& graph) {
  std::stable_sort(graph.ops.begin(), graph.ops.end(), [](const Op& a, const Op& b) { return a.phase < b.phase; });
  const bool cpu = graph.device.style() == kernels::KernelStyle::cpu;
  std::vector<Job> jobs = cpu ? cpu_jobs(graph) : portable_jobs(graph);
  std::vector<Op> sums;
  for (Job& job : jobs) {
    for (Op& sum : split_gradients(graph, job)) sums.push_back(std::move(sum));
  }
  for (const Op& sum : sums) jobs.push_back(cpu ? cpu_whole_job(sum) : portable_job(sum));

  // Small work saves launches: the groups of rows run side by side, and all weight gradients wait for one launch.
  // Large work saves memory, unless there is plenty: the groups run in turn, the trained rows last, and so share it.
  const bool small = is_launch_bound(graph);
  const bool side_by_side = small || has_memory_to_spare(graph);
  const auto wave = [&](const Job& job) {
    const Op& op = job.ops.front();
    const bool waits = small && !cpu && op.kind == OP_WEIGHT_GRADIENT;
    const Phase phase = std::max(op.phase, Phase::forward);
    return std::tuple(phase, waits, side_by_side || phase != Phase::forward ? 0 : op.group);
  };
  std::stable_sort(jobs.begin(), jobs.end(), [&](const Job& a, const Job& b) { return wave(a) < wave(b); });

  Levels levels(graph);
  std::map<std::tuple<std::size_t, std::string, std::size_t>, Stage> launches;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const Job& job = jobs[index];
    if (index > 0 && wave(job) != wave(jobs[index - 1])) levels.fence();
    Stage& stage = launches[{levels.place(job), job.kernel, job.kernel.empty() ? index : job.key_size}];
    stage.backward = job.ops.front().phase >= Phase::backward;
    stage.jobs.push_back(job);
  }
  std::vector<Stage> stages;
  stages.reserve(launches.size());
  for (auto& [key, stage] : launches) {
    // Short jobs go last, where they fill the gaps.
    const auto length = [&](const Job& job) {
      return job.ops.front().phase == Phase::prepare ? 0 : 1 + job.chunk_rows;
    };
    std::ranges::stable_sort(stage.jobs, std::greater(), length);
    stages.push_back(std::move(stage));
  }
  return stages;
}

}  // namespace barq::nn
