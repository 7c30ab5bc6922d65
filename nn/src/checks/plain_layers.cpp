#include "checks/plain_layers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "barq/kernels/random.hpp"
#include "checks/plain_network.hpp"

namespace barq::nn::plain {
namespace {

std::uint32_t scrambled(std::uint32_t word) {
  word = (word ^ (word >> 16)) * 0x85EBCA6BU;
  word = (word ^ (word >> 13)) * 0xC2B2AE35U;
  return word ^ (word >> 16);
}

}  // namespace

Rows conv(const Rows& input, const Arena& arena, const std::string& name, const Taps& taps) {
  const auto weight = arena[name + ".weight"];
  const auto bias = arena[name + ".bias"];
  const auto [steps, channels] = input.shape;
  Rows output{input.count, {kernels::ceil_div(steps, taps.stride), bias.size()}};
  for (std::size_t row = 0; row < input.count; ++row) {
    for (std::size_t step = 0; step < output.shape.steps; ++step) {
      double* sums = &output.at(row, step, 0);
      std::copy(bias.begin(), bias.end(), sums);
      for (std::size_t tap = 0; tap < taps.kernel; ++tap) {
        const std::size_t age = (output.shape.steps - 1 - step) * taps.stride + (taps.kernel - 1 - tap) * taps.dilation;
        for (std::size_t from = 0; from < channels && age < steps; ++from) {
          const double value = input.at(row, steps - 1 - age, from);
          const double* factors = &weight[(tap * channels + from) * bias.size()];
          for (std::size_t to = 0; to < bias.size(); ++to) sums[to] += value * factors[to];
        }
      }
    }
  }
  return output;
}

Rows pool(const Rows& input, std::size_t kernel, std::size_t stride, bool largest) {
  const auto [steps, channels] = input.shape;
  Rows output{input.count, {(steps - kernel) / stride + 1, channels}};
  for (std::size_t row = 0; row < input.count; ++row) {
    for (std::size_t step = 0; step < output.shape.steps; ++step) {
      const std::size_t last = steps - 1 - (output.shape.steps - 1 - step) * stride;
      for (std::size_t channel = 0; channel < channels; ++channel) {
        double most = input.at(row, last, channel);
        double sum = 0;
        for (std::size_t age = 0; age < kernel; ++age) {
          most = std::max(most, input.at(row, last - age, channel));
          sum += input.at(row, last - age, channel);
        }
        output.at(row, step, channel) = largest ? most : sum / static_cast<double>(kernel);
      }
    }
  }
  return output;
}

Rows batch_norm(Rows rows, const Arena& arena, const std::string& name) {
  const std::size_t channels = rows.shape.channels;
  const auto lines = static_cast<double>(rows.count * rows.shape.steps);
  std::vector<double>& values = rows.values;
  for (std::size_t channel = 0; channel < channels; ++channel) {
    double mean = arena[name + ".mean"][channel];
    double variance = arena[name + ".variance"][channel];
    if (arena.training) {
      mean = variance = 0;
      for (std::size_t i = channel; i < values.size(); i += channels) mean += values[i] / lines;
      for (std::size_t i = channel; i < values.size(); i += channels) variance += std::pow(values[i] - mean, 2) / lines;
    }
    const double scale = arena[name + ".gain"][channel] / std::sqrt(variance + batch_norm_epsilon);
    const double bias = arena[name + ".bias"][channel];
    for (std::size_t i = channel; i < values.size(); i += channels) values[i] = (values[i] - mean) * scale + bias;
  }
  return rows;
}

Rows dropout(Rows rows, const Arena& arena, const std::string& name, double rate) {
  if (!arena.training) return rows;
  const auto bits = [](double value) { return std::uint64_t{std::bit_cast<std::uint32_t>(static_cast<float>(value))}; };
  const auto key = arena[name + ".key"];
  const auto count = arena[name + ".count"];
  const auto salt = kernels::random_words(bits(key[0]) << 32 | bits(key[1]), static_cast<std::uint32_t>(count[1]),
                                          static_cast<std::uint32_t>(count[0]), 0);
  for (std::size_t i = 0; i < rows.values.size(); ++i) {
    const std::uint32_t word = scrambled(scrambled(static_cast<std::uint32_t>(i) ^ salt[0]) + salt[1]);
    rows.values[i] *= word < std::floor(rate * 0x1p32) ? 0 : 1 / (1 - rate);
  }
  return rows;
}

Rows embedding(const Rows& input, const Arena& arena, const std::string& name) {
  const std::size_t tokens = arena.layout->at(name).shape[0];
  const std::size_t width = arena.layout->at(name).shape[1];
  Rows output{input.count, {input.shape.steps, input.shape.channels * width}};
  for (std::size_t i = 0; i < input.values.size(); ++i) {
    for (std::size_t token = 0; token < tokens; ++token) {
      if (input.values[i] != static_cast<double>(token)) continue;
      std::copy_n(&arena[name][token * width], width, &output.values[i * width]);
    }
  }
  return output;
}

Rows gru(const Rows& input, const Arena& arena, const std::string& name) {
  const Rows own = dense(input, arena, name + ".input");
  const std::size_t width = own.shape.channels / 3;
  Rows output{input.count, {input.shape.steps, width}};
  Rows state{input.count, {1, width}};
  for (std::size_t step = 0; step < input.shape.steps; ++step) {
    const Rows carried = dense(state, arena, name + ".state");
    for (std::size_t row = 0; row < input.count; ++row) {
      const auto gate = [&](std::size_t at) {
        return 1 / (1 + std::exp(-own.at(row, step, at) - carried.at(row, 0, at)));
      };
      for (std::size_t unit = 0; unit < width; ++unit) {
        const std::size_t third = 2 * width + unit;
        const double candidate = std::tanh(own.at(row, step, third) + gate(unit) * carried.at(row, 0, third));
        output.at(row, step, unit) = state.at(row, 0, unit) =
            std::lerp(candidate, state.at(row, 0, unit), gate(width + unit));
      }
    }
  }
  return output;
}

}  // namespace barq::nn::plain
