#include "checks/layer_checks.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <string>

#include "barq/kernels/random.hpp"
#include "barq/nn/network.hpp"
#include "checks/plain_layers.hpp"

namespace barq::nn {
namespace {

constexpr std::size_t checked_agents = 2;
constexpr RowCounts checked_rows{.trained = 5, .inferred = 2, .frozen = 2};
constexpr std::size_t checked_tokens = 5;

/// One layer's comparison: random values on the host, and the same on the device.
class LayerTrial {
 public:
  LayerTrial(const LayerAndTwin& layer, std::size_t channels) : layer_(&layer) {
    network_.encoder = Sequence(layer_->input);
    if (!layer.reads_tokens) network_.encoder.add(dense(network_.layout, "lift", layer_->input, {.outputs = channels}));
    network_.encoder.add(layer.make(network_.layout, network_.encoder.output_shape()));
    for (std::size_t agent = 0; agent < checked_agents; ++agent) {
      add_arena(online_);
      add_arena(frozen_);
    }
    series_.resize(checked_agents * checked_rows.total() * layer_->input.size());
    for (float& value : series_) {
      value = layer.reads_tokens ? static_cast<float>(random_.below(checked_tokens + 2)) - 1 : draw();
    }
    slopes_.resize(checked_agents * checked_rows.trained * network_.encoder.output_shape().size());
    std::generate(slopes_.begin(), slopes_.end(), [this] { return draw(); });
  }

  std::vector<kernels::Check> run(const kernels::Device& device) const {
    std::vector<std::int32_t> ends(checked_agents * checked_rows.total());
    for (std::size_t i = 0; i < ends.size(); ++i)
      ends[i] = static_cast<std::int32_t>((i + 1) * layer_->input.steps - 1);
    const Batch batch{.agents = checked_agents,
                      .rows = checked_rows,
                      .series = {device, series_},
                      .window_ends = {device, ends},
                      .outputs = {device, ends.size() * network_.encoder.output_shape().size()},
                      .output_gradients = {device, slopes_}};
    const Weights weights{{device, online_}, {device, frozen_}, {device, online_.size()}};
    const auto engine = make_engine(device, network_, batch, weights);
    kernels::Plan plan(device);
    engine->record_forward(plan);
    engine->record_backward(plan);
    plan.run();

    std::vector<double> outputs;
    for (std::size_t agent = 0; agent < checked_agents; ++agent) {
      for (const plain::Rows& group :
           {twin(arena(online_, agent, true), agent, 0, checked_rows.trained),
            twin(arena(online_, agent, false), agent, checked_rows.trained, checked_rows.inferred),
            twin(arena(frozen_, agent, false), agent, checked_rows.total() - checked_rows.frozen,
                 checked_rows.frozen)}) {
        outputs.insert(outputs.end(), group.values.begin(), group.values.end());
      }
    }
    return {{layer_->name, kernels::relative_error(batch.outputs.read(), outputs), 1e-5},
            {layer_->name + " gradients", gradient_error(weights.gradients.read()), 1e-5}};
  }

 private:
  float draw() { return static_cast<float>(random_.normal()); }

  void add_arena(std::vector<float>& all) {
    const std::size_t first = all.size();
    all.resize(first + network_.layout.size());
    for (const Parameter& parameter : network_.layout.entries()) {
      std::generate_n(&all[first + parameter.offset], parameter.count,
                      [&] { return parameter.trained ? layer_->weight_scale * draw() : 0.5F + std::abs(draw()); });
    }
  }

  plain::Arena arena(const std::vector<float>& all, std::size_t agent, bool training) const {
    const float* first = &all[agent * network_.layout.size()];
    return {&network_.layout, {first, first + network_.layout.size()}, training};
  }

  plain::Rows twin(const plain::Arena& weights, std::size_t agent, std::size_t first_row, std::size_t count) const {
    const float* first = &series_[(agent * checked_rows.total() + first_row) * layer_->input.size()];
    const plain::Rows rows{count, layer_->input, {first, first + count * layer_->input.size()}};
    return layer_->twin(layer_->reads_tokens ? rows : plain::conv(rows, weights, "lift", {.kernel = 1}), weights);
  }

  double gradient_error(const std::vector<float>& gradients) const {
    constexpr double nudge = 1e-6;
    std::vector<float> found;
    std::vector<double> expected;
    for (std::size_t agent = 0; agent < checked_agents; ++agent) {
      plain::Arena weights = arena(online_, agent, true);
      const auto objective_at = [&](std::size_t index, double value) {
        weights.values[index] = value;
        const std::vector<double> outputs = twin(weights, agent, 0, checked_rows.trained).values;
        return std::inner_product(outputs.begin(), outputs.end(), &slopes_[agent * outputs.size()], 0.0);
      };
      for (const Parameter& parameter : network_.layout.entries()) {
        // Every value of a small parameter, and an odd stride through a large one.
        const std::size_t stride = parameter.count / 64 * 2 + 1;
        for (std::size_t i = 0; parameter.trained && i < parameter.count; i += stride) {
          const std::size_t index = parameter.offset + i;
          const double value = weights.values[index];
          expected.push_back((objective_at(index, value + nudge) - objective_at(index, value - nudge)) / (2 * nudge));
          weights.values[index] = value;
          found.push_back(gradients[agent * network_.layout.size() + index]);
        }
      }
    }
    return kernels::relative_error(found, expected);
  }

