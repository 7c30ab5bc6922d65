#include "barq/nn/trainer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "barq/kernels/error.hpp"

namespace barq::nn {
namespace {

// The series holds the examples end to end, and each row's window is one of them.
Batch batch_of_examples(const kernels::Device& device, const Network& network, RowCounts rows) {
  const Shape input = network.encoder.input_shape();
  if (rows.total() == 0) throw InputError("a batch has 0 examples. Give it 1 or more");
  if (network.side_inputs > 0) throw InputError("examples have no side inputs. Use an Engine for this network");
  Batch batch{.rows = rows,
              .series = {device, rows.total() * input.size()},
              .outputs = {device, rows.total() * network.outputs()},
              .output_gradients = {device, rows.trained * network.outputs()}};
  std::vector<std::int32_t> ends(rows.total());
  for (std::size_t row = 0; row < ends.size(); ++row)
    ends[row] = static_cast<std::int32_t>((row + 1) * input.steps - 1);
  batch.window_ends = {device, ends};
  return batch;
}

std::size_t output_channels(const Network& network) {
  return (network.has_head() ? network.head : network.encoder).output_shape().channels;
}

template <typename T>
void write_whole(const kernels::Buffer<T>& buffer, std::span<const T> values, const char* name) {
  if (values.size() != buffer.size()) {
    throw InputError(fmt::format("a step got {} {}, but this network, batch and loss take {}. See barq/nn/trainer.hpp",
                                 values.size(), name, buffer.size()));
  }
  buffer.write(values);
}

}  // namespace

Trainer::Trainer(const kernels::Device& device, const Network& network, std::span<const float> weights,
                 const TrainerSettings& settings, std::vector<Warning>* warnings)
    : batch_(batch_of_examples(device, network, {.trained = settings.batch})),
      weights_{.online = {device, weights}, .gradients = {device, network.layout.size()}},
      loss_(device, {settings.loss, output_channels(network)}, batch_),
      optimizer_(device, network.layout, weights_, settings.optimizer, {&settings.rates, 1}),
      update_(device) {
  const auto engine = make_engine(device, network, batch_, weights_, settings.precision, warnings);
  engine->record_forward(update_);
  loss_.record(update_);
  engine->record_update(update_, optimizer_);
}

void Trainer::step(std::span<const float> inputs, std::span<const std::int32_t> classes) const {
  write_whole(batch_.series, inputs, "inputs");
  write_whole(loss_.classes(), classes, "classes");
  update_.run();
}

void Trainer::step(std::span<const float> inputs, std::span<const float> targets) const {
  write_whole(batch_.series, inputs, "inputs");
  write_whole(loss_.targets(), targets, "targets");
  update_.run();
}

double Trainer::loss() const {
  if (const OptimizerState state = optimizer_.states().front(); state.diverged != 0) {
    throw Error(fmt::format("the gradient of step {} was not finite. Lower the learning rate", state.updates));
  }
  return loss_.means().front();
}

Predictor::Predictor(const kernels::Device& device, const Network& network, const kernels::Buffer<float>& weights,
                     std::size_t batch, Precision precision, std::vector<Warning>* warnings)
    : batch_(batch_of_examples(device, network, {.inferred = batch})),
      channels_(output_channels(network)),
      forward_(device) {
  make_engine(device, network, batch_, {.online = weights}, precision, warnings)->record_forward(forward_);
}

std::vector<float> Predictor::outputs(std::span<const float> inputs) const {
  const std::size_t batch = batch_.rows.inferred;
  const std::size_t input_size = batch_.series.size() / batch;
  const std::size_t output_size = batch_.outputs.size() / batch;
  if (inputs.size() % input_size != 0) {
    throw InputError(fmt::format("there are {} inputs. Give whole examples of {}", inputs.size(), input_size));
  }
  const std::size_t examples = inputs.size() / input_size;
  std::vector<float> all(examples * output_size);
  for (std::size_t first = 0; first < examples; first += batch) {
    const std::size_t count = std::min(batch, examples - first);
    batch_.series.write(inputs.subspan(first * input_size, count * input_size));
    forward_.run();
    batch_.outputs.read_bytes(std::as_writable_bytes(std::span(all).subspan(first * output_size, count * output_size)));
  }
  return all;
}

std::vector<std::int32_t> Predictor::classes(std::span<const float> inputs) const {
  const std::vector<float> all = outputs(inputs);
  std::vector<std::int32_t> largest(all.size() / channels_);
  for (std::size_t step = 0; step < largest.size(); ++step) {
    const float* first = &all[step * channels_];
    largest[step] = static_cast<std::int32_t>(std::max_element(first, first + channels_) - first);
  }
  return largest;
}

}  // namespace barq::nn
