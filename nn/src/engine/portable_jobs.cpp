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
    case OpKind::activate:
      return kernels::ceil_div(values, 4);
    case OpKind::softmax:
    case OpKind::softmax_backward:
      return values / static_cast<std::size_t>(op.span);
    case OpKind::slice:
      return op.rows * op.width;
    case OpKind::join:
      return op.rows * op.steps * op.width;
    case OpKind::join_backward:
      return op.rows * op.channels;
    case OpKind::sum_rows:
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
    case OpKind::custom:
      break;
    case OpKind::product:
      job.kernel = "products";
      job.tasks = ceil_div(steps, tile) * ceil_div(op.width, tile);
      break;
    case OpKind::weight_gradient: {
      const std::size_t tiles = ceil_div(op.channels, tile) * ceil_div(op.width, tile);
      job.kernel = "products";
      job.task_size = gradient_part_steps(steps, tiles);
      job.parts = ceil_div(steps, job.task_size);
      job.tasks = tiles * job.parts;
      break;
    }
    case OpKind::norm:
    case OpKind::norm_backward:
      job.kernel = op.kind == OpKind::norm ? "norms" : "norms_backward";
      job.parts = job.tasks = ceil_div(steps, 32);
      break;
    case OpKind::attention:
    case OpKind::attention_backward:
      job.kernel = op.kind == OpKind::attention ? "attention" : "attention_backward";
      job.key_size = op.channels / op.heads;
      if (op.kind != OpKind::attention)
        job.task_size = ceil_div(op.rows * op.heads * static_cast<std::size_t>(op.span), 128);
      job.tasks = job.task_size + ceil_div(steps * op.heads, 128);
      break;
    default:
      job.kernel = "elements";
      job.chunk_rows = element_results(op);
      job.task_size = op.kind == OpKind::sum_rows || job.chunk_rows < 32768 ? 256 : 1024;
      job.tasks = ceil_div(job.chunk_rows, job.task_size);
  }
  return job;
}

std::vector<Job> portable_jobs(const Graph& graph) {
  std::vector<Job> jobs(graph.ops.size());
  std::transform(graph.ops.begin(), graph.ops.end(), jobs.begin(), portable_job);
  return jobs;
}

}  // namespace barq::nn
