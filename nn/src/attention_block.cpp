#include <fmt/format.h>

#include <cmath>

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
    output_.add(matrix(".output", mixed_, input.channels));
  }

  Shape output_shape() const override { return output_.output_shape(); }

  double flops() const override {
    return queries_.flops() + keys_->flops() + output_.flops() + 4 * static_cast<double>(mixed_.size() * input_.steps);
  }

  Recorded forward(Pass pass, const Tensor& input) const override {
    const Recorded queries = queries_.forward(pass, input);
    const Recorded keys = keys_->forward(pass, input);
    // The cpu style works the softmax out again; the portable style keeps its sums.
    const bool keeps_sums = pass.training() && pass.device().style() == kernels::KernelStyle::portable;
    const Tensor mixed = pass.tensor(mixed_);
    const Tensor sums = keeps_sums ? pass.tensor({mixed_.steps, heads_}) : Tensor{};
    record(pass, mixing(OpKind::attention, {queries.output.id, keys.output.id}, {mixed.id, sums.id}));
    const Recorded output = output_.forward(pass, mixed);

    return {output.output, [=, this](const Tensor& output_gradient) {
              const Tensor mixed_gradient = output.backward(output_gradient);
              const Tensor query_gradient = pass.tensor(mixed_);
              const Tensor key_gradient = pass.tensor(keys.output.shape);
              record(pass, mixing(OpKind::attention_backward,
                                  {queries.output.id, keys.output.id, mixed_gradient.id,
                                   keeps_sums ? mixed.id : no_value, sums.id},
                                  {query_gradient.id, key_gradient.id}));
              const Tensor by_queries = queries.backward(query_gradient);
              const Tensor by_keys = keys.backward(key_gradient);
              return input.wants_gradient ? pass.add(by_keys, by_queries) : Tensor{};
            }};
  }

 private:
  Op mixing(OpKind kind, std::vector<int> inputs, std::vector<int> outputs) const {
    Op op = op_on(kind, mixed_, std::move(inputs), std::move(outputs));
    op.span = static_cast<std::ptrdiff_t>(input_.steps);
    op.heads = heads_;
    op.option = causal_ ? 1 : 0;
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
