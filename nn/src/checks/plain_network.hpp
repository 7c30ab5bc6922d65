#pragma once

#include <span>
#include <string>

#include "checks/plain_layers.hpp"

// The forward passes of core_layers.hpp on the host, in double precision and written for reading.
namespace barq::nn::plain {

Rows summed(Rows first, const Rows& second);
Rows dense(const Rows& input, const Arena& arena, const std::string& name);
Rows activation(Rows rows, Activation kind);
Rows layer_norm(Rows rows, const Arena& arena, const std::string& name);
Rows positions(Rows rows, const Arena& arena, const std::string& name);
Rows softmax(Rows rows, std::size_t group, double temperature);
Rows last_step(const Rows& input);

/// [steps][heads * steps]: how much each step attends to each step.
Rows attention_shares(const Rows& input, const Arena& arena, const std::string& name,
                      const AttentionSettings& settings);

/// It computes every step, whatever `last_only` says.
Rows attention_block(const Rows& input, const Arena& arena, const std::string& name, const AttentionSettings& settings);

/// An attention or mlp encoder without dropout.
Rows encoder(const Rows& windows, const Arena& arena, const NetworkSpec& spec);

/// `side_inputs` is [variants][side inputs], and the result [variants][outputs].
Rows head(const Rows& encodings, const Rows& side_inputs, const Arena& arena, const HeadSpec& spec);

}  // namespace barq::nn::plain
