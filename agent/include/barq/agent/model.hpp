#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barq/agent/forecast.hpp"
#include "barq/agent/spec.hpp"

namespace barq::agent {

/// The newest. One model without a forecast is still written in format 1.
inline constexpr int model_format = 2;

/// Trained seeds and all that is needed to use them, on the host. Its policy averages the seeds' distributions.
struct Model {
  nn::NetworkSpec network;
  ValueHead head;
  Support support;
  double gamma = 0.9;
  ChoiceRule choice;
  bool long_only = false;  ///< `sell` is never chosen.
  env::FeatureSettings features;
  env::Scaler scaler;
  std::vector<std::vector<float>> weights;   ///< For each seed, an arena of nn::parameter_layout(network).
  std::map<std::string, std::string> notes;  ///< The caller's own, kept as they are.
  std::vector<Model> others;  ///< Where each symbol has its own agent, the other symbols' models. They hold none.
  /// The first stage. With one, `network` reads its outputs, and the scaled features go to the forecast.
  std::optional<Forecast> forecast;

  bool operator==(const Model&) const = default;
};

/// A model without seeds yet, for agents that were trained to `spec`.
Model make_model(const AgentSpec& spec, const Support& support, const env::FeatureSettings& features,
                 const env::Scaler& scaler);

/// Writes a safetensors file atomically. Refuses a model that has no seed or a weight that is not finite.
void save_model(const Model& model, const std::filesystem::path& path);

/// Both throw InputError for anything but an intact model of a known format. `name` appears in errors.
Model load_model(const std::filesystem::path& path);
Model parse_model(std::span<const std::byte> bytes, const std::string& name);

/// Throws an InputError that names the difference unless the model reads these features and this window.
void require_features(const Model& model, const env::FeatureSettings& features);

/// Gives `spec` the weights of the model's seed `index` (counting round) and, where its bounds are unset, the model's
/// support. Throws an InputError that names the difference when the networks differ. Scale with the model's scaler.
void start_from(const Model& model, std::size_t index, AgentSpec& spec);

/// Gives `settings` the scaler and the encoder's weights of a model with a forecast. Throws likewise.
void start_from(const Model& model, ForecastSettings& settings);

}  // namespace barq::agent
