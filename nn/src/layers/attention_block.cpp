#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "barq/kernels/error.hpp"
#include "barq/nn/core_layers.hpp"
#include "engine/ops.hpp"

namespace barq::nn {
namespace {

std::size_t key_size_of(const std::string& name, Shape input, const AttentionSettings& settings) {
  if (settings.heads == 0) throw InputError(fmt::format("{} has 0 heads. Use 1 or more", name));
  if (settings.key_size > 0) return settings.key_size;
  if (input.channels % settings.heads != 0) {
    throw InputError(
        fmt::format("{} cannot share a width of {} among {} heads. Make width a multiple of heads, or set key_size",
                    name, input.channels, settings.heads));
  }
  return input.channels / settings.heads;
}

// The queries, keys and values of all heads, their mixing, and the projection back to the input's width.
class SelfAttention final : public Layer {
 public:
  SelfAttention(ParameterLayout& layout, const std::string& name, Shape input, const AttentionSettings& settings)
      : name_(name),
        input_(input),
        heads_(settings.heads),
        causal_(settings.causal),
        mixed_{settings.last_only ? 1 : input.steps, settings.heads * key_size_of(name, input, settings)},
        queries_(input),
        output_(mixed_) {
    const auto matrix = [&](const char* part, Shape from, std::size_t outputs) {
      return dense(layout, name + part, from, {.outputs = outputs, .initialisation = settings.initialisation});
    };
    if (settings.last_only) queries_.add(last_step(input));
    queries_.add(matrix(".query", queries_.output_shape(), mixed_.channels));
    keys_ = matrix(".key_value", input, 2 * mixed_.channels);
    key_weight_ = layout.at(name + ".key_value.weight");
    key_bias_ = layout.at(name + ".key_value.bias");
    output_.add(matrix(".output", mixed_, input.channels));
  }

  Shape output_shape() const override { return output_.output_shape(); }

  double flops() const override {
    return queries_.flops() + keys_->flops() + output_.flops() + 4 * static_cast<double>(mixed_.size() * input_.steps);
  }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const Recorded queries = queries_.forward(pass, input);
    const bool pools = mixed_.steps < input_.steps && !pass.graph().needs_keys;
    const Mixed mixed = pools ? mix_by_pooling(pass, input, queries.output) : mix_by_keys(pass, input, queries.output);
    const Recorded output = output_.forward(pass, mixed.output);
    return {output.output, [=](const Tensor& output_gradient) {
              const auto [query_gradient, by_keys] = mixed.backward(output.backward(output_gradient));
              const Tensor by_queries = queries.backward(query_gradient);
              return input.wants_gradient ? pass.add(by_keys, by_queries) : Tensor{};
            }};
  }

 private:
  struct Mixed {
    Tensor output;
    std::function<std::pair<Tensor, Tensor>(const Tensor&)> backward;  // gives the queries' gradient and the input's
  };

  Mixed mix_by_keys(Pass pass, const Tensor& input, const Tensor& queries) const {
    const Recorded keys = keys_->forward(pass, input);
    // The cpu style works the softmax out again; the portable style keeps its sums.
    const bool keeps_sums = pass.training() && pass.device().style() == kernels::KernelStyle::portable;
    const Tensor mixed = pass.tensor(mixed_);
    const Tensor sums = keeps_sums ? pass.tensor({mixed_.steps, heads_}) : Tensor{};
    record(pass, mixing(OP_ATTENTION, mixed_, {queries.id, keys.output.id}, {mixed.id, sums.id}));
    return {mixed, [=, this](const Tensor& mixed_gradient) {
              const Tensor query_gradient = pass.tensor(mixed_);
              const Tensor key_gradient = pass.tensor(keys.output.shape);
              record(pass,
                     mixing(OP_ATTENTION_BACKWARD, mixed_,
                            {queries.id, keys.output.id, mixed_gradient.id, keeps_sums ? mixed.id : no_value, sums.id},
                            {query_gradient.id, key_gradient.id}));
              return std::pair(query_gradient, keys.backward(key_gradient));
            }};
  }

