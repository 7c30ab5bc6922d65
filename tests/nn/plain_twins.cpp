#include "plain_twins.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

namespace barq::nn::plain {
namespace {

// [positions][taps * channels]
Rows unfolded(const Rows& input, ImageShape image, const ImageTaps& taps, double padding) {
  const ImageShape output = taps.output(image, taps.kernel * taps.kernel * image.channels);
  Rows patches{input.count, output.shape()};
  for (std::size_t index = 0; index < patches.values.size(); ++index) {
    const std::size_t tap = index % output.channels / image.channels;
    const std::size_t position = index / output.channels % patches.shape.steps;
    // Places in the padding wrap around to huge numbers.
    const std::size_t y = position / output.width * taps.stride + tap / taps.kernel - taps.padding;
    const std::size_t x = position % output.width * taps.stride + tap % taps.kernel - taps.padding;
    patches.values[index] = y < image.height && x < image.width
                                ? input.at(index / patches.shape.size(), y * image.width + x, index % image.channels)
                                : padding;
  }
  return patches;
}

void rotate(Rows& rows, std::size_t heads, const SelfAttentionSettings& settings) {
  const std::size_t half = settings.key_size / 2;
  for (std::size_t line = 0; line < rows.count * rows.shape.steps && settings.rotary_base > 0; ++line) {
    for (std::size_t pair = 0; pair < heads * half; ++pair) {
      double* first = &rows.values[line * rows.shape.channels + pair / half * settings.key_size + pair % half];
      const double turn = std::pow(settings.rotary_base, -static_cast<double>(pair % half) / static_cast<double>(half));
      const auto turned =
          std::complex(first[0], first[half]) * std::polar(1.0, static_cast<double>(line % rows.shape.steps) * turn);
      first[0] = turned.real();
      first[half] = turned.imag();
    }
  }
}

}  // namespace

Rows conv_2d(const Rows& input, const Arena& arena, const std::string& name, ImageShape image, const ImageTaps& taps) {
  return dense(unfolded(input, image, taps, 0), arena, name);
}

Rows pool_2d(const Rows& input, ImageShape image, const ImageTaps& taps, bool largest) {
  const Rows patches = unfolded(input, image, taps, largest ? -std::numeric_limits<double>::infinity() : 0);
  const std::size_t count = taps.kernel * taps.kernel;
  return pool({input.count, {patches.shape.steps * count, image.channels}, patches.values}, count, count, largest);
}

Rows rms_norm(Rows rows, const Arena& arena, const std::string& name, double epsilon) {
  const auto gain = arena[name + ".gain"];
  for (std::size_t first = 0; first < rows.values.size(); first += gain.size()) {
    const auto step = std::span(rows.values).subspan(first, gain.size());
    double mean = 0;
    for (const double value : step) mean += value * value / static_cast<double>(step.size());
    for (std::size_t i = 0; i < step.size(); ++i) step[i] *= gain[i] / std::sqrt(mean + epsilon);
  }
  return rows;
}

Rows gated_feed_forward(const Rows& input, const Arena& arena, const std::string& name, Activation kind) {
  Rows hidden = activation(dense(input, arena, name + ".gate"), kind);
  const Rows up = dense(input, arena, name + ".up");
  for (std::size_t i = 0; i < up.values.size(); ++i) hidden.values[i] *= up.values[i];
  return dense(hidden, arena, name + ".down");
}

Rows tied_dense(const Rows& input, const Arena& arena, const std::string& table) {
  const auto vectors = arena[table];
  const std::size_t width = input.shape.channels;
  const std::size_t tokens = vectors.size() / width;
  Rows output{input.count, {input.shape.steps, tokens}};
  for (std::size_t i = 0; i < output.values.size(); ++i) {
    for (std::size_t c = 0; c < width; ++c) {
      output.values[i] += input.values[i / tokens * width + c] * vectors[i % tokens * width + c];
    }
  }
  return output;
}

Rows learned_positions(Rows rows, const Arena& arena, const std::string& name) {
  const auto vectors = arena[name];
  for (std::size_t i = 0; i < rows.values.size(); ++i) rows.values[i] += vectors[i % rows.shape.size()];
  return rows;
}

Rows grouped_attention(const Rows& input, const Arena& arena, const std::string& name,
                       const SelfAttentionSettings& settings) {
  Rows queries = dense(input, arena, name + ".query");
  Rows keys = dense(input, arena, name + ".key_value");
  rotate(queries, settings.heads, settings);
  rotate(keys, settings.key_heads, settings);
  const std::size_t size = settings.key_size;
  const std::size_t steps = input.shape.steps;
  Rows mixed{input.count, queries.shape};
  for (std::size_t at = 0; at < mixed.values.size(); at += size) {
    const std::size_t row = at / mixed.shape.size();
    const std::size_t key = at / size % settings.heads / (settings.heads / settings.key_heads) * size;
    Rows scores{1, {1, settings.causal ? at / mixed.shape.channels % steps + 1 : steps}};
    for (std::size_t step = 0; step < scores.values.size(); ++step) {
      for (std::size_t c = 0; c < size; ++c)
        scores.values[step] += queries.values[at + c] * keys.at(row, step, key + c);
    }
    const Rows shares = softmax(scores, scores.values.size(), std::sqrt(static_cast<double>(size)));
    for (std::size_t step = 0; step < shares.values.size(); ++step) {
      for (std::size_t c = 0; c < size; ++c) {
        mixed.values[at + c] += shares.values[step] * keys.at(row, step, settings.key_heads * size + key + c);
      }
    }
  }
  return dense(mixed, arena, name + ".output");
}

}  // namespace barq::nn::plain
