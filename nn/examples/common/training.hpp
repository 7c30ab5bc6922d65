#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "barq/kernels/random.hpp"
#include "barq/nn/trainer.hpp"
#include "common/command_line.hpp"
#include "common/files.hpp"

namespace barq::examples {

/// What both `train` commands take.
struct TrainingOptions {
  std::size_t batch = 0;
  double learning_rate = 0;
  double weight_decay = 0;
  std::size_t seed = 1;
  nn::Precision precision = nn::Precision::automatic;
  std::string out;
  bool profile = false;

  void add_to(CommandLine& line);

  /// Before training, so that it fails early.
  [[nodiscard]] std::optional<OutputFolder> prepare_output() const;
};

/// Prints the engine's warnings.
nn::Trainer make_trainer(const kernels::Device& device, const nn::Network& network, std::span<const float> weights,
                         const nn::TrainerSettings& settings);

/// The device's time in each kernel of an update. It goes on training, so call it last.
void print_profile(const nn::Trainer& trainer);

/// The numbers below `count`, shuffled.
std::vector<std::size_t> shuffled(std::size_t count, kernels::RandomStream& random);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace barq::examples
