#pragma once

#include <cstddef>
#include <string>

#include "barq/nn/layers.hpp"

// Layers on images, whose steps are their pixels, line by line. So batch_norm serves them as it is, and an average_pool
// of all steps is the global one.
namespace barq::nn {

struct ImageShape {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 0;

  Shape shape() const { return {height * width, channels}; }
};

/// The square of pixels that each output reads.
struct ImageTaps {
  std::size_t kernel = 3;
  std::size_t stride = 1;
  std::size_t padding = 0;  ///< On every side.

  /// (size + 2 * padding - kernel) / stride + 1 each way. Throws an InputError where the kernel does not fit.
  ImageShape output(ImageShape input, std::size_t channels) const;
};

/// Pads with zeros. NAME.weight is [kernel * kernel * channels][outputs], line by line, and NAME.bias [outputs].
LayerPtr conv_2d(ParameterLayout& layout, const std::string& name, ImageShape input, const ImageTaps& taps,
                 const DenseSettings& settings);

/// The padding is at most half the kernel. max_pool_2d ignores it, and average_pool_2d counts it as zeros.
LayerPtr max_pool_2d(ImageShape input, const ImageTaps& taps);
LayerPtr average_pool_2d(ImageShape input, const ImageTaps& taps);

}  // namespace barq::nn
