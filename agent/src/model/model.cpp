#include "barq/agent/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barq/nn/parameters.hpp"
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
  if (env::describe_features(model.features).size() != model.network.features ||
      static_cast<std::size_t>(model.features.window) != model.network.window) {
    throw InputError("the model's features and window are not those that its network reads");
  }
}

void require_usable(const Model& model) {
  require_consistent(model);
  for (const std::vector<float>* part : {&model.scaler.centre, &model.scaler.scale}) {
    if (part->size() != model.network.features || !all_finite(*part)) {
      throw InputError("the model's scaler lacks a finite value for each feature");
    }
  }
  if (model.weights.empty()) throw InputError("the model has no trained seed");
  const std::size_t parameters = nn::parameter_layout(model.network).size();
  for (std::size_t seed = 0; seed < model.weights.size(); ++seed) {
    if (model.weights[seed].size() != parameters || !all_finite(model.weights[seed])) {
      throw InputError(fmt::format("the model's seed {} lacks {} finite weights", seed, parameters));
    }
  }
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
  shape.network.initialisation = model.network.initialisation;
  if (shape.network != model.network) {
    throw InputError(first_difference(model.network, shape.network) + ". Make them agree, or start from another model");
  }
  spec.initial_weights = model.weights[index % model.weights.size()];
  spec.agent.vmin = spec.agent.vmin.value_or(model.support.vmin);
  spec.agent.vmax = spec.agent.vmax.value_or(model.support.vmax);
}

}  // namespace barq::agent
