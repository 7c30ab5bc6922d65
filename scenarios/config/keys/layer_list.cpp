#include "config/keys/layer_list.hpp"

#include <algorithm>
#include <string>

#include "barq/env/features.hpp"
#include "barq/nn/names.hpp"
#include "config/fields.hpp"
#include "nn/layer_kinds.hpp"

namespace barq::scenarios {
namespace {

using nn::LayerKind;

const Rule& layer_kind_names() {
  static const Rule names = rules::choice<LayerKind>();
  return names;
}

const Rule& one_layer_rule();

Rule layer_size_rule(std::string_view name) {
  const nn::SizeUnit unit = nn::layer_size(name).unit;
  return rules::whole(1, unit == nn::SizeUnit::channels ? widest_layer
                         : unit == nn::SizeUnit::steps  ? env::max_window
                                                        : 256);
}

/// Whether a lone number says all that there is to say of this kind.
bool has_only_shorthand(const nn::LayerDeclaration& layer) {
  return !layer.shorthand.empty() && layer.required.size() + layer.optional.size() == 1;
}

Rule layer_sizes_rule(const nn::LayerDeclaration& layer) {
  if (has_only_shorthand(layer)) return layer_size_rule(layer.shorthand);
  std::vector<Rule> fields;
  fields.reserve(layer.required.size() + layer.optional.size());
  for (const std::string_view name : layer.required)
    fields.push_back(layer_size_rule(name).named(std::string(name), true));
  for (const std::string_view name : layer.optional) fields.push_back(layer_size_rule(name).named(std::string(name)));
  const Rule all = rules::record(fields);
  return layer.shorthand.empty() ? all : rules::any_of({layer_size_rule(layer.shorthand), all});
}

Rule make_layer_rule() {
  using namespace rules;
  std::vector<std::string> bare = activation_rule().words;
  std::vector<Rule> with_settings;
  for (const nn::LayerDeclaration& layer : nn::layer_declarations()) {
    const std::string& word = word_of(layer_kind_names(), static_cast<int>(layer.kind));
    if (layer.kind == LayerKind::dropout) {
      with_settings.push_back(number(0, 1).below_max().named(word));
    } else if (layer.kind == LayerKind::residual) {
      with_settings.push_back(list(reference("a layer", one_layer_rule), 1, most_layers).named(word));
    } else if (layer.kind != LayerKind::activation) {
      if (layer.required.empty()) bare.push_back(word);
      if (!layer.required.empty() || !layer.optional.empty())
        with_settings.push_back(layer_sizes_rule(layer).named(word));
    }
  }
  return any_of({words(bare), one_field_of(with_settings)});
}

const Rule& one_layer_rule() {
  static const Rule rule = make_layer_rule();
  return rule;
}

nn::LayerSpec read_one_layer(const Value& item) {
  const std::string& word = item.is_mapping() ? item.items.front().name : item.text;
  const Rule activations = activation_rule();
  if (std::count(activations.words.begin(), activations.words.end(), word) > 0) {
    return {.kind = LayerKind::activation, .activation = static_cast<nn::Activation>(code_of(activations, word))};
  }
  nn::LayerSpec layer{.kind = static_cast<LayerKind>(code_of(layer_kind_names(), word))};
  if (!item.is_mapping()) return layer;
  const Value& settings = item.items.front();
  if (layer.kind == LayerKind::residual) {
    layer.layers = read_layer_list(settings);
  } else if (layer.kind == LayerKind::dropout) {
    layer.rate = as_number(settings);
  } else if (settings.is_scalar()) {
    layer.*nn::layer_size(nn::declaration_of(layer.kind).shorthand).member = as_whole(settings);
  } else {
    for (const auto& [key, member, unit] : nn::layer_sizes) {
      if (const Value* size = settings.find(key)) layer.*member = as_whole(*size);
    }
  }
  return layer;
}

Value write_one_layer(const nn::LayerSpec& layer) {
  if (layer.kind == LayerKind::activation) {
    return Value::word(word_of(activation_rule(), static_cast<int>(layer.activation)));
  }
  const std::string& word = word_of(layer_kind_names(), static_cast<int>(layer.kind));
  if (layer.kind == LayerKind::residual) return Value::mapping(word, write_layer_list(layer.layers));
  if (layer.kind == LayerKind::dropout) return Value::mapping(word, to_value(layer.rate));
  if (const nn::LayerDeclaration& declared = nn::declaration_of(layer.kind); has_only_shorthand(declared)) {
    return Value::mapping(word, to_value(std::uint64_t{layer.*nn::layer_size(declared.shorthand).member}));
  }
  const nn::LayerSpec defaults;
  Value settings = Value::mapping();
  for (const auto& [key, member, unit] : nn::layer_sizes) {
    if (layer.*member != defaults.*member) settings.add(key, to_value(std::uint64_t{layer.*member}));
  }
  return settings.items.empty() ? Value::word(word) : Value::mapping(word, settings);
}

}  // namespace

Rule activation_rule() { return rules::choice<nn::Activation>(); }

Rule layer_list_rule() { return rules::list(rules::reference("a layer", one_layer_rule), 0, most_layers); }

std::vector<nn::LayerSpec> read_layer_list(const Value& list) {
  std::vector<nn::LayerSpec> layers(list.items.size());
  std::transform(list.items.begin(), list.items.end(), layers.begin(), read_one_layer);
  return layers;
}

Value write_layer_list(const std::vector<nn::LayerSpec>& layers) {
  Value list = Value::list();
  for (const nn::LayerSpec& layer : layers) list.items.push_back(write_one_layer(layer));
  return list;
}

}  // namespace barq::scenarios
