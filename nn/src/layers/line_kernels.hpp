#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "barq/nn/pass.hpp"

namespace barq::nn {

/// A size as a kernel's `int` argument.
inline kernels::Argument int_argument(std::size_t value) { return static_cast<std::int32_t>(value); }

/// Launches the kernels of a source that includes nn/lines.cl. Shapes are arguments, so layers share their programs.
class LineKernels {
 public:
  LineKernels(Pass pass, std::string_view path, std::size_t channels)
      : pass_(pass),
        channels_(channels),
        lanes_(lanes_for(pass.device(), channels)),
        program_(pass.device(), path, {{"LANES", lanes_}}) {}

  /// `depth` is about how many values the kernel reads for each channel of a line.
  void launch(const std::string& kernel, std::size_t lines, std::size_t depth,
              const std::vector<LaunchArgument>& arguments) const {
    constexpr std::size_t cpu_values = 16384;
    constexpr std::size_t gpu_items = 64;
    const bool cpu = pass_.device().style() == kernels::KernelStyle::cpu;
    const std::size_t groups = cpu ? std::min(lines, kernels::ceil_div(lines * channels_ * depth, cpu_values))
                                   : kernels::ceil_div(lines * channels_ / lanes_, gpu_items);
    pass_.launch(program_, kernel, {{groups, pass_.agents()}, {cpu ? 1 : gpu_items}}, arguments);
  }

 private:
  static std::size_t lanes_for(const kernels::Device& device, std::size_t channels) {
    const bool cpu = device.style() == kernels::KernelStyle::cpu;
    std::size_t lanes = !cpu ? 4 : device.info().vector_width >= 16 ? 16 : 8;
    while (channels % lanes != 0) lanes /= 2;
    return lanes;
  }

  Pass pass_;
  std::size_t channels_;
  std::size_t lanes_;
  kernels::Program program_;
};

}  // namespace barq::nn
