#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "barq/agent/pretrain_settings.hpp"
#include "barq/agent/spec.hpp"
#include "barq/agent/tokens.hpp"

// Trains an encoder to predict the next bar's token from the features that an agent will read.
namespace barq::agent {

struct Pretrained {
  nn::NetworkSpec network;
  env::Range train;
  Tokenizer tokenizer;
  std::vector<float> weights;  ///< An arena of nn::next_token_network(network, tokenizer.size()).
};

/// Is told before each step what share of the work is done. Returning false ends the work.
using PretrainProgress = std::function<bool(double done)>;

/// One model for each seed, or none if `progress` ended the work. It reads no bar after `train`, and a model does not
/// depend on the other seeds. Throws an InputError if one diverges.
std::vector<Pretrained> pretrain(const kernels::Device& device, const nn::NetworkSpec& network,
                                 const PretrainSettings& settings, History history, env::Range train,
                                 std::span<const std::uint64_t> seeds, const PretrainProgress& progress = {});

/// Gives `spec` the model's encoder, and a head drawn from its own seed.
void start_from(const Pretrained& model, AgentSpec& spec);

/// Pretrains and starts each spec. Those that share a network and a training part train together, each seed once.
/// A pool pretrains on the member with the most training bars. False if `progress` ended the work.
bool start_pretrained(const kernels::Device& device, const PretrainSettings& settings,
                      std::span<const History> histories, std::span<AgentSpec> specs,
                      const PretrainProgress& progress = {});

/// Mean cross-entropies of the next token, in nats.
struct TokenScore {
  double model = 0;
  double frequencies = 0;  ///< Of a guess by the training part's token counts, which a useful model beats.
};

/// Scores the predictions made at each bar of `range` but its last.
TokenScore score_tokens(const kernels::Device& device, const Pretrained& model, History history, env::Range range);

}  // namespace barq::agent
