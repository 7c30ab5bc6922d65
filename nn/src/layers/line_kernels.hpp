#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "barq/kernels/error.hpp"
#include "engine/graph.hpp"

namespace barq::nn {

/// A size as a kernel's `int` argument.
inline kernels::Argument int_argument(std::size_t value) { return static_cast<std::int32_t>(value); }

/// Kernels trust their sizes, so a layer refuses an input that it was not made for.
inline void require_input(std::string_view layer, const Tensor& input, Shape shape) {
  if (input.shape.size() == shape.size()) return;
  throw InputError(fmt::format(
      "{} was made for [{}][{}] values a row but is given {}. Make each layer for the output_shape() before it", layer,
      shape.steps, shape.channels, input.shape.size()));
}

/// Launches the kernels of a source that includes nn/lines.cl. Shapes are arguments, so layers share their programs.
class LineKernels {
 public:
  LineKernels(Pass pass, std::string_view path, std::size_t channels, kernels::Defines defines = {})
      : pass_(pass),
        channels_(channels),
        lanes_(lanes_for(pass.device(), channels)),
        program_(pass.device(), path, with_lanes(std::move(defines), lanes_)) {}

  /// `depth` is about how many values the kernel reads for each channel of a line.
  void launch(const std::string& kernel, std::size_t lines, std::size_t depth,
              const std::vector<LaunchArgument>& arguments) const {
    pass_.launch(program_, kernel, grid(lines, depth), arguments);
  }

  /// For a kernel that starts with the EPILOGUE of nn/epilogue.cl, and then takes `arguments`.
  void launch_into(const Tensor& output, const std::string& kernel, std::size_t lines, std::size_t depth,
                   std::vector<LaunchArgument> arguments) const {
    arguments.insert(arguments.begin(), {output, Tensor{}, Tensor{}, kernels::Argument(no_activation)});
    record(pass_, custom_op({program_, kernel, grid(lines, depth), std::move(arguments), {}, true}));
  }

  /// At least `count` work-items for each agent.
  void launch_items(const std::string& kernel, std::size_t count, const std::vector<LaunchArgument>& arguments) const {
    const std::size_t items = pass_.device().style() == kernels::KernelStyle::cpu ? 1 : gpu_items;
    pass_.launch(program_, kernel, {{kernels::ceil_div(count, items), pass_.agents()}, {items}}, arguments);
  }

  static std::size_t lanes_for(const kernels::Device& device, std::size_t channels) {
    const bool cpu = device.style() == kernels::KernelStyle::cpu;
    std::size_t lanes = !cpu ? 4 : device.info().vector_width >= 16 ? 16 : 8;
    while (channels % lanes != 0) lanes /= 2;
    return lanes;
  }

 private:
  static constexpr std::size_t gpu_items = 64;

  static kernels::Defines with_lanes(kernels::Defines defines, std::size_t lanes) {
    defines.emplace("LANES", lanes);
    return defines;
  }

  kernels::Grid grid(std::size_t lines, std::size_t depth) const {
    constexpr std::size_t cpu_values = 16384;
    const bool cpu = pass_.device().style() == kernels::KernelStyle::cpu;
    const std::size_t groups = cpu ? std::min(lines, kernels::ceil_div(lines * channels_ * depth, cpu_values))
                                   : kernels::ceil_div(lines * channels_ / lanes_, gpu_items);
    return {{groups, pass_.agents()}, {cpu ? 1 : gpu_items}};
  }

  Pass pass_;
  std::size_t channels_;
  std::size_t lanes_;
  kernels::Program program_;
};

}  // namespace barq::nn
