#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "barq/nn/core_layers.hpp"

namespace barq::nn {

struct Area {
  std::size_t height = 1;
  std::size_t width = 1;

  std::size_t size() const { return height * width; }
};

/// Which pixel of a source each tap of each position reads; a sequence is one line of pixels. Along either axis it is
/// (position * step + tap * reach + start) / spacing, and there is none where that is a fraction or outside.
struct Patches {
  Area source;
  Area positions;
  Area kernel;
  std::size_t channels = 0;  ///< Of the source.
  std::ptrdiff_t step = 1;
  std::ptrdiff_t reach = 1;
  std::ptrdiff_t top = 0;  ///< The two starts.
  std::ptrdiff_t left = 0;
  std::ptrdiff_t spacing = 1;

  Shape source_shape() const { return {source.size(), channels}; }

  /// Which position reads each pixel through each tap. The positions, of `outputs` channels, become the source.
  Patches reversed(std::size_t outputs) const {
    return {positions, source, kernel, outputs, spacing, -reach, -top, -left, step};
  }

  /// `first`, and then the PATCH_ARGUMENTS of nn/patches.cl.
  std::vector<LaunchArgument> arguments(std::vector<LaunchArgument> first) const;
};

/// A dense layer on the patches. `unfold` lays them side by side for engines whose product cannot gather them itself.
LayerPtr convolution(ParameterLayout& layout, const std::string& name, const Patches& patches, const LayerPtr& unfold,
                     const DenseSettings& settings);

}  // namespace barq::nn
