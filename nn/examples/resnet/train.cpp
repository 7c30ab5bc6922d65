#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>

#include "common/interrupt.hpp"
#include "common/training.hpp"
#include "resnet/commands.hpp"
#include "resnet/data_set.hpp"
#include "resnet/model.hpp"

namespace barq::examples {
namespace {

ResnetConfig config_for(const DataSet& data) {
  const LabelledImages& images = data.train;
  const std::int32_t last_class = std::max(std::ranges::max(images.classes), std::ranges::max(data.test.classes));
  ResnetConfig config{
      .classes = static_cast<std::size_t>(last_class) + 1, .size = images.shape.width, .small_stem = true};
  const std::size_t channels = images.shape.channels;
  const auto count = static_cast<double>(images.classes.size() * images.shape.shape().steps);
  for (std::size_t channel = 0; channel < channels; ++channel) {
    std::uint64_t sum = 0;
    std::uint64_t squares = 0;
    for (std::size_t at = channel; at < images.values.size(); at += channels) {
      sum += images.values[at];
      squares += std::uint64_t{images.values[at]} * images.values[at];
    }
    const double mean = static_cast<double>(sum) / count;
    config.means.push_back(static_cast<float>(mean / 255));
    config.deviations.push_back(
        static_cast<float>(std::sqrt(std::max(static_cast<double>(squares) / count - mean * mean, 1.0)) / 255));
  }
  return config;
}

nn::TrainerSettings sgd_settings(const TrainingOptions& options, std::size_t steps) {
  const auto length = static_cast<nn::Count>(steps);
  return {.batch = options.batch,
          .optimizer = {nn::OptimizerKind::sgd},
          .rates = {.learning_rate = static_cast<float>(options.learning_rate),
                    .weight_decay = static_cast<float>(options.weight_decay),
                    .schedule = {.kind = nn::ScheduleKind::cosine, .warmup = length / 8, .length = length}},
          .precision = options.precision};
}

}  // namespace

void train_resnet(CommandLine& line) {
  std::string folder;
  std::size_t epochs = 12;
  Augmentation augmentation;
  bool no_flip = false;
  TrainingOptions options{.batch = 256, .learning_rate = 0.1, .weight_decay = 5e-4};
  line.required("data", folder, "The folder of the data set");
  line.count("epochs", epochs, 1, "Of SGD with momentum, the first eighth to warm up");
  line.count("crop", augmentation.crop, 0, "The most pixels by which an image shifts");
  line.count("cutout", augmentation.cutout, 0, "The side of a square that is blanked");
  line.flag("no-flip", no_flip, "Do not mirror images, as for digits");
  options.add_to(line);
  if (!line.parse()) return;
  augmentation.flip = !no_flip;

  const DataSet data = read_data_set(folder);
  const std::size_t count = data.train.classes.size();
  if (count < options.batch)
    throw InputError(fmt::format("there are {} training images. Lower --batch to that", count));
  if (std::max(augmentation.crop, augmentation.cutout) >= data.train.shape.width) {
    throw InputError(
        fmt::format("the images are {} pixels wide. Keep --crop and --cutout below that", data.train.shape.width));
  }
  const auto output = options.prepare_output();
  const ResnetConfig config = config_for(data);
  const Resnet resnet(config);
  const nn::Network& network = resnet.network();
  const std::size_t steps = count / options.batch;
  const kernels::Device device = line.device();
  const nn::Trainer trainer = make_trainer(device, network, network.layout.initial_weights(options.seed),
                                           sgd_settings(options, epochs * steps));
  const nn::Predictor predictor(device, network, trainer.weights(), options.batch, options.precision);
  const std::vector<float> train_inputs = config.normalised(data.train.values);
  const std::vector<float> test_inputs = config.normalised(data.test.values);
  const std::size_t size = data.train.shape.shape().size();

  kernels::RandomStream random(options.seed);
  std::vector<float> inputs;
  std::vector<std::int32_t> classes;
  catch_interrupts();
  for (std::size_t epoch = 1; epoch <= epochs; ++epoch) {
    const Stopwatch watch;
    const std::vector<std::size_t> order = shuffled(count, random);
    for (std::size_t step = 0; step < steps && !interrupted(); ++step) {
      inputs.clear();
      classes.clear();
      for (const std::size_t index : std::span(order).subspan(step * options.batch, options.batch)) {
        append_augmented(std::span(train_inputs).subspan(index * size, size), data.train.shape, augmentation, random,
                         inputs);
        classes.push_back(data.train.classes[index]);
      }
      trainer.step(inputs, classes);
    }
    if (interrupted()) break;
    const double loss = trainer.loss();
    const double speed = static_cast<double>(steps * options.batch) / watch.seconds();
    const std::vector<std::int32_t> found = predictor.classes(test_inputs);
    const double right = std::inner_product(found.begin(), found.end(), data.test.classes.begin(), 0.0, std::plus<>(),
                                            std::equal_to<>());
    std::cout << fmt::format("epoch {}: loss {:.6f}, test accuracy {:.2f}%, {:.0f} images a second", epoch, loss,
                             100 * right / static_cast<double>(found.size()), speed)
              << std::endl;
  }
  if (!options.out.empty()) resnet.save(options.out, trainer.weights().read());
  if (options.profile) print_profile(trainer);
}

}  // namespace barq::examples