  // For one query, with no keys or values: see nn/engine/cpu_last_attention.cl.
  Mixed mix_by_pooling(Pass pass, const Tensor& input, const Tensor& query) const {
    const Shape wide{1, heads_ * input_.channels};
    const Tensor transposed = transposed_matrix(pass, key_weight_);
    const auto by_heads = [=, this](OpKind kind, const Tensor& from, std::size_t first, const Tensor& bias = {}) {
      const bool widens = kind == OP_WIDEN_HEADS;
      const Tensor to = pass.tensor(widens ? wide : mixed_);
      Op op = mixing(kind, widens ? mixed_ : wide,
                     {from.id, widens ? transposed.id : pass.weights(key_weight_).id, bias.id}, {to.id});
      op.width = widens ? input_.channels : mixed_.channels;
      op.first = static_cast<std::ptrdiff_t>(first);
      record(pass, op);
      return to;
    };
    const auto scratch = [=, this] {
      return pass.device().style() == kernels::KernelStyle::cpu ? no_value : pass.tensor({2 * heads_, input_.steps}).id;
    };
    const Tensor probes = by_heads(OP_WIDEN_HEADS, query, 0);
    const Tensor pooled = pass.tensor(wide);
    const Tensor shares = pass.tensor({heads_, input_.steps});
    record(pass, mixing(OP_POOL, input_, {input.id, probes.id}, {pooled.id, shares.id, scratch()}));
    return {by_heads(OP_NARROW_HEADS, pooled, mixed_.channels, pass.weights(key_bias_)),
            [=, this](const Tensor& mixed_gradient) {
              const Tensor pooled_gradient = by_heads(OP_WIDEN_HEADS, mixed_gradient, mixed_.channels);
              const Tensor input_gradient = pass.tensor(input_);
              const Tensor probe_gradient = pass.tensor(wide);
              record(pass, mixing(OP_POOL_BACKWARD, input_, {input.id, probes.id, shares.id, pooled_gradient.id},
                                  {input_gradient.id, probe_gradient.id, scratch()}));
              const Tensor query_gradient = by_heads(OP_NARROW_HEADS, probe_gradient, 0);
              Op op = mixing(OP_HEADS_GRADIENT, wide, {probe_gradient.id, query.id, pooled.id, mixed_gradient.id},
                             {pass.gradient(key_weight_).id, pass.gradient(key_bias_).id});
              op.width = mixed_.channels;
              record(pass, op);
              return std::pair(query_gradient, input_gradient);
            }};
  }

  Op mixing(OpKind kind, Shape shape, std::vector<int> inputs, std::vector<int> outputs) const {
    Op op = op_on(kind, shape, std::move(inputs), std::move(outputs));
    op.source_steps = input_.steps;
    op.heads = heads_;
    op.causal = causal_;
    op.scale = static_cast<float>(std::sqrt(static_cast<double>(heads_) / static_cast<double>(mixed_.channels)));
    op.label = name_;
    return op;
  }

  std::string name_;
  Shape input_;
  std::size_t heads_;
  bool causal_;
  Shape mixed_;
  Sequence queries_;
  LayerPtr keys_;
  Parameter key_weight_;
  Parameter key_bias_;
  Sequence output_;
};

// branch(x) + shortcut(x), in an order that lets each sum fuse into the op before it.
class BranchSum final : public Layer {
 public:
  BranchSum(Sequence branch, Sequence shortcut) : branch_(std::move(branch)), shortcut_(std::move(shortcut)) {}

  Shape output_shape() const override { return branch_.output_shape(); }
  double flops() const override { return branch_.flops(); }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const Recorded shortcut = shortcut_.forward(pass, input);
    const Recorded branch = branch_.forward(pass, input);
    return {pass.add(branch.output, shortcut.output), [=](const Tensor& output_gradient) {
              const Tensor by_branch = branch.backward(output_gradient);
              return input.wants_gradient ? pass.add(by_branch, shortcut.backward(output_gradient)) : Tensor{};
            }};
  }

 private:
  Sequence branch_;
  Sequence shortcut_;
};

}  // namespace

LayerPtr attention_block(ParameterLayout& layout, const std::string& name, Shape input,
                         const AttentionSettings& settings) {
  auto block = std::make_shared<Sequence>(input);
  const auto add_half = [&](const char* number, const std::function<void(Sequence&)>& fill) {
    const Shape shape = block->output_shape();
    const LayerPtr norm_before =
        settings.norm == NormPlacement::pre ? layer_norm(layout, name + ".norm" + number, shape) : nullptr;
    Sequence branch(shape);
    if (norm_before) branch.add(norm_before);
    fill(branch);
    if (settings.after_branch)
      branch.add(settings.after_branch(layout, name + ".dropout" + number, branch.output_shape()));
    Sequence shortcut(shape);
    if (branch.output_shape() != shape) shortcut.add(last_step(shape));
    block->add(std::make_shared<BranchSum>(branch, shortcut));
    if (!norm_before) block->add(layer_norm(layout, name + ".norm" + number, block->output_shape()));
  };
  add_half("1", [&](Sequence& branch) { branch.add(std::make_shared<SelfAttention>(layout, name, input, settings)); });
  add_half("2", [&](Sequence& branch) {
    branch.add(dense(layout, name + ".up", branch.output_shape(),
                     {4 * input.channels, settings.activation, settings.initialisation}));
    branch.add(dense(layout, name + ".down", branch.output_shape(), {input.channels, {}, settings.initialisation}));
  });
  return block;
}

}  // namespace barq::nn
