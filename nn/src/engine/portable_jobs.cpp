#include <algorithm>

#include "engine/jobs.hpp"

// The sizes here are those of the kernels in nn/engine/portable_*.cl.
namespace barq::nn {
namespace {

// Steps in one part of a weight gradient: short, so that one agent fills a GPU, but in a bounded number of parts.
std::size_t gradient_part_steps(std::size_t steps, std::size_t tiles) {
  const std::size_t most_parts = std::clamp<std::size_t>(128 / tiles, 1, 32);
  return std::max<std::size_t>(256, kernels::round_up(kernels::ceil_div(steps, most_parts), 16));
}

// Four teams a group, each with 32 steps of one head.
std::size_t attention_groups(const Op& op, std::size_t steps) {
  return kernels::ceil_div(op.rows * op.heads * kernels::ceil_div(steps, 32), 4);
}

std::size_t element_results(const Op& op) {
  const std::size_t values = op.rows * op.steps * op.channels;
  switch (op.kind) {
    case OP_ACTIVATE:
      return kernels::ceil_div(values, 4);
    case OP_SOFTMAX:
    case OP_SOFTMAX_BACKWARD:
      return values / op.width;
    case OP_SLICE:
      return op.rows * op.width;
    case OP_JOIN:
      return op.rows * op.steps * op.width;
    case OP_JOIN_BACKWARD:
      return op.rows * op.channels;
    case OP_HEADS_GRADIENT:
      return (kernels::ceil_div(op.channels / op.heads, 4) + 1) * 2 * op.width;
    case OP_SUM_ROWS:
      return op.channels;
    default:
      return values;
  }
}

// A work-item makes one result of a sum, and several of an op that only moves values.
std::size_t element_task_size(const Op& op, std::size_t results) {
  if (op.kind == OP_SUM_ROWS || op.kind == OP_HEADS_GRADIENT || results < 4096) return 256;
  return results < 32768 ? 1024 : 4096;
}

}  // namespace

Job portable_job(const Op& op) {
  using kernels::ceil_div;
  constexpr std::size_t tile = 64;
  const std::size_t steps = op.rows * op.steps;
  Job job{.ops = {op}};
  switch (op.kind) {
    case OP_CUSTOM:
      break;
    case OP_PRODUCT:
      job.kernel = "products";
      job.tasks = ceil_div(steps, tile) * ceil_div(op.width, tile);
      break;
    case OP_WEIGHT_GRADIENT: {
      const std::size_t tiles = ceil_div(op.channels, tile) * ceil_div(op.width, tile);
      job.kernel = "products";
      job.task_size = gradient_part_steps(steps, tiles);
      job.parts = ceil_div(steps, job.task_size);
      job.tasks = tiles * job.parts;
      break;
    }
    case OP_NORM:
    case OP_NORM_BACKWARD:
      job.kernel = op.kind == OP_NORM ? "norms" : "norms_backward";
      job.parts = job.tasks = ceil_div(steps, 64);
      break;
    case OP_ATTENTION:
    case OP_ATTENTION_BACKWARD:
      job.kernel = op.kind == OP_ATTENTION ? "attention" : "attention_backward";
      job.key_size = op.channels / op.heads;
      if (op.kind != OP_ATTENTION) job.task_size = attention_groups(op, op.source_steps);
      job.tasks = job.task_size + attention_groups(op, op.steps);
      break;
    default:
      job.kernel = "elements";
      job.results = element_results(op);
      job.task_size = element_task_size(op, job.results);
      job.tasks = ceil_div(job.results, job.task_size);
  }
  return job;
}

bool has_whole_tiles(const Graph& graph, const Op& op) {
  const auto is_aligned = [&](int id) {
    return graph.value(id).offset % 4 == 0 && graph.value(id).agent_stride % 4 == 0;
  };
  if (!std::ranges::all_of(op.operands(), is_aligned)) return false;
  if (op.kind == OP_NORM || op.kind == OP_NORM_BACKWARD) return op.channels % 4 == 0;
  const std::size_t steps = op.rows * op.steps;
  const bool gradient = op.kind == OP_WEIGHT_GRADIENT;
  return (gradient ? op.channels : steps) % 64 == 0 && (gradient ? steps : op.channels) % 16 == 0 && op.width % 64 == 0;
}

std::vector<Job> portable_jobs(const Graph& graph) {
  std::vector<Job> jobs;
  for (auto op = graph.ops.begin(); op != graph.ops.end(); ++op) {
    if (op->kind == OP_WIDEN_HEADS) {
      jobs.push_back({.ops = {op, op + 3}, .kernel = "last_attention", .tasks = op->rows});
      op += 2;
    } else {
      jobs.push_back(portable_job(*op));
    }
  }
  return jobs;
}

}  // namespace barq::nn
