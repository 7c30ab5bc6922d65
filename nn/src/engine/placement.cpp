#include <algorithm>
#include <map>

#include "engine/jobs.hpp"

namespace barq::nn {
namespace {

constexpr std::size_t value_alignment = 32;

struct Lifetime {
  std::size_t first = 0;
  std::size_t last = 0;
  std::size_t size = 0;
  std::size_t offset = 0;
};

using Lifetimes = std::map<int, Lifetime>;  // by value

void extend_lifetime(Lifetimes& lifetimes, int id, std::size_t time, std::size_t size) {
  lifetimes.try_emplace(id, Lifetime{time, time, kernels::round_up(size, value_alignment)}).first->second.last = time;
}

// Largest first, each at the lowest offset from `start` that is free throughout its life. Gives the end of the last.
std::size_t pack_lifetimes(Graph& graph, Lifetimes& lifetimes, std::size_t start) {
  std::vector<Lifetime*> order;
  for (auto& [id, lifetime] : lifetimes) order.push_back(&lifetime);
  std::stable_sort(order.begin(), order.end(), [](const Lifetime* a, const Lifetime* b) { return a->size > b->size; });
  std::multimap<std::size_t, const Lifetime*> placed;  // by offset
  std::size_t end = start;
  for (Lifetime* next : order) {
    next->offset = start;
    for (const auto& [offset, other] : placed) {
      if (other->last < next->first || next->last < other->first) continue;
      if (next->offset + next->size <= offset) break;
      next->offset = std::max(next->offset, offset + other->size);
    }
    placed.emplace(next->offset, next);
    end = std::max(end, next->offset + next->size);
  }
  for (const auto& [id, lifetime] : lifetimes) graph.value(id).offset = lifetime.offset;
  return end;
}

// Moves to the workspace the rows that only one job touches, where they need room for one chunk.
std::size_t place_workspace(Graph& graph, const std::vector<Stage>& stages) {
  std::vector<const Job*> jobs;
  for (const Stage& stage : stages) {
    for (const Job& job : stage.jobs) jobs.push_back(&job);
  }
  Lifetimes users;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    for (const Op& op : jobs[index]->ops) {
      for (const int id : op.operands()) extend_lifetime(users, id, index, 0);
    }
  }
  std::size_t size = 0;
  for (const Job* job : jobs) {
    if (job->chunk_rows == 0) continue;
    Lifetimes lifetimes;
    for (std::size_t time = 0; time < job->ops.size(); ++time) {
      for (const int id : job->ops[time].operands()) {
        Value& value = graph.value(id);
        if (value.space == SPACE_ARENA && value.per_row && users[id].first == users[id].last) {
          value.space = SPACE_WORKSPACE;
        }
        if (value.space == SPACE_WORKSPACE)
          extend_lifetime(lifetimes, id, time, job->chunk_rows * (value.count / job->ops[time].rows));
      }
    }
    size = std::max(size, pack_lifetimes(graph, lifetimes, cpu_scratch_size(*job)));
  }
  return size;
}

}  // namespace

MemorySizes place_values(Graph& graph, const std::vector<Stage>& stages) {
  MemorySizes sizes;
  if (graph.device.style() == kernels::KernelStyle::cpu) sizes.workspace = place_workspace(graph, stages);
  Lifetimes lifetimes;
  for (std::size_t time = 0; time < stages.size(); ++time) {
    for (const Job& job : stages[time].jobs) {
      for (const Op& op : job.ops) {
        for (const int id : op.operands()) {
          if (graph.value(id).space == SPACE_ARENA) extend_lifetime(lifetimes, id, time, graph.value(id).count);
        }
      }
    }
  }
  sizes.arena = pack_lifetimes(graph, lifetimes, 0);
  for (const auto& [id, lifetime] : lifetimes) graph.value(id).agent_stride = sizes.arena;
  return sizes;
}

}  // namespace barq::nn
