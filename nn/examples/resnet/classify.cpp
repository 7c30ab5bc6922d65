#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <sstream>

#include "barq/nn/sampling.hpp"
#include "barq/nn/trainer.hpp"
#include "common/files.hpp"
#include "resnet/commands.hpp"
#include "resnet/model.hpp"

namespace barq::examples {
namespace {

std::vector<std::string> read_labels(const std::string& path, std::size_t classes) {
  std::vector<std::string> labels;
  std::istringstream text(read_text(path));
  for (std::string label; std::getline(text, label);) labels.push_back(label.substr(0, label.find('\r')));
  while (!labels.empty() && labels.back().empty()) labels.pop_back();
  if (labels.size() != classes) {
    throw InputError(
        fmt::format("{} has {} lines. Give it one for each of the {} classes", path, labels.size(), classes));
  }
  return labels;
}

}  // namespace

void classify_image(CommandLine& line) {
  std::string folder;
  std::string path;
  std::string labels_path;
  std::string logits_path;
  std::size_t top = 5;
  line.required("model", folder, "The folder of timm's resnet18, or one that `train` wrote");
  line.required("image", path, "A PNG or JPEG file");
  line.count("top", top, 1, "Classes to print");
  line.text("labels", labels_path, "A text file with each class's name on a line");
  line.text("logits", logits_path, "A new safetensors file for `logits` [classes]");
  line.device_options();
  if (!line.parse()) return;
  if (!logits_path.empty()) require_new_file(logits_path);

  const ResnetConfig config = read_resnet_config(folder);
  const auto labels = labels_path.empty() ? std::vector<std::string>() : read_labels(labels_path, config.classes);
  const auto scaled = static_cast<std::size_t>(static_cast<double>(config.size) / config.crop_share);
  const Image image = scale_and_crop(read_image(path, config.means.size()), scaled, config.size, config.interpolation);
  const Resnet resnet(config);
  const kernels::Device device = line.device();
  const std::vector<float> logits =
      nn::Predictor(device, resnet.network(), {device, resnet.load(folder)}).outputs(config.normalised(image.values));
  if (!logits_path.empty()) nn::save_tensors(logits_path, {{"logits", {{logits.size()}, logits}}});

  const std::vector<double> chances = nn::token_chances(logits, {});
  std::vector<std::size_t> ranked(logits.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::stable_sort(ranked.begin(), ranked.end(), [&](std::size_t a, std::size_t b) { return logits[a] > logits[b]; });
  ranked.resize(std::min(top, ranked.size()));
  for (const std::size_t index : ranked) {
    std::cout << fmt::format("{:5.1f}%  class {}{}\n", 100 * chances[index], index,
                             labels.empty() ? "" : "  " + labels[index]);
  }
}

}  // namespace barq::examples
