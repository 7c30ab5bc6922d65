#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <type_traits>

#include "barq/nn/names.hpp"
#include "model/model_rules.hpp"
#include "nn/layer_kinds.hpp"

namespace barq::agent {
namespace {

using SettingsJson = nlohmann::json;

// Calls `field(key, member)` for each member of a struct, which serves both to write and to read it. A member that
// came after format 1 is `field(key, member, value in format 1)`: a file holds it only when it has another value.
template <typename T, typename Field>
void each_field(T& value, Field field) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, Model>) {
    field("network", value.network);
    field("value_head", value.head);
    field("support", value.support);
    field("gamma", value.gamma);
    field("choice", value.choice.kind);
    field("cvar_alpha", value.choice.cvar_alpha);
    field("long_only", value.long_only);
    field("features", value.features);
    field("forecast", value.forecast, std::nullopt);
  } else if constexpr (std::is_same_v<Plain, Forecast>) {
    field("features", value.features);
    field("terms", value.terms);
    field("mean", value.mean);
    field("ahead", value.ahead);
    field("log_scale", value.log_scale);
    field("quantiles", value.quantiles);
    field("encoder", value.encoder);
    field("sigma_feature", value.sigma_feature);
    field("sigma_centre", value.sigma_centre);
    field("sigma_deviation", value.sigma_deviation);
    field("passed", value.passed);
    field("move_unit", value.move_unit);
    field("input_centre", value.scaler.centre);
    field("input_scale", value.scaler.scale);
    field("bars", value.findings.bars);
    field("degrees", value.findings.degrees);
    field("models", value.findings.models);
    field("mean_over_centre", value.findings.mean_over_centre);
    field("skewed", value.findings.skewed);
    field("shares", value.findings.features);
    field("engine", value.findings.engine);
    field("warnings", value.findings.warnings);
  } else if constexpr (std::is_same_v<Plain, Warning>) {
    field("code", value.code);
    field("message", value.message);
  } else if constexpr (std::is_same_v<Plain, ForecastTerm>) {
    field("first", value.first);
    field("second", value.second);
  } else if constexpr (std::is_same_v<Plain, ForecastFindings::Candidate>) {
    field("name", value.name);
    field("weight", value.weight);
    field("gain", value.gain);
  } else if constexpr (std::is_same_v<Plain, ForecastFindings::Share>) {
    field("name", value.name);
    field("share", value.share);
  } else if constexpr (std::is_same_v<Plain, ValueHead>) {
    field("algorithm", value.algorithm);
    field("atoms", value.atoms);
    field("dueling", value.dueling);
    field("reads_profit", value.reads_profit);
  } else if constexpr (std::is_same_v<Plain, Support>) {
    field("vmin", value.vmin);
    field("vmax", value.vmax);
    field("atoms", value.atoms);
  } else if constexpr (std::is_same_v<Plain, env::FeatureSettings>) {
    field("window", value.window);
    field("set", value.set);
    field("extra", value.extra);
    field("volatility_scaled", value.volatility_scaled);
    field("horizon", value.horizon, std::size_t{0});
  } else if constexpr (std::is_same_v<Plain, nn::NetworkSpec>) {
    field("window", value.window);
    field("features", value.features);
    field("encoder", value.encoder);
    field("head", value.head);
    field("initialisation", value.initialisation);
  } else if constexpr (std::is_same_v<Plain, nn::HeadSpec>) {
    field("side_inputs", value.side_inputs);
    field("hidden", value.hidden);
    field("outputs", value.outputs);
  } else if constexpr (std::is_same_v<Plain, nn::EncoderSpec>) {
    field("kind", value.kind);
    field("width", value.width);
    field("heads", value.heads);
    field("key_size", value.key_size);
    field("blocks", value.blocks);
    field("hidden", value.hidden);
    field("kernel", value.kernel);
    field("causal", value.causal);
    field("norm", value.norm);
    field("activation", value.activation);
    field("dropout", value.dropout);
    field("layers", value.layers);
  } else {
    static_assert(std::is_same_v<Plain, nn::LayerSpec>);
    field("kind", value.kind);
    for (const nn::LayerSize& size : nn::layer_sizes) field(size.name, value.*size.member);
    field("rate", value.rate);
    field("activation", value.activation);
    field("layers", value.layers);
  }
}

