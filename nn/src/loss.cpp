#include "barq/nn/loss.hpp"

#include <fmt/format.h>

#include <numeric>

#include "barq/kernels/error.hpp"

namespace barq::nn {

Loss::Loss(const kernels::Device& device, const LossSpec& spec, const Batch& batch) : spec_(spec), batch_(batch) {
  const std::size_t item_values = batch.agents * spec.width;
  if (item_values == 0 || batch.outputs.empty() || batch.outputs.size() % item_values != 0 ||
      batch.output_gradients.size() % item_values != 0 || batch.output_gradients.size() > batch.outputs.size()) {
    throw InputError(
        fmt::format("a loss of width {} does not fit {} outputs and {} gradients for {} agents. "
                    "Set its width to the network's number of outputs",
                    spec.width, batch.outputs.size(), batch.output_gradients.size(), batch.agents));
  }
  if (spec.kind == LossKind::huber && !(spec.delta > 0)) {
    throw InputError(fmt::format("the Huber loss's delta is {:g}. Make it more than 0", spec.delta));
  }
  items_ = batch.outputs.size() / item_values;
  trained_items_ = batch.output_gradients.size() / item_values;
  values_ = {device, batch.agents * items_};
  if (spec.kind == LossKind::cross_entropy) {
    classes_ = {device, values_.size()};
  } else {
    targets_ = {device, batch.outputs.size()};
  }
}

void Loss::record(kernels::Plan& plan) const {
  const bool cpu = plan.device().style() == kernels::KernelStyle::cpu;
  const std::size_t items_per_group = cpu ? 64 : 8;
  const kernels::Program program(plan.device(), "nn/loss.cl",
                                 {{"WIDTH", spec_.width}, {"ITEMS_PER_GROUP", items_per_group}});
  const kernels::Grid grid{{kernels::ceil_div(items_, items_per_group), batch_.agents},
                           {cpu ? 1 : 32 * items_per_group}};
  const auto items = static_cast<std::int32_t>(items_);
  const auto trained = static_cast<std::int32_t>(trained_items_);
  if (spec_.kind == LossKind::cross_entropy) {
    plan.add(program, "cross_entropy", grid,
             {batch_.outputs, classes_, values_, batch_.output_gradients, items, trained});
  } else {
    plan.add(program, "regression_loss", grid,
             {batch_.outputs, targets_, values_, batch_.output_gradients, items, trained,
              spec_.kind == LossKind::huber ? spec_.delta : 0.0F});
  }
}

std::vector<double> Loss::means() const {
  const std::vector<float> all = values_.read();
  const std::size_t counted = trained_items_ > 0 ? trained_items_ : items_;
  std::vector<double> means(batch_.agents);
  for (std::size_t agent = 0; agent < means.size(); ++agent) {
    const float* first = &all[agent * items_];
    means[agent] = std::accumulate(first, first + counted, 0.0) / static_cast<double>(counted);
  }
  return means;
}

}  // namespace barq::nn
