#pragma once

#include <memory>
#include <string>
#include <vector>

#include "barq/nn/network.hpp"
#include "barq/nn/weight_file.hpp"
#include "gpt/config.hpp"

namespace barq::examples {

struct GptUse {
  std::size_t steps = 1;
  bool checkpoints = false;
  std::shared_ptr<nn::KeyValueCache> cache;  ///< With one, only the last step gets logits.
};

/// Maps [steps][1] tokens to [steps][vocabulary] logits. The layout does not depend on `use`.
nn::Network gpt_network(const GptConfig& config, const GptUse& use);

/// transformers' names for the parameters. All but an untied output matrix start with `prefix`.
std::vector<nn::TensorLink> gpt_links(const GptConfig& config, const nn::ParameterLayout& layout,
                                      const std::string& prefix);

}  // namespace barq::examples
