#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "barq/kernels/check.hpp"
#include "barq/nn/loss.hpp"
#include "barq/nn/optimizer.hpp"

// Each compares a small population on `device` with double-precision arithmetic on the host.
namespace barq::nn {

/// The layers of layers.hpp on rows of `channels` channels: their outputs in both modes, and their gradients against
/// finite differences.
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
