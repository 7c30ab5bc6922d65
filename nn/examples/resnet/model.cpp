#include "resnet/model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/atomic_file.hpp"
#include "common/files.hpp"

namespace barq::examples {
namespace {

ResnetConfig parse_resnet_config(const nlohmann::json& json) {
  if (const std::string name = json.value("architecture", "missing"); name != "resnet18") {
    throw InputError(fmt::format("architecture is {}. Use timm's resnet18", name));
  }
  const nlohmann::json arguments = json.value("model_args", nlohmann::json::object());
  for (const auto& [key, value] : arguments.items()) {
    if (key == "in_chans" || key == "num_classes" || (key == "global_pool" && value == "avg")) continue;
    throw InputError(fmt::format("model_args sets {} to {}. Use a plain resnet18", key, value.dump()));
  }
  if (const std::string pool = json.value("global_pool", "avg"); pool != "avg") {
    throw InputError(fmt::format("global_pool is {}. Use a model with avg", pool));
  }
  const nlohmann::json& images = json.at("pretrained_cfg");
  const auto input = images.at("input_size").get<std::array<std::size_t, 3>>();
  const auto filter = images.at("interpolation").get<std::string>();
  ResnetConfig config{.classes = json_size(json, "num_classes", 1 << 20),
                      .size = input[1],
                      .crop_share = images.at("crop_pct").get<double>(),
                      .interpolation = filter == "bilinear" ? Interpolation::bilinear : Interpolation::bicubic,
                      .means = images.at("mean").get<std::vector<float>>(),
                      .deviations = images.at("std").get<std::vector<float>>(),
                      .small_stem = json.value("small_stem", false)};
  const auto require = [&](const char* key, bool holds, const char* mend) {
    if (!holds) throw InputError(fmt::format("{} is {}. Make it {}", key, images.at(key).dump(), mend));
  };
  require("input_size", (input[0] == 1 || input[0] == 3) && input[1] == input[2] && input[1] > 0 && input[1] <= 4096,
          "1 or 3 channels of a square of up to 4096");
  require("interpolation", filter == "bilinear" || filter == "bicubic", "bilinear or bicubic");
  require("crop_pct", config.crop_share >= 0.1 && config.crop_share <= 1, "between 0.1 and 1");
  require("crop_mode", images.value("crop_mode", "center") == "center", "center");
  require("mean", config.means.size() == input[0], "a number for each channel");
  require("std", config.deviations.size() == input[0] && std::ranges::min(config.deviations) > 0,
          "a number above 0 for each channel");
  return config;
}

}  // namespace

std::vector<float> ResnetConfig::normalised(std::span<const std::uint8_t> values) const {
  std::vector<float> inputs(values.size());
  for (std::size_t channel = 0; channel < means.size(); ++channel) {
    const float scale = 1 / (255 * deviations[channel]);
    const float shift = means[channel] / deviations[channel];
    for (std::size_t at = channel; at < values.size(); at += means.size())
      inputs[at] = static_cast<float>(values[at]) * scale - shift;
  }
  return inputs;
}

ResnetConfig read_resnet_config(const std::filesystem::path& folder) {
  return read_json(folder / "config.json", parse_resnet_config);
}

Resnet::Resnet(ResnetConfig config)
    : config_(std::move(config)), network_{.encoder = nn::Sequence(config_.input().shape())} {
  nn::Sequence& layers = network_.encoder;
  const nn::ImageTaps stem = config_.small_stem ? nn::ImageTaps{3, 1, 1} : nn::ImageTaps{7, 2, 3};
  nn::ImageShape image = add_conv(layers, "conv1", "bn1", config_.input(), stem, 64);
  layers.add(nn::activation(image.shape(), nn::Activation::relu));
  if (!config_.small_stem) {
    const nn::ImageTaps pool{3, 2, 1};
    layers.add(nn::max_pool_2d(image, pool));
    image = pool.output(image, image.channels);
  }
  for (std::size_t block = 0; block < 8; ++block) {
    image = add_block(fmt::format("layer{}.{}.", block / 2 + 1, block % 2), image, std::size_t{64} << block / 2);
  }
  layers.add(nn::average_pool(image.shape(), image.shape().steps, 1));
  layers.add(nn::dense(network_.layout, "fc", layers.output_shape(), {.outputs = config_.classes}));
  links_.push_back({"fc.weight", "fc.weight", {config_.classes, image.channels}, {1, 0}});
  links_.push_back({"fc.bias", "fc.bias", {config_.classes}});
}

nn::ImageShape Resnet::add_conv(nn::Sequence& layers, const std::string& conv, const std::string& norm,
                                nn::ImageShape input, const nn::ImageTaps& taps, std::size_t channels) {
  layers.add(nn::conv_2d(network_.layout, conv, input, taps, {.outputs = channels, .bias = false}));
  layers.add(nn::batch_norm(network_.layout, norm, layers.output_shape()));
  links_.push_back(
      {conv + ".weight", conv + ".weight", {channels, input.channels, taps.kernel, taps.kernel}, {2, 3, 1, 0}});
  links_.push_back({norm + ".gain", norm + ".weight", {channels}});
  links_.push_back({norm + ".bias", norm + ".bias", {channels}});
  links_.push_back({norm + ".mean", norm + ".running_mean", {channels}});
  links_.push_back({norm + ".variance", norm + ".running_var", {channels}});
  return taps.output(input, channels);
}

nn::ImageShape Resnet::add_block(const std::string& name, nn::ImageShape input, std::size_t channels) {
  const std::size_t stride = channels == input.channels ? 1 : 2;
  nn::Sequence body(input.shape());
  const nn::ImageShape output = add_conv(body, name + "conv1", name + "bn1", input, {3, stride, 1}, channels);
  body.add(nn::activation(output.shape(), nn::Activation::relu));
  add_conv(body, name + "conv2", name + "bn2", output, {3, 1, 1}, channels);
  nn::Sequence shortcut(input.shape());
  if (stride > 1) add_conv(shortcut, name + "downsample.0", name + "downsample.1", input, {1, stride, 0}, channels);
  network_.encoder.add(nn::residual(body, shortcut));
  network_.encoder.add(nn::activation(output.shape(), nn::Activation::relu));
  return output;
}

std::vector<float> Resnet::load(const std::filesystem::path& folder) const {
  std::vector<float> weights(network_.layout.size());
  const nn::WeightFile file(folder / "model.safetensors");
  for (const std::string& name : file.names()) {
    if (name.ends_with("num_batches_tracked") || std::ranges::count(links_, name, &nn::TensorLink::tensor) > 0)
      continue;
    throw InputError(fmt::format("{} has a tensor {}, which a resnet18 lacks. Use the files of one model",
                                 file.path().string(), name));
  }
  nn::load_weights(file, network_.layout, links_, weights);
  return weights;
}

void Resnet::save(const std::filesystem::path& folder, std::span<const float> weights) const {
  nn::save_weights(folder / "model.safetensors", network_.layout, links_, weights);
  const nlohmann::json images{
      {"input_size", {config_.means.size(), config_.size, config_.size}},
      {"interpolation", config_.interpolation == Interpolation::bilinear ? "bilinear" : "bicubic"},
      {"crop_pct", config_.crop_share},
      {"mean", config_.means},
      {"std", config_.deviations}};
  const nlohmann::json config{{"architecture", "resnet18"},
                              {"num_classes", config_.classes},
                              {"small_stem", config_.small_stem},
                              {"pretrained_cfg", images}};
  base::write_atomically(folder / "config.json", config.dump(2));
}

}  // namespace barq::examples
