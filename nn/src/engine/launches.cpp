#include "engine/launches.hpp"

#include <algorithm>
#include <map>

#include "bf16/lowering.hpp"
#include "engine/jobs.hpp"

namespace barq::nn {
namespace {

// Every such number is below the size of a buffer, and those are below 2^31.
template <typename Integer>
std::int32_t table_int(Integer value) {
  return static_cast<std::int32_t>(value);
}

DeviceOperand device_operand(const Graph& graph, int id, std::size_t rows) {
  if (id == no_value) return {};
  const Value& value = graph.value(id);
  return {value.space,
          table_int(value.offset),
          table_int(value.agent_stride),
          table_int(value.per_row && value.space != SPACE_WORKSPACE ? value.count / rows : 0),
          table_int(value.part_size),
          table_int(value.per_row         ? 0
                    : value.part_size > 0 ? value.part_size
                                          : value.count)};
}

DeviceOp device_op(const Graph& graph, const Op& op) {
  DeviceOp entry{.kind = op.kind,
                 .rows = table_int(op.rows),
                 .steps = table_int(op.steps),
                 .channels = table_int(op.channels),
                 .width = table_int(op.width),
                 .source_steps = table_int(op.source_steps),
                 .first = table_int(op.first),
                 .period = table_int(op.period),
                 .heads = table_int(op.heads),
                 .causal = table_int(op.causal),
                 .activation = op.activation,
                 .scale = op.scale,
                 .epsilon = op.epsilon};
  for (std::size_t i = 0; i < op.inputs.size(); ++i) entry.in[i] = device_operand(graph, op.inputs[i], op.rows);
  for (std::size_t i = 0; i < op.outputs.size(); ++i) entry.out[i] = device_operand(graph, op.outputs[i], op.rows);
  if (op.kind == OP_SUM_ROWS) entry.in[0].part_stride = 0;  // it reads all parts
  return entry;
}

// The first and the last of the stage's labels, for profiles.
std::string stage_label(const Stage& stage) {
  std::vector<std::string> labels;
  for (const Job& job : stage.jobs) {
    for (const Op& op : job.ops) {
      if (!op.label.empty() && std::find(labels.begin(), labels.end(), op.label) == labels.end())
        labels.push_back(op.label);
    }
  }
  std::string text = stage.backward ? "backward" : "forward";
  if (!labels.empty()) text += " " + labels.front();
  if (labels.size() > 1) text += (labels.size() > 2 ? " to " : ", ") + labels.back();
  return text;
}

class LaunchBinder {
 public:
  LaunchBinder(const Graph& graph, const std::vector<Stage>& stages, MemorySizes sizes, const Batch& batch,
               const Weights& weights, kernels::Defines overrides)
      : graph_(graph), workspace_size_(sizes.workspace), overrides_(std::move(overrides)) {
    const kernels::Device& device = graph.device;
    workers_ = std::max<std::size_t>(device.info().compute_units, 1);
    spaces_ = {{SPACE_ARENA, kernels::Buffer<float>(device, graph.agents * sizes.arena)},
               {SPACE_WORKSPACE, kernels::Buffer<float>(device, workers_ * sizes.workspace)},
               {SPACE_ONLINE, weights.online},
               {SPACE_FROZEN, weights.frozen},
               {SPACE_GRADIENTS, weights.gradients},
               {SPACE_SERIES, batch.series},
               {SPACE_WINDOW_ENDS, batch.window_ends},
               {SPACE_SIDE_INPUTS, batch.side_inputs},
               {SPACE_OUTPUTS, batch.outputs},
               {SPACE_OUTPUT_GRADIENTS, batch.output_gradients}};
    taken_ = kernels::Buffer<std::int32_t>(device, 1);
    std::vector<DeviceJob> jobs;
    std::vector<DeviceOp> ops;
    for (const Stage& stage : stages) {
      if (stage.jobs.front().kernel.empty()) continue;
      std::size_t tasks = 0;
      for (const Job& job : stage.jobs) {
        tasks += job.tasks;
        jobs.push_back({table_int(tasks), table_int(ops.size()), table_int(job.ops.size()), table_int(job.task_size),
                        table_int(job.chunk_rows), table_int(job.results)});
        for (const Op& op : job.ops) ops.push_back(device_op(graph, op));
      }
    }
    jobs_ = kernels::Buffer<DeviceJob>(device, jobs);
    ops_ = kernels::Buffer<DeviceOp>(device, ops);
  }

