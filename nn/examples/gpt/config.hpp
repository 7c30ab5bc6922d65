#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "barq/nn/transformer_layers.hpp"
#include "gpt/tokenizer.hpp"

namespace barq::examples {

/// What a config.json of transformers says of a GPT-2 or a Llama.
struct GptConfig {
  bool llama = false;
  std::size_t vocabulary = 0;
  std::size_t context = 0;  ///< The most tokens that it reads.
  std::size_t width = 0;
  std::size_t blocks = 0;
  nn::SelfAttentionSettings attention;
  nn::DenseSettings hidden;  ///< Of the feed-forward.
  float epsilon = 0;
  bool tied = true;
  std::optional<Token> first_token;
  std::vector<Token> end_tokens;
};

/// Throws an InputError that names any setting that the example does not implement.
GptConfig read_gpt_config(const nlohmann::json& config);

/// Throws unless the setting is missing, null or `wanted`.
void require_setting(const nlohmann::json& config, const char* key, const nlohmann::json& wanted);

void add_end_tokens(const nlohmann::json& config, GptConfig& to);

/// The sizes of a new model, which has the tokenizer of bytes.
struct GptSizes {
  std::string architecture = "gpt2";
  std::size_t blocks = 4;
  std::size_t width = 128;
  std::size_t heads = 4;
  std::size_t vocabulary = 257;
};

nlohmann::json new_gpt_config(const GptSizes& sizes, std::size_t context);

}  // namespace barq::examples
