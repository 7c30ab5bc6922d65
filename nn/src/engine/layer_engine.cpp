#include "engine/layer_engine.hpp"

#include <fmt/format.h>

#include "barq/nn/optimizer.hpp"
#include "engine/launches.hpp"
#include "engine/ops.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn {
namespace {

class LayerEngine final : public Engine {
 public:
  LayerEngine(GraphPlans plans, std::string_view name) : plans_(std::move(plans)), name_(name) {}

  std::string name() const override { return name_; }
  void record_forward(kernels::Plan& plan) const override { plan.append(plans_.forward); }
  void record_backward(kernels::Plan& plan) const override { plan.append(plans_.backward); }
  void weights_changed() const override {}

  void record_update(kernels::Plan& plan, const Optimizer& optimizer) const override {
    record_backward(plan);
    optimizer.record(plan);
  }

 private:
  GraphPlans plans_;
  std::string name_;
};

void require_elements(const char* name, std::size_t found, std::size_t needed) {
  if (found < needed) {
    throw InputError(fmt::format("{} holds {} values, but this network and batch need {}. See barq/nn/batch.hpp", name,
                                 found, needed));
  }
}

void check_engine_shapes(const Network& network, const Batch& batch, const Weights& weights) {
  const RowCounts& counts = batch.rows;
  if (batch.agents == 0 || counts.total() == 0 || counts.variants == 0 || network.encoder.input_shape().size() == 0) {
    throw InputError("a batch needs at least one agent, row, variant and input. See barq/nn/batch.hpp");
  }
  const Shape joined{1, network.encoder.output_shape().size() + network.side_inputs};
  if (network.has_head() && network.head.input_shape() != joined) {
    throw InputError(fmt::format("the head was not made for the encoding and the side inputs. Make it for [1][{}]",
                                 joined.channels));
  }
  const std::size_t rows = batch.agents * counts.total();
  const std::size_t outputs = counts.variants * network.outputs();
  const std::size_t parameters = batch.agents * network.layout.size();
  require_elements("Batch::series", batch.series.size(), network.encoder.input_shape().size());
  require_elements("Batch::window_ends", batch.window_ends.size(), rows);
  require_elements("Batch::side_inputs", batch.side_inputs.size(), rows * counts.variants * network.side_inputs);
  require_elements("Batch::outputs", batch.outputs.size(), rows * outputs);
  require_elements("Batch::output_gradients", batch.output_gradients.size(), batch.agents * counts.trained * outputs);
  require_elements("Weights::online", weights.online.size(), counts.trained + counts.inferred > 0 ? parameters : 0);
  require_elements("Weights::frozen", weights.frozen.size(), counts.frozen > 0 ? parameters : 0);
  require_elements("Weights::gradients", weights.gradients.size(), counts.trained > 0 ? parameters : 0);
}

// The head sees each variant as a row of its own, which is how its inputs lie in memory.
Pass head_pass(Pass pass, std::size_t variants) {
  if (variants == 1) return pass;
  Graph& graph = pass.graph();
  RowGroup group = graph.groups[pass.group()];
  group.first *= variants;
  group.rows *= variants;
  graph.groups.push_back(group);
  return {graph, graph.groups.size() - 1};
}

void record_group(Pass pass, const Network& network, const Batch& batch) {
  Graph& graph = pass.graph();
  const std::size_t variants = batch.rows.variants;
  const std::size_t all_rows = batch.rows.total() * variants;
  const Recorded encoded = network.encoder.forward(pass, gather_windows(pass, network.encoder.input_shape(), batch));

  const Pass head = head_pass(pass, variants);
  const std::size_t encoding = encoded.output.shape.size();
  const bool joins = variants > 1 || network.side_inputs > 0;
  Op join = op_on(OP_JOIN, {variants, encoding}, {}, {});
  join.width = encoding + network.side_inputs;
  Tensor joined = encoded.output.reshaped({1, join.width});
  if (joins) {
    joined = pass.tensor({variants, join.width}).reshaped({1, join.width});
    const Value sides = batch_value(pass, SPACE_SIDE_INPUTS, variants * network.side_inputs, batch.rows.total());
    join.inputs = {encoded.output.id, graph.add(sides)};
    join.outputs = {joined.id};
    record(pass, join);
  }
  const Recorded result = network.head.forward(head, joined);
  const Shape output = result.output.shape;
  graph.value(result.output.id) = batch_value(head, SPACE_OUTPUTS, output.size(), all_rows);
  if (!pass.training()) return;

  graph.phase = Phase::backward;
  Tensor gradient =
      result.backward({graph.add(batch_value(head, SPACE_OUTPUT_GRADIENTS, output.size(), head.rows())), output});
  if (!encoded.output.wants_gradient) return;
  if (joins) {
    join.kind = OP_JOIN_BACKWARD;
    join.inputs = {gradient.id};
    gradient = pass.tensor(encoded.output.shape);
    join.outputs = {gradient.id};
    record(pass, join);
  }
  encoded.backward(gradient.reshaped(encoded.output.shape));
}

// The optimizer replaces all state with its next value. State that no layer here has written stays as it is.
void keep_unused_state(Pass pass, const ParameterLayout& layout) {
  for (const Parameter& entry : layout.entries()) {
    if (entry.trained || has_gradient(pass, entry)) continue;
    LineKernels(pass, "nn/copy.cl", entry.count)
        .launch("copy_after", 1, 1,
                {pass.weights(entry), pass.gradient(entry), Tensor{}, int_argument(1), int_argument(entry.count)});
  }
}

}  // namespace

std::unique_ptr<Engine> make_layer_engine(const kernels::Device& device, const Network& network, const Batch& batch,
                                          const Weights& weights, const kernels::Defines& overrides,
                                          Precision precision) {
  check_engine_shapes(network, batch, weights);
  Graph graph{device, batch.agents, network.layout.size()};
  graph.bf16 = precision == Precision::bf16;
  const std::string_view name = graph.bf16 ? "bf16" : to_string(device.style());
  const RowCounts& rows = batch.rows;
  // The trained rows come last, so that what they keep can take the memory that the others are done with.
  for (const RowGroup& group : {RowGroup{rows.trained, rows.inferred, SPACE_ONLINE, false},
                                RowGroup{rows.trained + rows.inferred, rows.frozen, SPACE_FROZEN, false},
                                RowGroup{0, rows.trained, SPACE_ONLINE, true}}) {
    if (group.rows == 0) continue;
    graph.groups.push_back(group);
    const Pass pass(graph, graph.groups.size() - 1);
    record_group(pass, network, batch);
    if (group.training) keep_unused_state(pass, network.layout);
  }
  return std::make_unique<LayerEngine>(compile_graph(std::move(graph), batch, weights, overrides), name);
}

std::unique_ptr<Engine> make_layer_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                          const Weights& weights) {
  return make_engine(device, build_network(spec), batch, weights);
}

std::unique_ptr<Engine> make_engine(const kernels::Device& device, const Network& network, const Batch& batch,
                                    const Weights& weights) {
  return make_layer_engine(device, network, batch, weights, {});
}

std::unique_ptr<Engine> make_encoder_engine(const kernels::Device& device, const NetworkSpec& spec, const Batch& batch,
                                            const Weights& weights) {
  Network network = build_network(spec);
  network.side_inputs = 0;
  network.head = Sequence();
  return make_engine(device, network, batch, weights);
}

}  // namespace barq::nn