  // Call it for each stage in order.
  void bind(const Stage& stage, kernels::Plan& plan) {
    const Job& first = stage.jobs.front();
    if (first.kernel.empty()) return bind_custom(*first.ops.front().launch, plan);
    std::size_t tasks = 0;
    for (const Job& job : stage.jobs) tasks += job.tasks;
    std::vector<kernels::Argument> arguments{jobs_, table_int(next_job_), ops_};
    for (const auto& [space, buffer] : spaces_) arguments.emplace_back(buffer);
    next_job_ += stage.jobs.size();

    const auto add = [&](const char* path, const kernels::Defines& defines, const kernels::Grid& grid) {
      plan.add(program(path, defines), first.kernel, grid, arguments, stage_label(stage));
    };
    const kernels::Extent groups{tasks, graph_.agents};
    if (graph_.device.style() == kernels::KernelStyle::cpu) {
      arguments.insert(arguments.end(),
                       {table_int(workspace_size_), table_int(tasks), table_int(graph_.agents), taken_});
      add("nn/engine/cpu.cl", {}, {{std::min(workers_, tasks * graph_.agents)}, {1}});
    } else if (first.kernel == "products") {
      // Large register tiles do more for each load; small ones spread little work over more work-items.
      const bool large = graph_.device.info().type == kernels::DeviceType::gpu && tasks * graph_.agents >= 8 * workers_;
      const bool whole = all_whole(stage);
      kernels::Defines tile = with_overrides({{"ROW_QUADS", large ? 2 : 1}, {"COLUMN_QUADS", large && whole ? 2 : 1}});
      tile.emplace("WHOLE_TILES", whole && std::stoul(tile.at("ROW_QUADS").text) > 1);
      const std::size_t quads = std::stoul(tile.at("ROW_QUADS").text) * std::stoul(tile.at("COLUMN_QUADS").text);
      add("nn/engine/portable_product.cl", tile, {groups, {256 / quads}});
    } else if (first.kernel == "last_attention") {
      add("nn/engine/portable_last_attention.cl", {}, {groups, {64}});
    } else if (first.kernel.starts_with("norms")) {
      add("nn/engine/portable_norm.cl", {{"WHOLE_TILES", all_whole(stage)}}, {groups, {256}});
    } else if (first.key_size > 0) {
      add("nn/engine/portable_attention.cl", {{"KEY_SIZE", first.key_size}}, {groups, {128}});
    } else {
      add("nn/engine/portable_elements.cl", {}, {groups, {256}});
    }
  }

 private:
  bool all_whole(const Stage& stage) const {
    return std::ranges::all_of(stage.jobs, [&](const Job& job) { return has_whole_tiles(graph_, job.ops.front()); });
  }

  kernels::Defines with_overrides(const kernels::Defines& defines) const {
    kernels::Defines all = overrides_;
    all.insert(defines.begin(), defines.end());
    return all;
  }

  kernels::Program program(const char* path, const kernels::Defines& defines) const {
    return {graph_.device, path,
            graph_.device.style() == kernels::KernelStyle::cpu ? with_overrides(defines) : defines};
  }

  void bind_custom(const CustomLaunch& launch, kernels::Plan& plan) const {
    std::vector<kernels::Argument> arguments;
    for (const LaunchArgument& argument : launch.arguments) {
      if (const auto* tensor = std::get_if<Tensor>(&argument)) {
        const DeviceOperand operand = device_operand(graph_, tensor->id, 1);
        arguments.insert(arguments.end(), {tensor->empty() ? kernels::RawBuffer() : spaces_.at(operand.space),
                                           operand.offset, operand.agent_stride});
      } else {
        arguments.push_back(std::get<kernels::Argument>(argument));
      }
    }
    plan.add(launch.program, launch.kernel, launch.grid, arguments, launch.label);
  }

  const Graph& graph_;
  std::size_t workspace_size_;
  kernels::Defines overrides_;
  std::size_t workers_ = 1;
  std::map<Space, kernels::RawBuffer> spaces_;  // in the order of the kernels' arguments
  kernels::Buffer<std::int32_t> taken_;
  kernels::Buffer<DeviceJob> jobs_;
  kernels::Buffer<DeviceOp> ops_;
  std::size_t next_job_ = 0;
};

}  // namespace

GraphPlans compile_graph(Graph graph, const Batch& batch, const Weights& weights, const kernels::Defines& overrides) {
  fuse_ops(graph);
  if (graph.bf16) bf16::lower(graph);
  const std::vector<Stage> stages = plan_stages(graph);
  const MemorySizes sizes = place_values(graph, stages);
  LaunchBinder binder(graph, stages, sizes, batch, weights, overrides);
  GraphPlans plans{kernels::Plan(graph.device), kernels::Plan(graph.device)};
  for (const Stage& stage : stages) binder.bind(stage, stage.backward ? plans.backward : plans.forward);
  return plans;
}

}  // namespace barq::nn