  const LayerAndTwin* layer_;
  kernels::RandomStream random_{1};
  Network network_;
  std::vector<float> online_;
  std::vector<float> frozen_;
  std::vector<float> series_;
  std::vector<float> slopes_;
};

LayerAndTwin conv_and_twin(const std::string& name, const Taps& taps) {
  return {name, [=](auto& layout, Shape input) { return conv(layout, "conv", input, taps, {.outputs = 4}); },
          [=](const auto& rows, const auto& arena) { return plain::conv(rows, arena, "conv", taps); }};
}

LayerAndTwin pool_and_twin(const std::string& name, std::size_t kernel, std::size_t stride, bool largest) {
  return {name, [=](auto&, Shape input) { return (largest ? max_pool : average_pool)(input, kernel, stride); },
          [=](const auto& rows, const auto&) { return plain::pool(rows, kernel, stride, largest); }};
}

LayerPtr residual_norm(ParameterLayout& layout, Shape input) {
  Sequence body(input);
  body.add(batch_norm(layout, "norm", input));
  return residual(body);
}

plain::Rows plain_residual_norm(const plain::Rows& rows, const plain::Arena& arena) {
  plain::Rows sum = plain::batch_norm(rows, arena, "norm");
  std::transform(sum.values.begin(), sum.values.end(), rows.values.begin(), sum.values.begin(), std::plus<>());
  return sum;
}

}  // namespace

std::vector<kernels::Check> check_layer(const kernels::Device& device, const LayerAndTwin& layer,
                                        std::size_t channels) {
  return LayerTrial(layer, channels).run(device);
}

std::vector<kernels::Check> check_layers(const kernels::Device& device, std::size_t channels) {
  const std::vector<LayerAndTwin> layers{
      conv_and_twin("dilated conv", {.kernel = 3, .dilation = 4}),
      conv_and_twin("strided conv", {.kernel = 3, .stride = 2}),
      pool_and_twin("max pool, overlapping", 4, 2, true),
      pool_and_twin("max pool, with gaps", 2, 3, true),
      pool_and_twin("average pool", 3, 2, false),
      {"batch norm", [](auto& layout, Shape input) { return batch_norm(layout, "norm", input); },
       [](const auto& rows, const auto& arena) { return plain::batch_norm(rows, arena, "norm"); }},
      {"residual", residual_norm, plain_residual_norm},
      {"dropout", [](auto& layout, Shape input) { return dropout(layout, "drop", input, 0.3); },
       [](const auto& rows, const auto& arena) { return plain::dropout(rows, arena, "drop", 0.3); }},
      {.name = "gru",
       .make = [=](auto& layout, Shape input) { return gru(layout, "gru", input, channels); },
       .twin = [](const auto& rows, const auto& arena) { return plain::gru(rows, arena, "gru"); },
       .weight_scale = 0.4F},
      {"embedding",
       [=](auto& layout, Shape input) { return embedding(layout, "table", input, checked_tokens, channels); },
       [](const auto& rows, const auto& arena) { return plain::embedding(rows, arena, "table"); }, true}};
  std::vector<kernels::Check> checks;
  for (const LayerAndTwin& layer : layers) {
    for (const kernels::Check& check : LayerTrial(layer, channels).run(device)) checks.push_back(check);
  }
  return checks;
}

std::vector<kernels::Check> check_stacked_layers(const kernels::Device& device) {
  const auto make = [](ParameterLayout& layout, Shape input) {
    auto stack = std::make_shared<Sequence>(input);
    stack->add(embedding(layout, "table", input, checked_tokens, 4));
    stack->add(batch_norm(layout, "norm", stack->output_shape()));
    stack->add(dropout(layout, "drop", stack->output_shape(), 0.3));
    stack->add(max_pool(stack->output_shape(), 3, 2));
    stack->add(conv(layout, "conv", stack->output_shape(), {.kernel = 2}, {.outputs = 4}));
    stack->add(gru(layout, "gru", stack->output_shape(), 3));
    return stack;
  };
  const auto twin = [](const plain::Rows& rows, const plain::Arena& arena) {
    const plain::Rows normalised = plain::batch_norm(plain::embedding(rows, arena, "table"), arena, "norm");
    const plain::Rows pooled = plain::pool(plain::dropout(normalised, arena, "drop", 0.3), 3, 2, true);
    return plain::gru(plain::conv(pooled, arena, "conv", {.kernel = 2}), arena, "gru");
  };
  const LayerAndTwin stack{"stacked layers", make, twin, true};
  return LayerTrial(stack, 0).run(device);
}

std::vector<kernels::Check> check_layers_and_training(const kernels::Device& device) {
  std::vector<kernels::Check> checks = check_layers(device, 16);
  for (const LossKind kind : {LossKind::mse, LossKind::huber, LossKind::cross_entropy}) {
    checks.push_back(check_loss(device, {kind, 43}));
  }
  const std::vector<OptimizerSettings> settings{{.learning_rate = 0.05F, .sync_every = 4},
                                                {.learning_rate = 0.02F, .clip_norm = 0, .tau = 0.25F}};
  for (const OptimizerKind kind : {OptimizerKind::sgd, OptimizerKind::adam, OptimizerKind::adamw}) {
    checks.push_back(check_optimizer(device, {kind}, settings));
  }
  return checks;
}

}  // namespace barq::nn
