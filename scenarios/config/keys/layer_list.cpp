#include "config/keys/layer_list.hpp"

#include <algorithm>
#include <string>

#include "barq/env/features.hpp"
#include "barq/nn/names.hpp"
#include "config/fields.hpp"

namespace barq::scenarios {
namespace {

using nn::LayerKind;

const Rule& layer_kind_names() {
  static const Rule names = rules::choice<LayerKind>();
  return names;
}

const Rule& one_layer_rule();

Rule make_layer_rule() {
  using namespace rules;
  std::vector<std::string> bare = activation_rule().words;
  using enum LayerKind;
  for (const LayerKind kind : {layer_norm, batch_norm, positions, flatten, last, max_pool, average_pool, attention}) {
    bare.push_back(word_of(layer_kind_names(), static_cast<int>(kind)));
  }

  const Rule width = whole(1, widest_layer);
  const Rule steps = whole(1, env::max_window);
  const Rule pool = any_of({steps, record({steps.named("kernel"), steps.named("stride")})});
  return any_of(
      {words(bare),
       one_field_of({width.named("dense"),
                     record({width.named("width", true), steps.named("kernel", true), steps.named("stride"),
                             steps.named("dilation")})
                         .named("conv"),
                     pool.named("max_pool"), pool.named("average_pool"), number(0, 1).below_max().named("dropout"),
                     record({whole(1, 256).named("heads")}).named("attention"),
                     list(reference("a layer", one_layer_rule), 1, most_layers).named("residual")})});
}

const Rule& one_layer_rule() {
  static const Rule rule = make_layer_rule();
  return rule;
}

/// The keys that a layer's mapping may hold.
constexpr std::pair<const char*, std::size_t nn::LayerSpec::*> layer_sizes[] = {{"width", &nn::LayerSpec::width},
                                                                                {"kernel", &nn::LayerSpec::kernel},
                                                                                {"stride", &nn::LayerSpec::stride},
                                                                                {"dilation", &nn::LayerSpec::dilation},
                                                                                {"heads", &nn::LayerSpec::heads}};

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
    (layer.kind == LayerKind::dense ? layer.width : layer.kernel) = as_whole(settings);
  } else {
    for (const auto& [key, member] : layer_sizes) {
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
  if (layer.kind == LayerKind::dense) return Value::mapping(word, to_value(std::uint64_t{layer.width}));
  const nn::LayerSpec defaults;
  Value settings = Value::mapping();
  for (const auto& [key, member] : layer_sizes) {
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
