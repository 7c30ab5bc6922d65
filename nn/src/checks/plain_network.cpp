#include "checks/plain_network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <numeric>

namespace barq::nn::plain {
namespace {

double activated(double x, Activation kind) {
  switch (kind) {
    case Activation::relu:
      return std::max(x, 0.0);
    case Activation::leaky_relu:
      return x > 0 ? x : 0.01 * x;
    case Activation::gelu:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case Activation::silu:
      return x / (1 + std::exp(-x));
    case Activation::tanh:
      return std::tanh(x);
    default:
      return 1 / (1 + std::exp(-x));
  }
}

Rows self_attention(const Rows& input, const Arena& arena, const std::string& name, const AttentionSettings& settings) {
  const Rows shares = attention_shares(input, arena, name, settings);
  const Rows keys_and_values = dense(input, arena, name + ".key_value");
  const std::size_t steps = input.shape.steps;
  const std::size_t channels = keys_and_values.shape.channels / 2;
  Rows mixed{input.count, {steps, channels}};
  for (std::size_t index = 0; index < mixed.values.size(); ++index) {
    const std::size_t row = index / mixed.shape.size();
    const std::size_t channel = index % channels;
    const std::size_t head = channel / (channels / settings.heads);
    for (std::size_t key = 0; key < steps; ++key) {
      mixed.values[index] += shares.at(row, index / channels % steps, head * steps + key) *
                             keys_and_values.at(row, key, channels + channel);
    }
  }
  return dense(mixed, arena, name + ".output");
}

}  // namespace

Rows summed(Rows first, const Rows& second) {
  std::transform(first.values.begin(), first.values.end(), second.values.begin(), first.values.begin(), std::plus<>());
  return first;
}

Rows dense(const Rows& input, const Arena& arena, const std::string& name) {
  const auto weight = arena[name + ".weight"];
  const std::vector<double> zeros(weight.size() / input.shape.channels);
  const auto bias = arena.layout->find(name + ".bias") != nullptr ? arena[name + ".bias"] : std::span(zeros);
  const std::size_t inputs = input.shape.channels;
  Rows output{input.count, {input.shape.steps, bias.size()}};
  for (std::size_t step = 0; step < input.count * input.shape.steps; ++step) {
    double* sums = &output.values[step * bias.size()];
    std::copy(bias.begin(), bias.end(), sums);
    for (std::size_t from = 0; from < inputs; ++from) {
      const double value = input.values[step * inputs + from];
      for (std::size_t to = 0; to < bias.size(); ++to) sums[to] += value * weight[from * bias.size() + to];
    }
  }
  return output;
}

Rows activation(Rows rows, Activation kind) {
  for (double& value : rows.values) value = activated(value, kind);
  return rows;
}

Rows layer_norm(Rows rows, const Arena& arena, const std::string& name) {
  const auto gain = arena[name + ".gain"];
  const auto bias = arena[name + ".bias"];
  const auto count = static_cast<double>(gain.size());
  for (std::size_t first = 0; first < rows.values.size(); first += gain.size()) {
    const auto step = std::span(rows.values).subspan(first, gain.size());
    const double mean = std::accumulate(step.begin(), step.end(), 0.0) / count;
    for (double& value : step) value -= mean;
    const double deviation =
        std::sqrt(std::inner_product(step.begin(), step.end(), step.begin(), 0.0) / count + layer_norm_epsilon);
    for (std::size_t i = 0; i < step.size(); ++i) step[i] = step[i] / deviation * gain[i] + bias[i];
  }
  return rows;
}

Rows positions(Rows rows, const Arena& arena, const std::string& name) {
  const auto vectors = arena[name];
  for (std::size_t i = 0; i < rows.values.size(); ++i) rows.values[i] += vectors[i % vectors.size()];
  return rows;
}

Rows softmax(Rows rows, std::size_t group, double temperature) {
  for (std::size_t first = 0; first < rows.values.size(); first += group) {
    const auto values = std::span(rows.values).subspan(first, group);
    const double largest = *std::max_element(values.begin(), values.end());
    for (double& value : values) value = std::exp((value - largest) / temperature);
    const double total = std::accumulate(values.begin(), values.end(), 0.0);
    for (double& value : values) value /= total;
  }
  return rows;
}

Rows last_step(const Rows& input) {
  Rows last{input.count, {1, input.shape.channels}};
  for (std::size_t row = 0; row < input.count; ++row) {
    for (std::size_t c = 0; c < last.shape.channels; ++c) last.at(row, 0, c) = input.at(row, input.shape.steps - 1, c);
  }
  return last;
}

Rows attention_shares(const Rows& input, const Arena& arena, const std::string& name,
                      const AttentionSettings& settings) {
  const Rows queries = dense(input, arena, name + ".query");
  const Rows keys = dense(input, arena, name + ".key_value");
  const std::size_t steps = input.shape.steps;
  const std::size_t size = queries.shape.channels / settings.heads;
  Rows scores{input.count, {steps, settings.heads * steps}};
  for (std::size_t index = 0; index < scores.values.size(); ++index) {
    const std::size_t row = index / scores.shape.size();
    const std::size_t query = index / scores.shape.channels % steps;
    const std::size_t head = index / steps % settings.heads;
    const std::size_t key = index % steps;
    for (std::size_t c = head * size; c < (head + 1) * size; ++c) {
      scores.values[index] += queries.at(row, query, c) * keys.at(row, key, c);
    }
    if (settings.causal && key > query) scores.values[index] = -std::numeric_limits<double>::infinity();
  }
  return softmax(scores, steps, std::sqrt(static_cast<double>(size)));
}

Rows attention_block(const Rows& input, const Arena& arena, const std::string& name,
                     const AttentionSettings& settings) {
  const auto norm = [&](NormPlacement place, const Rows& rows, const char* part) {
    return settings.norm == place ? layer_norm(rows, arena, name + part) : rows;
  };
  const Rows attended = self_attention(norm(NormPlacement::pre, input, ".norm1"), arena, name, settings);
  const Rows middle = norm(NormPlacement::post, summed(input, attended), ".norm1");
  const Rows hidden =
      activation(dense(norm(NormPlacement::pre, middle, ".norm2"), arena, name + ".up"), settings.activation);
  return norm(NormPlacement::post, summed(middle, dense(hidden, arena, name + ".down")), ".norm2");
}

Rows encoder(const Rows& windows, const Arena& arena, const NetworkSpec& spec) {
  const EncoderSpec& settings = spec.encoder;
  if (settings.kind == EncoderKind::mlp) {
    Rows rows{windows.count, {1, windows.shape.size()}, windows.values};
    for (std::size_t index = 0; index <= settings.hidden.size(); ++index) {
      rows = activation(dense(rows, arena, fmt::format("encoder.dense{}", index)),
                        settings.activation.value_or(Activation::relu));
    }
    return rows;
  }
  Rows rows = positions(dense(windows, arena, "encoder.embed"), arena, "encoder.positions");
  for (std::size_t block = 0; block < settings.blocks; ++block) {
    rows = attention_block(rows, arena, fmt::format("encoder.block{}", block),
                           {.heads = settings.heads,
                            .causal = settings.causal,
                            .norm = settings.norm,
                            .activation = settings.activation.value_or(Activation::gelu)});
  }
  return settings.norm == NormPlacement::pre ? layer_norm(last_step(rows), arena, "encoder.norm") : last_step(rows);
}

Rows head(const Rows& encodings, const Rows& side_inputs, const Arena& arena, const HeadSpec& spec) {
  const std::size_t width = encodings.shape.channels;
  Rows rows{encodings.count, {side_inputs.shape.steps, width + spec.side_inputs}};
  for (std::size_t index = 0; index < rows.values.size(); ++index) {
    const std::size_t row = index / rows.shape.size();
    const std::size_t c = index % rows.shape.channels;
    rows.values[index] = c < width ? encodings.at(row, 0, c)
                                   : side_inputs.at(row, index / rows.shape.channels % rows.shape.steps, c - width);
  }
  for (std::size_t index = 0; index < spec.hidden.size(); ++index) {
    rows = activation(dense(rows, arena, fmt::format("head.hidden{}", index)), Activation::relu);
  }
  return dense(rows, arena, "head.output");
}

}  // namespace barq::nn::plain
