#include "gpt/network.hpp"

#include <fmt/format.h>

namespace barq::examples {
namespace {

nn::LayerPtr gpt_norm(nn::ParameterLayout& layout, const std::string& name, nn::Shape stream, const GptConfig& config) {
  return config.llama ? nn::rms_norm(layout, name, stream, config.epsilon)
                      : nn::layer_norm(layout, name, stream, config.epsilon);
}

nn::Sequence gpt_block(nn::ParameterLayout& layout, const std::string& name, const GptConfig& config,
                       const GptUse& use) {
  const nn::Shape stream{use.steps, config.width};
  nn::SelfAttentionSettings settings = config.attention;
  settings.cache = use.cache;
  nn::Sequence attention(stream);
  attention.add(gpt_norm(layout, name + ".norm1", stream, config));
  attention.add(nn::self_attention(layout, name, stream, settings));

  nn::Sequence feed_forward(stream);
  feed_forward.add(gpt_norm(layout, name + ".norm2", stream, config));
  if (config.llama) {
    feed_forward.add(nn::gated_feed_forward(layout, name, stream, config.hidden));
  } else {
    feed_forward.add(nn::dense(layout, name + ".up", stream, config.hidden));
    feed_forward.add(nn::dense(layout, name + ".down", feed_forward.output_shape(), {.outputs = config.width}));
  }

  nn::Sequence block(stream);
  block.add(nn::residual(attention));
  block.add(nn::residual(feed_forward));
  return block;
}

class LinkList {
 public:
  LinkList(const GptConfig& config, const nn::ParameterLayout& layout) : llama_(config.llama), layout_(&layout) {}

  void whole(const std::string& ours, const std::string& theirs) {
    links.push_back({ours, theirs, layout_->at(ours).shape});
  }

  void norm(const std::string& ours, const std::string& theirs) {
    whole(ours + ".gain", theirs + ".weight");
    if (!llama_) whole(ours + ".bias", theirs + ".bias");
  }

  /// Their layer has `outputs`, if not as many as ours. GPT-2 stores its matrices as barq does, and Llama transposed.
  void dense(const std::string& ours, const std::string& theirs, std::size_t outputs = 0, std::size_t our_column = 0,
             std::size_t their_column = 0) {
    const std::vector<std::size_t>& shape = layout_->at(ours + ".weight").shape;
    if (outputs == 0) outputs = shape[1];
    nn::TensorLink matrix{ours + ".weight", theirs + ".weight", {shape[0], outputs}, {}, our_column, their_column};
    if (llama_) {
      matrix.shape = {outputs, shape[0]};
      matrix.axes = {1, 0};
    }
    links.push_back(matrix);
    if (layout_->find(ours + ".bias") != nullptr) {
      links.push_back({ours + ".bias", theirs + ".bias", {outputs}, {}, our_column, their_column});
    }
  }

  std::vector<nn::TensorLink> links;

 private:
  bool llama_;
  const nn::ParameterLayout* layout_;
};

void link_gpt2(LinkList& list, const GptConfig& config, const std::string& prefix) {
  list.whole("tokens", prefix + "wte.weight");
  list.whole("positions", prefix + "wpe.weight");
  for (std::size_t block = 0; block < config.blocks; ++block) {
    const std::string ours = fmt::format("block{}.", block);
    const std::string theirs = fmt::format("{}h.{}.", prefix, block);
    list.norm(ours + "norm1", theirs + "ln_1");
    list.dense(ours + "query", theirs + "attn.c_attn", 3 * config.width);
    list.dense(ours + "key_value", theirs + "attn.c_attn", 3 * config.width, 0, config.width);
    list.dense(ours + "output", theirs + "attn.c_proj");
    list.norm(ours + "norm2", theirs + "ln_2");
    list.dense(ours + "up", theirs + "mlp.c_fc");
    list.dense(ours + "down", theirs + "mlp.c_proj");
  }
  list.norm("norm", prefix + "ln_f");
}

void link_llama(LinkList& list, const GptConfig& config, const std::string& prefix) {
  const std::size_t keys = config.attention.key_heads * config.attention.key_size;
  list.whole("tokens", prefix + "embed_tokens.weight");
  for (std::size_t block = 0; block < config.blocks; ++block) {
    const std::string ours = fmt::format("block{}.", block);
    const std::string theirs = fmt::format("{}layers.{}.", prefix, block);
    list.norm(ours + "norm1", theirs + "input_layernorm");
    list.dense(ours + "query", theirs + "self_attn.q_proj");
    list.dense(ours + "key_value", theirs + "self_attn.k_proj", keys);
    list.dense(ours + "key_value", theirs + "self_attn.v_proj", keys, keys);
    list.dense(ours + "output", theirs + "self_attn.o_proj");
    list.norm(ours + "norm2", theirs + "post_attention_layernorm");
    for (const char* part : {"gate", "up", "down"}) list.dense(ours + part, fmt::format("{}mlp.{}_proj", theirs, part));
  }
  list.norm("norm", prefix + "norm");
}

}  // namespace

nn::Network gpt_network(const GptConfig& config, const GptUse& use) {
  nn::Network network{.encoder = nn::Sequence(nn::Shape{use.steps, 1})};
  nn::ParameterLayout& layout = network.layout;
  nn::Sequence& layers = network.encoder;
  layers.add(nn::embedding(layout, "tokens", layers.output_shape(), config.vocabulary, config.width));
  if (!config.llama)
    layers.add(nn::learned_positions(layout, "positions", layers.output_shape(), config.context, use.cache));
  for (std::size_t index = 0; index < config.blocks; ++index) {
    const nn::Sequence block = gpt_block(layout, fmt::format("block{}", index), config, use);
    layers.add(use.checkpoints ? nn::checkpointed(block) : std::make_shared<nn::Sequence>(block));
  }
  if (use.cache) layers.add(nn::last_step(layers.output_shape()));
  layers.add(gpt_norm(layout, "norm", layers.output_shape(), config));
  layers.add(config.tied
                 ? nn::tied_dense(layout, "tokens", layers.output_shape())
                 : nn::dense(layout, "logits", layers.output_shape(), {.outputs = config.vocabulary, .bias = false}));
  return network;
}

std::vector<nn::TensorLink> gpt_links(const GptConfig& config, const nn::ParameterLayout& layout,
                                      const std::string& prefix) {
  LinkList list(config, layout);
  (config.llama ? link_llama : link_gpt2)(list, config, prefix);
  if (!config.tied)
    list.links.push_back({"logits.weight", "lm_head.weight", {config.vocabulary, config.width}, {1, 0}});
  return list.links;
}

}  // namespace barq::examples
