// model.safetensors: each parameter as one tensor with the seed as its first axis, and the scaler's two vectors.
// A forecast's encoder is stored likewise, after "forecast." and with the fold as its first axis.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "barq/nn/parameters.hpp"
#include "base/atomic_file.hpp"
#include "model/model_rules.hpp"
#include "nn/tensor_file.hpp"

namespace barq::agent {
namespace {

constexpr nn::FileKind model_kind{"model", model_format, "Copy it again from where it was trained"};
constexpr nn::FileKind forecast_kind{"forecast", 1, "Delete it and resume"};
constexpr const char* encoder_prefix = "forecast.";

std::vector<std::size_t> stacked_shape(const nn::Parameter& parameter, std::size_t seeds) {
  std::vector<std::size_t> shape = parameter.shape;
  shape.insert(shape.begin(), seeds);
  return shape;
}

std::span<const std::byte> float_tensor(const nn::TensorFile& file, const std::string& name,
                                        const std::vector<std::size_t>& shape) {
  const auto found = file.tensors.find(name);
  if (found == file.tensors.end() || !found->second.floats || found->second.shape != shape) {
    throw InputError(fmt::format("it lacks the fp32 tensor {} of shape [{}]", name, fmt::join(shape, ", ")));
  }
  return found->second.bytes;
}

std::vector<float> scaler_vector(const nn::TensorFile& file, const std::string& name, std::size_t count) {
  const std::span<const std::byte> bytes = float_tensor(file, name, {count});
  std::vector<float> values(count);
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

std::vector<std::vector<float>> unstack_weights(const nn::TensorFile& file, const nn::NetworkSpec& network,
                                                const std::string& prefix) {
  const nn::ParameterLayout layout = nn::parameter_layout(network);
  const auto first = file.tensors.find(prefix + layout.entries().front().name);
  const std::size_t seeds = first == file.tensors.end() || first->second.shape.empty() ? 1 : first->second.shape[0];
  // Every tensor is checked before anything is allocated, so the file's size bounds the memory.
  for (const nn::Parameter& entry : layout.entries())
    float_tensor(file, prefix + entry.name, stacked_shape(entry, seeds));
  std::vector<std::vector<float>> weights(seeds);
  for (std::vector<float>& arena : weights) arena.resize(layout.size());
  for (const nn::Parameter& entry : layout.entries()) {
    const std::byte* bytes = file.tensors.at(prefix + entry.name).bytes.data();
    const std::size_t size = entry.count * sizeof(float);
    for (std::size_t seed = 0; seed < seeds; ++seed) {
      std::memcpy(weights[seed].data() + entry.offset, bytes + seed * size, size);
    }
  }
  return weights;
}

std::string other_model_name(std::size_t index) { return fmt::format("other_model.{}", index); }
/// A file to write, and the stacked tensors that it points into.
struct StackedFile {
  void add(const nn::NetworkSpec& network, std::span<const std::vector<float>> arenas, const std::string& prefix) {
    if (arenas.empty()) return;
    const nn::ParameterLayout layout = nn::parameter_layout(network);
    for (const nn::Parameter& entry : layout.entries()) {
      std::vector<float>& stack = stacks.emplace_back();
      for (const std::vector<float>& arena : arenas) {
        stack.insert(stack.end(), arena.data() + entry.offset, arena.data() + entry.offset + entry.count);
      }
      file.tensors[prefix + entry.name] = {true, stacked_shape(entry, arenas.size()), std::as_bytes(std::span(stack))};
    }
  }

  nn::TensorFile file;
  std::vector<std::vector<float>> stacks;
};

void read_encoder(const nn::TensorFile& file, Forecast& forecast) {
  const auto is_encoder = [&](ForecastTerm term) { return std::max(term.first, term.second) > forecast.features; };
  if (std::none_of(forecast.terms.begin(), forecast.terms.end(), is_encoder)) return;
  forecast.encoder_weights = unstack_weights(file, forecast.encoder, encoder_prefix);
  require_weights(forecast.encoder_weights, forecast.encoder, "encoder");
}

/// Each of the model's others is a whole model file within a tensor of bytes.
std::vector<std::byte> model_bytes(const Model& model) {
  require_usable(model);
  StackedFile stacked{{.metadata = {{"settings", settings_json(model)}}, .notes = model.notes}};
  nn::TensorFile& file = stacked.file;
  file.tensors["scaler.centre"] = {true, {feature_count(model)}, std::as_bytes(std::span(model.scaler.centre))};
  file.tensors["scaler.scale"] = {true, {feature_count(model)}, std::as_bytes(std::span(model.scaler.scale))};
  stacked.add(model.network, model.weights, "");
  if (model.forecast) stacked.add(model.forecast->encoder, model.forecast->encoder_weights, encoder_prefix);
  nn::FileKind kind = model_kind;
  if (!model.forecast && model.features.horizon == 0 && model.others.empty()) kind.format = 1;
  std::vector<std::vector<std::byte>> others;
  for (const Model& other : model.others) {
    const std::vector<std::byte>& bytes = others.emplace_back(model_bytes(other));
    file.tensors[other_model_name(others.size() - 1)] = {false, {bytes.size()}, bytes};
  }
  return nn::tensor_file_bytes(file, kind);
}

Model model_from(std::span<const std::byte> bytes, const std::string& name, bool with_others) {
  nn::TensorFile file = nn::parse_tensor_file(bytes, model_kind, name);
  try {
    Model model = parse_settings(file.metadata["settings"]);
    require_consistent(model);
    model.scaler.centre = scaler_vector(file, "scaler.centre", feature_count(model));
    model.scaler.scale = scaler_vector(file, "scaler.scale", feature_count(model));
    model.weights = unstack_weights(file, model.network, "");
    if (model.forecast) read_encoder(file, *model.forecast);
    model.notes = std::move(file.notes);
    require_usable(model);
    while (with_others && file.tensors.contains(other_model_name(model.others.size()))) {
      const std::string other = other_model_name(model.others.size());
      model.others.push_back(model_from(file.tensors.at(other).bytes, other, false));
    }
    return model;
  } catch (const InputError& error) {
    nn::refuse_file(model_kind, name, error.what());
  }
}

}  // namespace

void save_model(const Model& model, const std::filesystem::path& path) {
  const std::vector<std::byte> bytes = model_bytes(model);
  const std::span<const std::byte> whole(bytes);
  base::write_atomically(path, {&whole, 1});
}

Model load_model(const std::filesystem::path& path) {
  return parse_model(nn::read_tensor_bytes(path, model_kind), path.string());
}

Model parse_model(std::span<const std::byte> bytes, const std::string& name) { return model_from(bytes, name, true); }

void save_forecast(const Forecast& forecast, const std::filesystem::path& path) {
  StackedFile stacked{{.metadata = {{"settings", settings_json(forecast)}}}};
  stacked.add(forecast.encoder, forecast.encoder_weights, encoder_prefix);
  nn::write_tensor_file(stacked.file, forecast_kind, path);
}

Forecast load_forecast(const std::filesystem::path& path) {
  const std::vector<std::byte> bytes = nn::read_tensor_bytes(path, forecast_kind);
  nn::TensorFile file = nn::parse_tensor_file(bytes, forecast_kind, path.string());
  try {
    Forecast forecast = parse_forecast_settings(file.metadata["settings"]);
    require_consistent(forecast);
    read_encoder(file, forecast);
    return forecast;
  } catch (const InputError& error) {
    nn::refuse_file(forecast_kind, path.string(), error.what());
  }
}

}  // namespace barq::agent
