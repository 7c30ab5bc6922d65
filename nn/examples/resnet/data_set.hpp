#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "barq/kernels/random.hpp"
#include "barq/nn/image_layers.hpp"

namespace barq::examples {

struct LabelledImages {
  nn::ImageShape shape;              ///< Square.
  std::vector<std::uint8_t> values;  ///< [images][height][width][channels]
  std::vector<std::int32_t> classes;
};

struct DataSet {
  LabelledImages train;
  LabelledImages test;
};

/// A folder of CIFAR-10's binary files, or of IDX files named like MNIST's. Each may be gzipped.
DataSet read_data_set(const std::filesystem::path& folder);

struct Augmentation {
  std::size_t crop = 2;    ///< The most pixels by which an image shifts either way.
  std::size_t cutout = 8;  ///< The side of a square that is blanked, around any pixel.
  bool flip = true;        ///< Whether half of the images are mirrored.
};

/// Appends a changed copy of the normalised `image` to `batch`. Blanks are zeros, the mean colour.
void append_augmented(std::span<const float> image, nn::ImageShape shape, const Augmentation& augmentation,
                      kernels::RandomStream& random, std::vector<float>& batch);

}  // namespace barq::examples
