#include <fmt/format.h>

#include <cmath>
#include <memory>

#include "barq/kernels/error.hpp"
#include "barq/nn/transformer_layers.hpp"
#include "engine/ops.hpp"
#include "layers/line_kernels.hpp"

namespace barq::nn {
namespace {

SelfAttentionSettings completed_attention(const std::string& name, Shape input, SelfAttentionSettings settings) {
  const auto require = [&](bool holds, std::string_view mend) {
    if (holds) return;
    throw InputError(fmt::format("{} has {} heads, {} key heads and a key size of {} on {} channels. {}", name,
                                 settings.heads, settings.key_heads, settings.key_size, input.channels, mend));
  };
  require(settings.heads > 0, "Use 1 head or more");
  if (settings.key_heads == 0) settings.key_heads = settings.heads;
  require(settings.heads % settings.key_heads == 0, "Make the heads a multiple of the key heads");
  require(settings.key_size > 0 || input.channels % settings.heads == 0,
          "Make the channels a multiple of the heads, or set the key size");
  if (settings.key_size == 0) settings.key_size = input.channels / settings.heads;
  require(settings.rotary_base == 0 || (settings.rotary_base > 0 && settings.key_size % 2 == 0),
          "Give rotary positions an even key size and a base above 0");
  require(!settings.cache || (settings.causal && input.steps <= settings.cache->capacity()),
          "Use a cache only for causal attention, and give it room for the input's steps");
  return settings;
}

class GroupedAttention final : public Layer {
 public:
  GroupedAttention(ParameterLayout& layout, const std::string& name, Shape input, const SelfAttentionSettings& settings)
      : name_(name), settings_(settings), mixed_{input.steps, settings.heads * settings.key_size} {
    const auto matrix = [&](const char* part, Shape from, std::size_t outputs) {
      return dense(layout, name + part, from, {.outputs = outputs, .bias = settings.bias});
    };
    queries_ = matrix(".query", input, mixed_.channels);
    keys_ = matrix(".key_value", input, 2 * settings.key_heads * settings.key_size);
    output_ = matrix(".output", mixed_, input.channels);
  }

  Shape output_shape() const override { return output_->output_shape(); }

  double flops() const override {
    return queries_->flops() + keys_->flops() + output_->flops() +
           4 * static_cast<double>(mixed_.size() * mixed_.steps);
  }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const std::size_t heads = settings_.heads;
    const std::size_t key_heads = settings_.key_heads;
    const Recorded queries = queries_->forward(pass, input);
    const Recorded keys = keys_->forward(pass, input);
    const Tensor turned_queries = arranged(pass, queries.output, heads, heads, 1);
    const Tensor turned_keys = arranged(pass, keys.output, key_heads, settings_.cache ? key_heads : heads, 1);
    if (settings_.cache) return output_->forward(pass, mix_from_cache(pass, turned_queries, turned_keys));

    // The cpu style works the softmax out again; the portable style keeps its sums.
    const bool keeps_sums = pass.training() && pass.device().style() == kernels::KernelStyle::portable;
    const Tensor mixed = pass.tensor(mixed_);
    const Tensor sums = keeps_sums ? pass.tensor({mixed_.steps, heads}) : Tensor{};
    record(pass, mixing(OP_ATTENTION, {turned_queries.id, turned_keys.id}, {mixed.id, sums.id}));
    const Recorded output = output_->forward(pass, mixed);
    return {output.output, [=, this](const Tensor& slopes) {
              const Tensor mixed_gradient = output.backward(slopes);
              const Tensor query_gradient = pass.tensor(mixed_);
              const Tensor key_gradient = pass.tensor(turned_keys.shape);
              record(pass, mixing(OP_ATTENTION_BACKWARD,
                                  {turned_queries.id, turned_keys.id, mixed_gradient.id,
                                   keeps_sums ? mixed.id : no_value, sums.id},
                                  {query_gradient.id, key_gradient.id}));
              const Tensor by_keys = keys.backward(arranged(pass, key_gradient, heads, key_heads, -1));
              const Tensor by_queries = queries.backward(arranged(pass, query_gradient, heads, heads, -1));
              return input.wants_gradient ? pass.add(by_keys, by_queries) : Tensor{};
            }};
  }

 private:
  float scale() const { return static_cast<float>(1 / std::sqrt(static_cast<double>(settings_.key_size))); }

  Op mixing(OpKind kind, std::vector<int> inputs, std::vector<int> outputs) const {
    Op op = op_on(kind, mixed_, std::move(inputs), std::move(outputs));
    op.source_steps = mixed_.steps;
    op.heads = settings_.heads;
    op.causal = settings_.causal;
    op.scale = scale();
    op.label = name_;
    return op;
  }

  // Repeats or sums heads, and turns queries and keys forward (1) or back (-1).
  Tensor arranged(Pass pass, const Tensor& input, std::size_t from_heads, std::size_t to_heads, float direction) const {
    if (settings_.rotary_base == 0 && from_heads == to_heads) return input;
    const std::size_t size = settings_.key_size;
    const std::size_t parts = input.shape.channels / (from_heads * size);
    const std::size_t pairs = pass.rows() * mixed_.steps * parts * to_heads * kernels::ceil_div(size, 2);
    const Tensor output = pass.tensor({mixed_.steps, parts * to_heads * size});
    LineKernels(pass, "nn/rotary.cl", 1)
        .launch_items(
            "arrange_heads", pairs,
            {input, output,
             kernels::Argument(settings_.cache ? settings_.cache->position() : kernels::Buffer<std::int32_t>()),
             int_argument(pairs), int_argument(mixed_.steps), int_argument(parts), int_argument(from_heads),
             int_argument(to_heads), int_argument(size), kernels::Argument(static_cast<float>(settings_.rotary_base)),
             kernels::Argument(direction)});
    return output;
  }

  Tensor mix_from_cache(Pass pass, const Tensor& queries, const Tensor& keys) const {
    KeyValueCache& cache = *settings_.cache;
    const kernels::Argument entries = cache.entries(pass, name_, keys.shape.channels);
    const LineKernels lines(pass, "nn/cached_attention.cl", settings_.key_size, {{"KEY_SIZE", settings_.key_size}});
    const auto with_cache = [&](std::vector<LaunchArgument> arguments) {
      arguments.insert(arguments.end(), {entries, kernels::Argument(cache.position())});
      for (const std::size_t size : {pass.rows(), mixed_.steps, cache.capacity(), settings_.key_heads}) {
        arguments.emplace_back(int_argument(size));
      }
      return arguments;
    };
    const std::size_t count = pass.rows() * mixed_.steps;
    const Tensor mixed = pass.tensor(mixed_);
    lines.launch_items("store_keys", count * 2 * settings_.key_heads, with_cache({keys}));
    lines.launch_items("attend_to_cache", count * settings_.heads,
                       with_cache({queries, mixed, int_argument(settings_.heads), kernels::Argument(scale())}));
    return mixed;
  }

  std::string name_;
  SelfAttentionSettings settings_;
  Shape mixed_;
  LayerPtr queries_;
  LayerPtr keys_;
  LayerPtr output_;
};

}  // namespace

LayerPtr self_attention(ParameterLayout& layout, const std::string& name, Shape input,
                        const SelfAttentionSettings& settings) {
  return std::make_shared<GroupedAttention>(layout, name, input, completed_attention(name, input, settings));
}

}  // namespace barq::nn
