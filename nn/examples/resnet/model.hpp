#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "barq/nn/network.hpp"
#include "barq/nn/weight_file.hpp"
#include "resnet/image.hpp"

namespace barq::examples {

/// What a config.json of timm says of a ResNet-18.
struct ResnetConfig {
  std::size_t classes = 0;
  std::size_t size = 0;  ///< Of the square input.
  double crop_share = 1;
  Interpolation interpolation = Interpolation::bicubic;
  std::vector<float> means;  ///< Of each channel, on a scale of 0 to 1.
  std::vector<float> deviations;

  /// This example's own: the stem is a 3 x 3 convolution without stride or pool, as is usual for small images.
  bool small_stem = false;

  nn::ImageShape input() const { return {size, size, means.size()}; }

  /// Pixels as the network reads them.
  std::vector<float> normalised(std::span<const std::uint8_t> values) const;
};

ResnetConfig read_resnet_config(const std::filesystem::path& folder);

/// ResNet-18 under timm's names.
class Resnet {
 public:
  explicit Resnet(ResnetConfig config);

  const nn::Network& network() const { return network_; }

  std::vector<float> load(const std::filesystem::path& folder) const;
  void save(const std::filesystem::path& folder, std::span<const float> weights) const;

 private:
  /// Appends a convolution and its batch norm, and gives the shape after them.
  nn::ImageShape add_conv(nn::Sequence& layers, const std::string& conv, const std::string& norm, nn::ImageShape input,
                          const nn::ImageTaps& taps, std::size_t channels);
  nn::ImageShape add_block(const std::string& name, nn::ImageShape input, std::size_t channels);

  ResnetConfig config_;
  nn::Network network_;
  std::vector<nn::TensorLink> links_;
};

}  // namespace barq::examples
