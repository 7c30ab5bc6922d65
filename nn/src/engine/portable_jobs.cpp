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
    case OP_SUM_ROWS:
      return op.channels;
    default:
      return values;
  }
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
      job.parts = job.tasks = ceil_div(steps, 32);
      break;
    case OP_ATTENTION:
    case OP_ATTENTION_BACKWARD:
      job.kernel = op.kind == OP_ATTENTION ? "attention" : "attention_backward";
      job.key_size = op.channels / op.heads;
      if (op.kind != OP_ATTENTION) job.task_size = ceil_div(op.rows * op.heads * op.source_steps, 128);
      job.tasks = job.task_size + ceil_div(steps * op.heads, 128);
      break;
    default:
      job.kernel = "elements";
      job.results = element_results(op);
      job.task_size = op.kind == OP_SUM_ROWS || job.results < 32768 ? 256 : 1024;
      job.tasks = ceil_div(job.results, job.task_size);
  }
  return job;
}

std::vector<Job> portable_jobs(const Graph& graph) {
  std::vector<Job> jobs(graph.ops.size());
  std::transform(graph.ops.begin(), graph.ops.end(), jobs.begin(), portable_job);
  return jobs;
}

}  // namespace barq::nn
