#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "barq/kernels/check.hpp"
#include "barq/nn/loss.hpp"
#include "barq/nn/optimizer.hpp"
#include "checks/plain_layers.hpp"

// Each compares a small population on `device` with double-precision arithmetic on the host.
namespace barq::nn {

struct LayerAndTwin {
  std::string name;
  std::function<LayerPtr(ParameterLayout&, Shape)> make;
  std::function<plain::Rows(const plain::Rows&, const plain::Arena&)> twin;
  bool reads_tokens = false;  ///< From -1 to 5. Otherwise a dense layer comes first, whose gradient shows the input's.
  Shape input{7, 3};
  float weight_scale = 1;
};

/// A layer on rows of `channels` channels: its outputs in both modes, and its gradients against finite differences.
std::vector<kernels::Check> check_layer(const kernels::Device& device, const LayerAndTwin& layer, std::size_t channels);

/// The same for each layer of layers.hpp.
std::vector<kernels::Check> check_layers(const kernels::Device& device, std::size_t channels);

/// The same for one network that runs every kernel of those layers.
std::vector<kernels::Check> check_stacked_layers(const kernels::Device& device);

/// Losses and gradients.
kernels::Check check_loss(const kernels::Device& device, const LossSpec& spec);

/// How far the online and frozen weights move over several updates, for an agent with each of `settings`.
kernels::Check check_optimizer(const kernels::Device& device, const OptimizerSpec& spec,
                               std::span<const OptimizerSettings> settings);

/// All of the above, with common settings.
std::vector<kernels::Check> check_layers_and_training(const kernels::Device& device);

}  // namespace barq::nn
