#include <algorithm>
#include <span>

#include "engine/jobs.hpp"

namespace barq::nn {
namespace {

using kernels::ceil_div;
using kernels::round_up;

constexpr const char* cpu_kernel = "run_tasks";
constexpr std::size_t chunk_steps = 96;      // enough to pay for reading the weights, and few enough for the cache
constexpr std::size_t flat_chunk_rows = 64;  // the same where a row is one step
constexpr std::size_t most_cpu_parts = 16;   // each part writes a whole gradient
constexpr std::size_t most_part_floats = std::size_t{1} << 23;
constexpr std::size_t least_long_steps = 8;

bool attends(const Op& op) { return op.kind == OP_ATTENTION || op.kind == OP_ATTENTION_BACKWARD; }
std::size_t steps_of(const Op& op) { return attends(op) ? op.source_steps : op.steps; }

bool is_product(const Op& op) { return op.kind == OP_PRODUCT || op.kind == OP_WEIGHT_GRADIENT; }
bool is_long(const Op& op) { return steps_of(op) >= least_long_steps; }

Job row_job(std::span<const Op> ops) {
  const std::size_t rows = ops.front().rows;
  std::size_t steps = 1;
  std::size_t gradient_floats = 1;
  for (const Op& op : ops) {
    if (is_product(op)) steps = std::max(steps, op.steps);
    if (op.kind == OP_WEIGHT_GRADIENT) gradient_floats += op.channels * op.width;
  }
  Job job{.ops = {ops.begin(), ops.end()}, .kernel = cpu_kernel};
  if (steps >= least_long_steps) {
    job.chunk_rows = std::clamp<std::size_t>(chunk_steps / steps, 1, rows);
  } else {
    // An even count of equal chunks, once there is enough for two cores.
    job.chunk_rows = rows * steps < 16 ? rows : ceil_div(rows, round_up(ceil_div(rows * steps, flat_chunk_rows), 2));
  }
  const bool sums = ops.front().phase == Phase::backward;
  const auto parts = std::clamp<std::size_t>(most_part_floats / gradient_floats, 2, most_cpu_parts);
  job.task_size = sums ? round_up(ceil_div(rows, parts), job.chunk_rows) : job.chunk_rows;
  job.parts = job.tasks = ceil_div(rows, job.task_size);
  return job;
}

// Ops on many steps a row want few rows at a time, and ops on one step want many, so they part where they meet.
void add_row_jobs(std::span<const Op> ops, std::vector<Job>& jobs) {
  auto first = ops.begin();
  auto end = ops.end();
  if (std::any_of(first, end, [](const Op& op) { return is_product(op) && is_long(op); })) {
    first = std::find_if(ops.begin(), ops.end(), is_long);
    end = std::find_if(ops.rbegin(), ops.rend(), is_long).base();
    if (std::none_of(ops.begin(), first, is_product)) first = ops.begin();
    if (std::none_of(end, ops.end(), is_product)) end = ops.end();
  }
  for (const auto part : {std::span(ops.begin(), first), std::span(first, end), std::span(end, ops.end())}) {
    if (!part.empty()) jobs.push_back(row_job(part));
  }
}

}  // namespace

Job cpu_whole_job(const Op& op) {
  const bool sums = op.kind == OP_SUM_ROWS;
  const std::size_t size = sums ? 4096 : 64;
  return {.ops = {op}, .kernel = cpu_kernel, .tasks = ceil_div(sums ? op.channels : op.rows, size), .task_size = size};
}

std::vector<Job> cpu_jobs(const Graph& graph) {
  std::vector<Job> jobs;
  for (auto first = graph.ops.begin(); first != graph.ops.end();) {
    if (first->kind == OP_CUSTOM) {
      jobs.push_back({.ops = {*first++}});
    } else if (first->phase == Phase::prepare || first->phase == Phase::reduce) {
      jobs.push_back(cpu_whole_job(*first++));
    } else {
      const auto end = std::find_if(first, graph.ops.end(), [&](const Op& op) {
        return op.kind == OP_CUSTOM || op.phase != first->phase || op.group != first->group;
      });
      add_row_jobs({first, end}, jobs);
      first = end;
    }
  }
  return jobs;
}

std::size_t cpu_scratch_size(const Job& job) {
  constexpr std::size_t panel = 64;  // four of the widest vectors
  std::size_t size = 0;
  for (const Op& op : job.ops) {
    const std::size_t steps = job.chunk_rows * op.steps;
    if (op.kind == OP_PRODUCT) size = std::max(size, op.channels * panel);
    if (op.kind == OP_WEIGHT_GRADIENT) size = std::max(size, steps * panel);
    if (op.kind == OP_NORM || op.kind == OP_NORM_BACKWARD) size = std::max(size, 2 * steps + panel);
    if (op.kind >= OP_WIDEN_HEADS && op.kind <= OP_POOL_BACKWARD) {
      const std::size_t depth = std::max({op.channels, op.steps, op.heads, job.chunk_rows});
      size = std::max(size, op.steps * (op.channels + op.heads) + depth * panel);
    }
    if (attends(op)) size = std::max(size, 16 * (round_up(op.channels / op.heads, 8) + 2 * round_up(steps_of(op), 8)));
  }
  return round_up(size, panel);
}

}  // namespace barq::nn
