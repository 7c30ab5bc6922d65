#include "barq/nn/layer_list.hpp"
#include "barq/nn/names.hpp"
#include "config/key_table.hpp"
#include "config/keys/layer_list.hpp"

namespace barq::scenarios {
namespace {

void add_layers_key(KeyTable& keys) {
  keys.add(
      "network.layers", layer_list_rule(),
      "Your own encoder, such as [conv: {width: 16, kernel: 3}, relu, max_pool: 2].",
      [](Scenario& scenario, const Value& value) { scenario.network.encoder.layers = read_layer_list(value); },
      [](const Scenario& scenario) { return write_layer_list(scenario.network.encoder.layers); });
  keys.derive_default("network.encoder", [](Scenario& scenario) {
    if (!scenario.network.encoder.layers.empty()) scenario.network.encoder.kind = nn::EncoderKind::layers;
  });
}

void add_head_key(KeyTable& keys) {
  using namespace rules;
  const Rule width = whole(1, widest_layer);
  const Rule widths = list(width, 0, most_layers);
  keys.add(
      "network.head_width", any_of({width, widths}), "The head's hidden layer, or a list of several.",
      [widths](Scenario& scenario, const Value& value) {
        using Widths = std::vector<std::size_t>;
        scenario.network.head.hidden = value.is_list() ? read_field<Widths>(widths, value) : Widths{as_whole(value)};
      },
      [widths](const Scenario& scenario) {
        const auto& hidden = scenario.network.head.hidden;
        return hidden.size() == 1 ? to_value(hidden.front()) : write_field(widths, hidden);
      });
}

}  // namespace

void add_network_keys(KeyTable& keys) {
  using namespace rules;
  using nn::EncoderKind;
  using nn::Initialisation;
  keys.section("network", "An encoder reads the window, and a head turns its result and the position into returns.");
  keys.add("network.encoder", BARQ_FIELD(network.encoder.kind), choice<EncoderKind>(),
           "The kind of encoder. A scenario that lists `layers` need not name it.");
  keys.add("network.width", BARQ_FIELD(network.encoder.width), whole(1, widest_layer),
           "Channels in the encoder, and the size of its result.");
  keys.add("network.heads", BARQ_FIELD(network.encoder.heads), whole(1, 256), "Attention heads.");
  keys.add("network.key_size", BARQ_FIELD(network.encoder.key_size), whole(1, 1024).or_auto(),
           "The size of one head's keys; auto is width / heads.");
  keys.add("network.blocks", BARQ_FIELD(network.encoder.blocks), whole(1, most_layers),
           "Attention blocks, convolutions, residual blocks or GRUs.");
  keys.add("network.hidden", BARQ_FIELD(network.encoder.hidden), list(whole(1, widest_layer), 0, most_layers),
           "The mlp's layers before the one of `width`.");
  keys.add("network.kernel", BARQ_FIELD(network.encoder.kernel), whole(1, env::max_window),
           "Bars that a convolution reads.");
  keys.add("network.causal", BARQ_FIELD(network.encoder.causal), truth(),
           "Whether a bar attends only to itself and earlier bars of the window.");
  keys.add("network.norm", BARQ_FIELD(network.encoder.norm), choice<nn::NormPlacement>(),
           "Whether an attention block normalises before each branch or after its sum.");
  keys.add("network.activation", BARQ_FIELD(network.encoder.activation), activation_rule().or_auto(),
           "auto is gelu in attention blocks and relu elsewhere.");
  keys.add("network.dropout", BARQ_FIELD(network.encoder.dropout), number(0, 1).below_max(),
           "The share of values set to zero in training.");
  add_layers_key(keys);
  add_head_key(keys);
  keys.add("network.initialisation", BARQ_FIELD(network.initialisation), choice<Initialisation>(),
           "How weight matrices start.");
  keys.require([](const Scenario& scenario) { nn::encoder_layers(scenario.network_spec()); });
}

}  // namespace barq::scenarios
