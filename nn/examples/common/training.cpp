#include "common/training.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <numeric>

namespace barq::examples {

void TrainingOptions::add_to(CommandLine& line) {
  line.text("out", out, "A new folder for the trained model");
  line.count("batch", batch, 1, "Examples in a step");
  line.number("learning-rate", learning_rate, "At the end of the warm-up, from where it falls along a cosine");
  line.number("weight-decay", weight_decay, "Of all parameters");
  line.count("seed", seed, 0, "Of new weights and of the examples' order");
  line.flag("profile", profile, "End with the time in each kernel; --out may then be left out");
  line.precision_option(precision);
  line.device_options();
}

std::optional<OutputFolder> TrainingOptions::prepare_output() const {
  if (!out.empty()) return std::make_optional<OutputFolder>(out);
  if (!profile) throw InputError("--out is missing. Name a new folder for the trained model");
  return std::nullopt;
}

nn::Trainer make_trainer(const kernels::Device& device, const nn::Network& network, std::span<const float> weights,
                         const nn::TrainerSettings& settings) {
  std::vector<Warning> warnings;
  nn::Trainer trainer(device, network, weights, settings, &warnings);
  for (const Warning& warning : warnings) std::cerr << "warning: " << warning.message << '\n';
  std::cout << fmt::format("{} parameters on {}\n", network.layout.trained_count(), device.info().name);
  return trainer;
}

void print_profile(const nn::Trainer& trainer) {
  // Labels that differ only in their digits are the same layer of several blocks.
  std::map<std::string, double> seconds;
  for (kernels::LaunchTime& launch : trainer.update().profile(3)) {
    const std::size_t layer = std::min(launch.label.find('('), launch.label.size());
    std::string rest = launch.label.substr(layer);
    std::erase_if(rest, [](char letter) { return letter >= '0' && letter <= '9'; });
    seconds[launch.label.substr(0, layer) + rest] += launch.seconds;
  }
  std::vector<std::pair<std::string, double>> ranked(seconds.begin(), seconds.end());
  std::sort(ranked.begin(), ranked.end(), [](auto& first, auto& second) { return first.second > second.second; });
  for (const auto& [label, time] : ranked) std::cout << fmt::format("{:10.3f} ms  {}\n", 1e3 * time, label);
}

std::vector<std::size_t> shuffled(std::size_t count, kernels::RandomStream& random) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t left = count; left > 1; --left) {
    std::swap(order[left - 1], order[random.below(static_cast<std::uint32_t>(left))]);
  }
  return order;
}

}  // namespace barq::examples
