#include <algorithm>
#include <cmath>
#include <numeric>

#include "resnet/image.hpp"

namespace barq::examples {
namespace {

constexpr int weight_bits = 22;  // Pillow's fixed point; its rounding shows in the logits

double filter_weight(double distance, Interpolation interpolation) {
  const double x = std::abs(distance);
  if (interpolation == Interpolation::bilinear) return std::max(1 - x, 0.0);
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? -0.5 * (((x - 5) * x + 8) * x - 4) : 0;
}

// Scales each line to `scaled` pixels and keeps `size` in the middle. The lines become columns, so two calls do both
// axes.
Image scale_lines(const Image& image, std::size_t scaled, std::size_t size, Interpolation interpolation) {
  const auto [height, width, channels] = image.shape;
  const double scale = static_cast<double>(width) / static_cast<double>(scaled);
  const double spread = std::max(scale, 1.0);
  const double reach = (interpolation == Interpolation::bilinear ? 1 : 2) * spread;
  const double margin = std::nearbyint(static_cast<double>(scaled - size) / 2);
  Image turned{{size, height, channels}};
  for (std::size_t x = 0; x < size; ++x) {
    const double centre = (margin + static_cast<double>(x) + 0.5) * scale;
    const auto first = static_cast<std::size_t>(std::max(std::floor(centre - reach + 0.5), 0.0));
    const auto end = std::min(static_cast<std::size_t>(std::floor(centre + reach + 0.5)), width);
    std::vector<double> weights;
    for (std::size_t at = first; at < end; ++at) {
      weights.push_back(filter_weight((static_cast<double>(at) - centre + 0.5) / spread, interpolation));
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight = std::round(std::ldexp(weight / total, weight_bits));
    for (std::size_t at = 0; at < height * channels; ++at) {
      const std::uint8_t* from = &image.values[(at / channels * width + first) * channels + at % channels];
      double sum = 0;
      for (std::size_t tap = 0; tap < weights.size(); ++tap) sum += weights[tap] * from[tap * channels];
      turned.values[x * height * channels + at] =
          static_cast<std::uint8_t>(std::clamp(std::round(std::ldexp(sum, -weight_bits)), 0.0, 255.0));
    }
  }
  return turned;
}

}  // namespace

Image scale_and_crop(const Image& image, std::size_t scaled, std::size_t size, Interpolation interpolation) {
  const std::size_t shorter = std::min(image.shape.height, image.shape.width);
  const Image turned = scale_lines(image, scaled * image.shape.width / shorter, size, interpolation);
  return scale_lines(turned, scaled * image.shape.height / shorter, size, interpolation);
}

}  // namespace barq::examples
