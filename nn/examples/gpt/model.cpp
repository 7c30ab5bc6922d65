#include "gpt/model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/atomic_file.hpp"
#include "common/files.hpp"

namespace barq::examples {
namespace {

constexpr const char* weights_name = "model.safetensors";

std::string usual_prefix(const GptConfig& config) { return config.llama ? "model." : "transformer."; }

}  // namespace

GptModel::GptModel(const std::filesystem::path& folder)
    : folder_(folder / ""),
      config_(read_json(folder / "config.json", read_gpt_config)),
      tokenizer_(read_json(folder / "tokenizer.json", [](const nlohmann::json& json) { return Tokenizer(json); })) {
  if (folder.empty()) throw InputError("--model is empty. Name the model's folder");
  if (tokenizer_.size() > config_.vocabulary) {
    throw InputError(fmt::format("{} has {} tokens, but the model only {}. Use the model's own tokenizer",
                                 (folder / "tokenizer.json").string(), tokenizer_.size(), config_.vocabulary));
  }
  for (const char* name : {"tokenizer.json", "tokenizer_config.json", "generation_config.json",
                           "special_tokens_map.json", "chat_template.jinja"}) {
    if (std::filesystem::exists(folder / name)) files_[name] = read_text(folder / name);
  }
  if (files_.contains("tokenizer_config.json")) {
    read_json(folder / "tokenizer_config.json",
              [](const nlohmann::json& json) { require_setting(json, "add_prefix_space", false); });
  }
  if (files_.contains("generation_config.json"))
    read_json(folder / "generation_config.json", [&](const nlohmann::json& json) { add_end_tokens(json, config_); });
  // The weights are saved in fp32, whatever they were.
  files_["config.json"] = read_json(folder / "config.json", [](nlohmann::json json) {
    json.erase("torch_dtype");
    json.erase("dtype");
    return json.dump(2);
  });
}

GptModel::GptModel(const GptSizes& sizes, std::size_t context)
    : files_{{"config.json", new_gpt_config(sizes, context).dump(2)},
             {"tokenizer.json", Tokenizer::of_bytes().dump()},
             {"tokenizer_config.json", R"({"tokenizer_class": "PreTrainedTokenizerFast"})"}},
      config_(read_gpt_config(new_gpt_config(sizes, context))),
      tokenizer_(Tokenizer::of_bytes()) {}

std::vector<float> GptModel::weights(std::uint64_t seed) const {
  const nn::ParameterLayout layout = gpt_network(config_, {}).layout;
  if (folder_.empty()) {
    // The table also makes the logits, which must start small.
    std::vector<float> weights = layout.initial_weights(seed);
    for (float& value : std::span(weights).subspan(layout.at("tokens").offset, layout.at("tokens").count))
      value *= 0.02F;
    return weights;
  }
  if (!exists(folder_ / weights_name) && exists(folder_ / "model.safetensors.index.json")) {
    throw InputError(
        fmt::format("{} has its weights in shards. Save the model with a larger max_shard_size", folder_.string()));
  }
  const nn::WeightFile file(folder_ / weights_name);
  const std::vector<std::string> names = file.names();
  const auto has_any = [&](const std::string& start) {
    return std::any_of(names.begin(), names.end(), [&](const std::string& name) { return name.starts_with(start); });
  };
  const std::string prefix = has_any(usual_prefix(config_)) ? usual_prefix(config_) : "";
  if (const std::string next = fmt::format("{}{}.{}.", prefix, config_.llama ? "layers" : "h", config_.blocks);
      has_any(next)) {
    throw InputError(fmt::format("{} has tensors {}*, past the {} blocks of config.json. Use the files of one model",
                                 file.path().string(), next, config_.blocks));
  }
  std::vector<float> weights(layout.size());
  nn::load_weights(file, layout, gpt_links(config_, layout, prefix), weights);
  if (const nn::Parameter& table = layout.at("tokens");
      config_.tied && file.contains("lm_head.weight") &&
      !std::ranges::equal(file.read("lm_head.weight").values, std::span(weights).subspan(table.offset, table.count))) {
    throw InputError(fmt::format("{} has an lm_head.weight of its own. Set tie_word_embeddings to false in config.json",
                                 file.path().string()));
  }
  return weights;
}

void GptModel::save(const std::filesystem::path& folder, std::span<const float> weights) const {
  const nn::ParameterLayout layout = gpt_network(config_, {}).layout;
  nn::save_weights(folder / weights_name, layout, gpt_links(config_, layout, usual_prefix(config_)), weights);
  for (const auto& [name, text] : files_) base::write_atomically(folder / name, text);
}

void GptModel::require_context(std::size_t tokens, const std::string& what) const {
  if (tokens <= config_.context) return;
  throw InputError(
      fmt::format("{} is {} tokens, but the model reads at most {}. Use fewer", what, tokens, config_.context));
}

}  // namespace barq::examples
