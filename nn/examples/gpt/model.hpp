#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "gpt/network.hpp"

namespace barq::examples {

/// A model folder of Hugging Face: config.json, tokenizer.json and model.safetensors.
class GptModel {
 public:
  explicit GptModel(const std::filesystem::path& folder);

  /// A model without weights yet.
  GptModel(const GptSizes& sizes, std::size_t context);

  const GptConfig& config() const { return config_; }
  const Tokenizer& tokenizer() const { return tokenizer_; }

  /// The folder's weights, or new ones.
  std::vector<float> weights(std::uint64_t seed = 1) const;

  /// Writes a folder that transformers opens too.
  void save(const std::filesystem::path& folder, std::span<const float> weights) const;

  /// Throws an InputError unless the model reads this many tokens at once.
  void require_context(std::size_t tokens, const std::string& what) const;

 private:
  std::filesystem::path folder_;              ///< Empty for a new model.
  std::map<std::string, std::string> files_;  ///< The texts of all but the weights.
  GptConfig config_;
  Tokenizer tokenizer_;
};

}  // namespace barq::examples
