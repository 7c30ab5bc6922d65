#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "barq/kernels/random.hpp"
#include "barq/nn/sampling.hpp"
#include "barq/nn/trainer.hpp"
#include "gpt/commands.hpp"
#include "gpt/model.hpp"

namespace barq::examples {
namespace {

// Bytes that are not UTF-8 become U+FFFD.
std::string as_utf8(const std::string& bytes) {
  return nlohmann::json::parse(nlohmann::json(bytes).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace

void generate_text(CommandLine& line) {
  std::string folder;
  std::string prompt;
  std::size_t count = 50;
  std::size_t seed = 1;
  nn::Sampling sampling;
  line.required("model", folder, "The model's folder");
  line.text("prompt", prompt, "The text to continue");
  line.count("tokens", count, 0, "The most tokens to add; the model may end its text sooner");
  line.number("temperature", sampling.temperature, "Divides the logits; 0 always takes the likeliest token");
  line.count("top-k", sampling.top_k, 0, "Draw among this many of the likeliest tokens; 0 means all");
  line.number("top-p", sampling.top_p, "Then among the fewest likeliest that hold this share");
  line.count("seed", seed, 0, "Of the draws");
  line.device_options();
  if (!line.parse()) return;
  nn::validate(sampling);

  const GptModel model(folder);
  const GptConfig& config = model.config();
  const std::vector<Token> tokens = model.tokenizer().encode(prompt);
  std::vector<float> inputs(tokens.begin(), tokens.end());
  if (inputs.empty()) {
    if (!config.first_token) throw InputError("the model has no token that starts a text. Give it a --prompt");
    inputs.push_back(static_cast<float>(*config.first_token));
  }
  if (!line.given("tokens") && inputs.size() < config.context) count = std::min(count, config.context - inputs.size());
  model.require_context(inputs.size() + count, "the prompt with --tokens");

  // The prompt passes at once, and then each new token alone.
  const kernels::Device device = line.device();
  const kernels::Buffer<float> weights(device, model.weights());
  const auto cache = std::make_shared<nn::KeyValueCache>(device, inputs.size() + count);
  const nn::Predictor opening(device, gpt_network(config, {.steps = inputs.size(), .cache = cache}), weights);
  const nn::Predictor following(device, gpt_network(config, {.cache = cache}), weights);

  std::cout << prompt << std::flush;
  kernels::RandomStream random(seed);
  std::string held;  // bytes that the next token may complete
  for (std::size_t added = 0, passed = 0; added < count; ++added) {
    cache->seek(passed, inputs.size());
    passed += inputs.size();
    const std::vector<float> logits = (added == 0 ? opening : following).outputs(inputs);
    const auto token = static_cast<Token>(nn::draw_token(nn::token_chances(logits, sampling), random.uniform()));
    if (std::find(config.end_tokens.begin(), config.end_tokens.end(), token) != config.end_tokens.end()) break;
    inputs = {static_cast<float>(token)};
    held += model.tokenizer().bytes(token);
    if (const std::string text = as_utf8(held); !text.ends_with("\uFFFD")) {
      std::cout << text << std::flush;
      held.clear();
    }
  }
  std::cout << as_utf8(held) << '\n';
}

}  // namespace barq::examples
