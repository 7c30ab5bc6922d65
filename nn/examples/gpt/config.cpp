#include "gpt/config.hpp"

#include <fmt/format.h>

#include "common/files.hpp"

namespace barq::examples {
namespace {

constexpr std::size_t most_size = 1 << 24;
constexpr std::size_t most_blocks = 256;

double positive_setting(const nlohmann::json& config, const char* key, double fallback) {
  const double value = config.value(key, fallback);
  if (value <= 0) throw InputError(fmt::format("{} is {}. Make it more than 0", key, value));
  return value;
}

nn::Activation activation_named(const std::string& name) {
  if (name == "gelu_new" || name == "gelu_pytorch_tanh") return nn::Activation::gelu;
  if (name == "silu") return nn::Activation::silu;
  if (name == "relu") return nn::Activation::relu;
  throw InputError(fmt::format("the activation is {}. Use a model with gelu_new, silu or relu", name));
}

GptConfig read_gpt2(const nlohmann::json& config) {
  require_setting(config, "scale_attn_weights", true);
  require_setting(config, "scale_attn_by_inverse_layer_idx", false);
  const std::size_t width = json_size(config, "n_embd", most_size);
  return {.context = json_size(config, "n_positions", most_size),
          .width = width,
          .blocks = json_size(config, "n_layer", most_blocks),
          .attention = {.heads = json_size(config, "n_head", width)},
          .hidden = {.outputs = json_size(config, "n_inner", most_size, 4 * width),
                     .activation = activation_named(config.value("activation_function", "gelu_new"))},
          .epsilon = static_cast<float>(positive_setting(config, "layer_norm_epsilon", 1e-5))};
}

GptConfig read_llama(const nlohmann::json& config) {
  require_setting(config, "rope_scaling", nullptr);
  // transformers 5 moved the rotary settings.
  const nlohmann::json& rotary = config.contains("rope_parameters") ? config.at("rope_parameters") : config;
  require_setting(rotary, "rope_type", "default");
  require_setting(rotary, "type", "default");
  require_setting(rotary, "partial_rotary_factor", 1);
  const std::size_t width = json_size(config, "hidden_size", most_size);
  const std::size_t heads = json_size(config, "num_attention_heads", width);
  return {.llama = true,
          .context = json_size(config, "max_position_embeddings", most_size),
          .width = width,
          .blocks = json_size(config, "num_hidden_layers", most_blocks),
          .attention = {.heads = heads,
                        .key_heads = json_size(config, "num_key_value_heads", heads, heads),
                        .key_size = json_size(config, "head_dim", most_size, width / heads),
                        .bias = config.value("attention_bias", false),
                        .rotary_base = positive_setting(rotary, "rope_theta", config.value("rope_theta", 10000.0))},
          .hidden = {.outputs = json_size(config, "intermediate_size", most_size),
                     .activation = activation_named(config.value("hidden_act", "silu")),
                     .bias = config.value("mlp_bias", false)},
          .epsilon = static_cast<float>(positive_setting(config, "rms_norm_eps", 1e-6))};
}

}  // namespace

void require_setting(const nlohmann::json& config, const char* key, const nlohmann::json& wanted) {
  if (const nlohmann::json given = config.value(key, wanted); given == wanted || given.is_null()) return;
  throw InputError(fmt::format("{} is {}, but this example implements only {}. Use another model", key,
                               config.at(key).dump(), wanted.dump()));
}

// A lone number iterates as a list of one, and null as an empty one.
void add_end_tokens(const nlohmann::json& config, GptConfig& to) {
  for (const nlohmann::json& end : config.value("eos_token_id", nlohmann::json()))
    to.end_tokens.push_back(end.get<Token>());
}

GptConfig read_gpt_config(const nlohmann::json& config) {
  const std::string type = config.value("model_type", "missing");
  if (type != "gpt2" && type != "llama") throw InputError(fmt::format("model_type is {}. Use a gpt2 or a llama", type));
  GptConfig read = type == "gpt2" ? read_gpt2(config) : read_llama(config);
  read.vocabulary = json_size(config, "vocab_size", most_size);
  read.tied = config.value("tie_word_embeddings", !read.llama);
  if (const auto first = config.value("bos_token_id", nlohmann::json());
      first.is_number() && first >= 0 && first < read.vocabulary) {
    read.first_token = first.get<Token>();
  }
  add_end_tokens(config, read);
  return read;
}

nlohmann::json new_gpt_config(const GptSizes& sizes, std::size_t context) {
  nlohmann::json config{{"model_type", sizes.architecture},
                        {"vocab_size", sizes.vocabulary},
                        {"tie_word_embeddings", true},
                        {"bos_token_id", 256},
                        {"eos_token_id", 256}};
  if (sizes.architecture == "gpt2") {
    config.update(
        {{"n_positions", context}, {"n_embd", sizes.width}, {"n_layer", sizes.blocks}, {"n_head", sizes.heads}});
  } else if (sizes.architecture == "llama") {
    config.update({{"max_position_embeddings", context},
                   {"hidden_size", sizes.width},
                   {"intermediate_size", kernels::round_up(8 * sizes.width / 3, 32)},
                   {"num_hidden_layers", sizes.blocks},
                   {"num_attention_heads", sizes.heads}});
  } else {
    throw InputError(fmt::format("--architecture is {}. Use gpt2 or llama", sizes.architecture));
  }
  if (sizes.width % sizes.heads != 0) {
    throw InputError(fmt::format("--width is {}. Make it a multiple of the {} heads", sizes.width, sizes.heads));
  }
  return config;
}

}  // namespace barq::examples
