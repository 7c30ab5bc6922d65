#include "barq/agent/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barq/nn/parameters.hpp"
#include "forecast/encoder.hpp"
#include "model/model_rules.hpp"

namespace barq::agent {
namespace {

bool all_finite(const std::vector<float>& values) {
  return std::all_of(values.begin(), values.end(), [](float value) { return std::isfinite(value); });
}

void require_same_list(std::string_view key, const std::vector<std::string>& saved,
                       const std::vector<std::string>& wanted) {
  if (saved == wanted) return;
  throw InputError(fmt::format("the model was trained with {0}: [{1}], not [{2}]. Set {0} as it was, or train anew",
                               key, fmt::join(saved, ", "), fmt::join(wanted, ", ")));
}

void require_same_network(const nn::NetworkSpec& saved, nn::NetworkSpec wanted) {
  wanted.initialisation = saved.initialisation;
  if (wanted == saved) return;
  throw InputError(first_difference(saved, wanted) + ". Make them agree, or start from another model");
}

}  // namespace

void require_consistent(const Model& model) {
  validate({.algorithm = model.head.algorithm,
            .gamma = model.gamma,
            .atoms = model.head.atoms,
            .vmin = model.support.vmin,
            .vmax = model.support.vmax,
            .choice = model.choice.kind,
            .cvar_alpha = model.choice.cvar_alpha},
           {}, {});
  nn::validate(model.network);
  const nn::HeadSpec& head = model.network.head;
  if (model.support.atoms != model.head.atoms || head.outputs != model.head.outputs() ||
      head.side_inputs != model.head.side_inputs()) {
    throw InputError("the model's network, value head and support do not fit together");
  }
  const std::size_t count = env::describe_features(model.features).size();
  const auto window = static_cast<std::size_t>(model.features.window);
  const auto& forecast = model.forecast;
  if (forecast) require_consistent(*forecast);
  const bool fits = forecast ? forecast->features == count && forecast->encoder.window == window &&
                                   model.network.features == forecast->agent_inputs() && model.network.window == 1
                             : model.network.features == count && model.network.window == window;
  if (!fits) throw InputError("the model's features and window are not those that its network reads");
}

void require_consistent(const Forecast& forecast) {
  nn::validate(forecast.encoder);
  const auto is_feature = [&](std::size_t feature) { return feature < forecast.features; };
  const auto is_term = [&](ForecastTerm term) { return std::max(term.first, term.second) < forecast.features + 2; };
  const auto is_finite = [](const std::vector<float>& values, std::size_t size) {
    return values.size() == size && all_finite(values);
  };
  const std::size_t terms = forecast.terms.size();
  const nn::NetworkSpec& encoder = forecast.encoder;
  if (terms == 0 || !std::ranges::all_of(forecast.terms, is_term) ||
      !std::ranges::all_of(forecast.passed, is_feature) || !is_feature(forecast.sigma_feature) ||
      !is_finite(forecast.mean, terms) || !is_finite(forecast.ahead, terms) || !is_finite(forecast.log_scale, terms) ||
      !is_finite(forecast.scaler.centre, forecast.agent_inputs()) ||
      !is_finite(forecast.scaler.scale, forecast.agent_inputs()) ||
      forecast.quantiles.size() != forecast_levels.size() || encoder.features > forecast.features ||
      encoder.head.side_inputs != 0 || encoder.head.outputs != 1) {
    throw InputError("the parts of the model's forecast do not fit together");
  }
}

void require_weights(std::span<const std::vector<float>> arenas, const nn::NetworkSpec& network,
                     std::string_view what) {
  const std::size_t parameters = nn::parameter_layout(network).size();
  for (std::size_t index = 0; index < arenas.size(); ++index) {
    if (arenas[index].size() != parameters || !all_finite(arenas[index])) {
      throw InputError(fmt::format("the model's {} {} lacks {} finite weights", what, index, parameters));
    }
  }
}

void require_usable(const Model& model) {
  require_consistent(model);
  for (const std::vector<float>* part : {&model.scaler.centre, &model.scaler.scale}) {
    if (part->size() != feature_count(model) || !all_finite(*part)) {
      throw InputError("the model's scaler lacks a finite value for each feature");
    }
  }
  if (model.weights.empty()) throw InputError("the model has no trained seed");
  require_weights(model.weights, model.network, "seed");
  if (model.forecast) require_weights(model.forecast->encoder_weights, model.forecast->encoder, "encoder");
}

Model make_model(const AgentSpec& spec, const Support& support, const env::FeatureSettings& features,
                 const env::Scaler& scaler) {
  const PopulationShape shape = shape_of(spec);
  return {.network = shape.network,
          .head = shape.head,
          .support = support,
          .gamma = spec.agent.gamma,
          .choice = {spec.agent.choice, spec.agent.cvar_alpha},
          .long_only = spec.rules.long_only,
          .features = features,
          .scaler = scaler};
}

void require_features(const Model& model, const env::FeatureSettings& features) {
  if (model.features.window != features.window) {
    throw InputError(fmt::format(
        "the model was trained with features.window: {}, not {}. Set features.window as it was, or train anew",
        model.features.window, features.window));
  }
  require_same_list("features.set", model.features.set, features.set);
  require_same_list("features.extra", model.features.extra, features.extra);
  require_same_list("features.volatility_scaled", model.features.volatility_scaled, features.volatility_scaled);
}

void start_from(const Model& model, std::size_t index, AgentSpec& spec) {
  require_usable(model);
  const auto require_same = [](std::string_view what, const auto& saved, const auto& wanted) {
    if (saved == wanted) return;
    throw InputError(fmt::format("{} is {} in the model and {} here. Make them agree, or start from another model",
                                 what, saved, wanted));
  };
  PopulationShape shape = shape_of(spec);
  require_same("features.window", model.network.window, shape.network.window);
  require_same("the count of features", model.network.features, shape.network.features);
  require_same("agent.algorithm", to_string(model.head.algorithm), to_string(shape.head.algorithm));
  require_same("agent.atoms", model.head.atoms, shape.head.atoms);
  require_same("agent.dueling", model.head.dueling, shape.head.dueling);
  require_same("the use of market.stop_loss or take_profit", model.head.reads_profit, shape.head.reads_profit);
  require_same_network(model.network, shape.network);
  spec.initial_weights = model.weights[index % model.weights.size()];
  spec.agent.vmin = spec.agent.vmin.value_or(model.support.vmin);
  spec.agent.vmax = spec.agent.vmax.value_or(model.support.vmax);
}

void start_from(const Model& model, ForecastSettings& settings) {
  require_usable(model);
  if (!model.forecast) throw InputError("the model has no forecast to start from. Start from another model");
  require_same_network(model.forecast->encoder, encoder_network(settings));
  settings.scaler = model.scaler;
  settings.initial_encoders = model.forecast->encoder_weights;
}

}  // namespace barq::agent
