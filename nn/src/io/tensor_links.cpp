// Moves values between a layout's parameters and a file's tensors.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "barq/kernels/error.hpp"
#include "barq/nn/weight_file.hpp"
#include "io/safetensors.hpp"

namespace barq::nn {
namespace {

void require_one_agent(const ParameterLayout& layout, std::size_t count) {
  if (count == layout.size()) return;
  throw InputError(fmt::format("there are {} weights. Give the {} of one agent", count, layout.size()));
}

// Calls visit(index in the weights, index in the tensor) for each linked value.
template <typename Visit>
void for_each_linked(const ParameterLayout& layout, const TensorLink& link, Visit visit) {
  const Parameter& parameter = layout.at(link.parameter);
  std::vector<std::size_t> stored_order(link.shape.size());
  std::iota(stored_order.begin(), stored_order.end(), 0);
  const std::vector<std::size_t>& axes = link.axes.empty() ? stored_order : link.axes;
  const std::size_t columns = parameter.shape.empty() ? 1 : parameter.shape.back();
  const std::size_t lines = parameter.count / columns;
  if (axes.empty() || !std::is_permutation(axes.begin(), axes.end(), stored_order.begin(), stored_order.end()) ||
      element_count(link.shape) != lines * link.shape[axes.back()] || link.parameter_column >= columns ||
      link.tensor_column >= link.shape[axes.back()]) {
    throw InputError(fmt::format("tensor {} of shape [{}] does not fit {} of [{}]. Check the link's axes and columns",
                                 link.tensor, fmt::join(link.shape, ", "), link.parameter,
                                 fmt::join(parameter.shape, ", ")));
  }
  std::vector<std::size_t> strides(axes.size(), 1);
  for (std::size_t axis = axes.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * link.shape[axis];
  const std::size_t count = std::min(columns - link.parameter_column, link.shape[axes.back()] - link.tensor_column);
  const std::size_t column_stride = strides[axes.back()];
  for (std::size_t line = 0; line < lines; ++line) {
    std::size_t stored = link.tensor_column * column_stride;
    for (std::size_t place = axes.size() - 1, left = line; place > 0; --place) {
      const std::size_t axis = axes[place - 1];
      stored += left % link.shape[axis] * strides[axis];
      left /= link.shape[axis];
    }
    const std::size_t first = parameter.offset + line * columns + link.parameter_column;
    for (std::size_t column = 0; column < count; ++column) visit(first + column, stored + column * column_stride);
  }
}

}  // namespace

std::vector<TensorLink> own_links(const ParameterLayout& layout) {
  std::vector<TensorLink> links;
  for (const Parameter& entry : layout.entries()) {
    links.push_back({entry.name, entry.name, entry.shape.empty() ? std::vector<std::size_t>{1} : entry.shape});
  }
  return links;
}

std::vector<float> load_weights(const std::filesystem::path& path, const ParameterLayout& layout) {
  std::vector<float> weights(layout.size());
  const WeightFile file(path);
  load_weights(file, layout, own_links(layout), weights);
  for (const std::string& name : file.names()) {
    if (layout.find(name) != nullptr) continue;
    throw InputError(fmt::format(
        "tensor {} of {} is no part of this network. Use the weights of this network, or load some with links", name,
        path.string()));
  }
  return weights;
}

void load_weights(const WeightFile& file, const ParameterLayout& layout, std::span<const TensorLink> links,
                  std::span<float> weights) {
  require_one_agent(layout, weights.size());
  std::vector<bool> loaded(weights.size());
  for (const TensorLink& link : links) {
    const HostTensor tensor = file.read(link.tensor);
    if (tensor.shape != link.shape) {
      throw InputError(fmt::format("tensor {} of {} has the shape [{}], not [{}]. Use the weights of this network",
                                   link.tensor, file.path().string(), fmt::join(tensor.shape, ", "),
                                   fmt::join(link.shape, ", ")));
    }
    for_each_linked(layout, link, [&](std::size_t own, std::size_t stored) {
      weights[own] = tensor.values[stored];
      loaded[own] = true;
    });
  }
  for (const TensorLink& link : links) {
    const Parameter& parameter = layout.at(link.parameter);
    const auto first = loaded.begin() + static_cast<std::ptrdiff_t>(parameter.offset);
    if (std::all_of(first, first + static_cast<std::ptrdiff_t>(parameter.count), std::identity())) continue;
    throw InputError(fmt::format("tensor {} of shape [{}] fills only a part of {} of [{}]. Link its other columns too",
                                 link.tensor, fmt::join(link.shape, ", "), link.parameter,
                                 fmt::join(parameter.shape, ", ")));
  }
}

void save_weights(const std::filesystem::path& path, const ParameterLayout& layout, std::span<const float> weights) {
  save_weights(path, layout, own_links(layout), weights);
}

void save_weights(const std::filesystem::path& path, const ParameterLayout& layout, std::span<const TensorLink> links,
                  std::span<const float> weights) {
  require_one_agent(layout, weights.size());
  std::map<std::string, HostTensor> tensors;
  for (const TensorLink& link : links) {
    HostTensor& tensor = tensors.try_emplace(link.tensor, HostTensor{link.shape}).first->second;
    if (tensor.shape != link.shape) {
      throw InputError(fmt::format("two links give tensor {} different shapes. Make them agree", link.tensor));
    }
    tensor.values.resize(element_count(link.shape));
    for_each_linked(layout, link, [&](std::size_t own, std::size_t stored) { tensor.values[stored] = weights[own]; });
  }
  save_tensors(path, tensors);
}

}  // namespace barq::nn
