#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "barq/nn/layer_list.hpp"

// Each kind of layer, declared once. Scenarios, model files, shapes and construction all follow these two tables.
namespace barq::nn {

enum class SizeUnit { channels, steps, heads };

/// A whole-number setting of LayerSpec, under its name in scenarios and model files.
struct LayerSize {
  const char* name;
  std::size_t LayerSpec::*member;
  SizeUnit unit;
};

inline constexpr auto layer_sizes = std::to_array<LayerSize>({{"width", &LayerSpec::width, SizeUnit::channels},
                                                              {"kernel", &LayerSpec::kernel, SizeUnit::steps},
                                                              {"stride", &LayerSpec::stride, SizeUnit::steps},
                                                              {"dilation", &LayerSpec::dilation, SizeUnit::steps},
                                                              {"heads", &LayerSpec::heads, SizeUnit::heads}});

const LayerSize& layer_size(std::string_view name);

struct LayerDeclaration {
  LayerKind kind;
  std::vector<std::string_view> required;  ///< Of layer_sizes.
  std::vector<std::string_view> optional;
  std::string_view shorthand;  ///< The size that a lone number sets, as in `dense: 64`.
  /// Fills in defaults and the output's shape; null if there is nothing to do. `place` names the layer in errors.
  void (*resolve)(NamedLayer& layer, const NetworkSpec& network, const std::string& place) = nullptr;
  LayerPtr (*build)(ParameterLayout& layout, const NamedLayer& layer, Initialisation initialisation) = nullptr;
};

const std::vector<LayerDeclaration>& layer_declarations();
const LayerDeclaration& declaration_of(LayerKind kind);

}  // namespace barq::nn
