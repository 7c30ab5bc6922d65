#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "barq/nn/image_layers.hpp"

namespace barq::examples {

struct Image {
  nn::ImageShape shape;
  std::vector<std::uint8_t> values = std::vector<std::uint8_t>(shape.shape().size());  ///< [height][width][channels]
};

/// A PNG or JPEG file as red, green and blue, or with 1 channel as grey. Transparency is dropped.
Image read_image(const std::filesystem::path& path, std::size_t channels);

enum class Interpolation { bilinear, bicubic };

/// Scales the shorter side to `scaled`, and keeps the `size` x `size` pixels in the middle, as timm does with Pillow.
Image scale_and_crop(const Image& image, std::size_t scaled, std::size_t size, Interpolation interpolation);

}  // namespace barq::examples