template <typename T>
constexpr bool is_plain_value = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

template <typename T>
constexpr bool is_optional_value = requires(T value) {
  value.has_value();
};

template <typename T>
constexpr bool is_list_value = requires(T value) {
  value.emplace_back();
};

template <typename T>
SettingsJson encode_setting(const T& value) {
  if constexpr (is_plain_value<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (is_optional_value<T>) {
    return value ? encode_setting(*value) : SettingsJson();
  } else if constexpr (is_list_value<T>) {
    SettingsJson list = SettingsJson::array();
    for (const auto& item : value) list.push_back(encode_setting(item));
    return list;
  } else {
    SettingsJson object;
    each_field(value, [&](const char* key, const auto& member, const auto&... in_format_1) {
      if (!(... || (member == in_format_1))) object[key] = encode_setting(member);
    });
    return object;
  }
}

template <typename T>
void decode_setting(const SettingsJson& json, T& value, std::string_view key, int depth) {
  constexpr int deepest = 64;
  const auto require = [&](bool holds) {
    if (!holds) throw InputError(fmt::format("its setting {} is not valid", key));
  };
  require(depth < deepest);
  if constexpr (is_plain_value<T>) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      require(json.is_number_unsigned() && json.get<std::uint64_t>() <= std::numeric_limits<std::int32_t>::max());
    }
    json.get_to(value);
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(value);
    const auto found = std::find(names.begin(), names.end(), json.get<std::string>());
    require(found != names.end());
    value = static_cast<T>(found - names.begin());
  } else if constexpr (is_optional_value<T>) {
    if (!json.is_null()) decode_setting(json, value.emplace(), key, depth);
  } else if constexpr (is_list_value<T>) {
    require(json.is_array());
    value.clear();
    for (const SettingsJson& item : json) decode_setting(item, value.emplace_back(), key, depth + 1);
  } else {
    each_field(value, [&](const char* name, auto& member, const auto&... in_format_1) {
      ((member = in_format_1), ...);
      if (sizeof...(in_format_1) == 0 || json.contains(name)) decode_setting(json.at(name), member, name, depth + 1);
    });
  }
}

std::string differing_setting(const SettingsJson& saved, const SettingsJson& wanted, const std::string& path) {
  if (!saved.is_object() || !wanted.is_object()) {
    return fmt::format("{} is {} in the model and {} here", path, saved.dump(), wanted.dump());
  }
  SettingsJson both = wanted;
  both.update(saved);
  for (const auto& item : both.items()) {
    const SettingsJson one = saved.value(item.key(), SettingsJson());
    const SettingsJson other = wanted.value(item.key(), SettingsJson());
    if (one != other) return differing_setting(one, other, path + "." + item.key());
  }
  return {};
}

template <typename T>
std::string to_settings(const T& value) {
  return encode_setting(value).dump(-1, ' ', false, SettingsJson::error_handler_t::replace);
}

template <typename T>
T from_settings(const std::string& json) {
  T value;
  try {
    decode_setting(SettingsJson::parse(json), value, "model", 0);
  } catch (const SettingsJson::exception& error) {
    throw InputError(fmt::format("its settings are wrong ({})", error.what()));
  }
  return value;
}

}  // namespace

std::string settings_json(const Model& model) { return to_settings(model); }
std::string settings_json(const Forecast& forecast) { return to_settings(forecast); }
Model parse_settings(const std::string& json) { return from_settings<Model>(json); }
Forecast parse_forecast_settings(const std::string& json) { return from_settings<Forecast>(json); }

std::string first_difference(const nn::NetworkSpec& saved, const nn::NetworkSpec& wanted) {
  return differing_setting(encode_setting(saved), encode_setting(wanted), "network");
}

}  // namespace barq::agent
