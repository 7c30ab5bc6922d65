#include "tensor_core/engine.hpp"

#include "barq/kernels/random.hpp"
#include "barq/nn/optimizer.hpp"
#include "tensor_core/layout.hpp"

namespace barq::nn::tensor_core {
namespace {

using kernels::Buffer;
using kernels::ceil_div;
using kernels::Defines;
using kernels::Device;
using kernels::Plan;
using kernels::Program;

/// 16 x 16 numbers in bf16.
struct StoredTile {
  std::array<std::uint16_t, 256> bits;
};

std::size_t items_per_warp(const Device& device) { return has_tensor_cores(device.info()) ? 32 : 1; }

Program tensor_program(const Device& device, const std::string& file, Defines defines) {
  defines.emplace("EMULATED", !has_tensor_cores(device.info()));
  return {device, "nn/tensor_core/" + file, defines};
}

class TensorCoreEngine : public Engine {
 public:
  TensorCoreEngine(const Device& device, const NetworkSpec& spec, const Batch& batch, Weights weights,
                   std::optional<Tiling> tiling)
      : device_(device),
        batch_(batch),
        weights_(std::move(weights)),
        layout_(lay_out(spec, batch.rows)),
        tiling_(tiling.value_or(choose_tiling(layout_.shape, batch, device.info()))),
        matrices_(device, batch.agents * 3 * layout_.packing.matrix_tiles()),
        vectors_(device, batch.agents * 2 * 16 * layout_.packing.stored_vector_tiles()),
        saved_(device, batch.agents * layout_.heads.end()),
        handoffs_(device, batch.agents * batch.rows.total() * layout_.handoff_floats()),
        handoff_gradients_(device, batch.agents * batch.rows.trained * layout_.handoff_floats()),
        sources_(device, layout_.packing.sources()),
        places_(device, layout_.packing.places()),
        jobs_(device, layout_.jobs.by_warp()),
        targets_(device, layout_.jobs.targets()),
        squares_(device, batch.agents * jobs_.size()),
        forward_(device),
        backward_(device),
        pack_(device) {
    plan_forward();
    if (batch.rows.trained > 0) plan_backward();
    plan_pack();
    pack_.run();
  }

  std::string name() const override { return "tensor-core"; }

  void record_forward(Plan& plan) const override { plan.append(forward_); }

  void record_backward(Plan& plan) const override {
    plan.append(backward_);
    add_gradients(plan, nullptr);
  }

  void record_update(Plan& plan, const Optimizer& optimizer) const override {
    if (optimizer.spec().accumulate > 1) {
      record_backward(plan);
      optimizer.record(plan);
      plan.append(pack_);
      return;
    }
    plan.append(backward_);
    add_gradients(plan, &optimizer);
    const Optimizer::Buffers& state = optimizer.buffers();
    plan.add(step_program(optimizer.defines()), "step_and_pack", strip_grid(),
             {sources_, places_, matrices_, vectors_, state.settings, state.states, squares_, weights_.gradients,
              weights_.online, weights_.frozen, state.first_moments, state.second_moments});
  }

  void weights_changed() const override { pack_.run(); }

 private:
  Program program(const std::string& file, Defines defines) const {
    defines.insert(layout_.defines.begin(), layout_.defines.end());
    return tensor_program(device_, file, std::move(defines));
  }

  kernels::Grid warp_grid(std::size_t groups, std::size_t warps) const {
    return {{groups, batch_.agents}, {warps * items_per_warp(device_)}};
  }

  void add_trunk(Plan& plan, bool backward, std::vector<kernels::Argument> arguments) const {
    if (layout_.shape.blocks == 0) return;
    const TrunkTiling& tiling = backward ? tiling_.backward : tiling_.forward;
    const int window_warps = layout_.shape.window_tiles / tiling.row_tiles;
    const int warps = tiling.windows * window_warps;
    const Program trunk = program("trunk.cl", {{"BACKWARD", backward},
                                               {"ROW_TILES", tiling.row_tiles},
                                               {"SAMPLE_WARPS", window_warps},
                                               {"WARPS", warps},
                                               {"RECORD_TILES", layout_.windows.tiles}});
    arguments.emplace_back(
        static_cast<std::int32_t>(batch_.agents * (backward ? batch_.rows.trained : batch_.rows.total())));
    plan.add(trunk, backward ? "trunk_backward" : "trunk_forward", {{tiling.groups}, {warps * items_per_warp(device_)}},
             arguments);
  }

  void add_head(Plan& plan, const std::string& kernel, std::size_t tiles,
                const std::vector<kernels::Argument>& arguments) const {
    const Program head =
        program("head.cl", {{"ROW_TILES", 1}, {"WARPS", tiling_.head_warps}, {"RECORD_TILES", layout_.rows.tiles}});
    plan.add(head, kernel, warp_grid(ceil_div(tiles, tiling_.head_warps), tiling_.head_warps), arguments);
  }

  void plan_forward() {
    const RowCounts& rows = batch_.rows;
    add_trunk(forward_, false, {matrices_, vectors_, batch_.series, batch_.window_ends, handoffs_, saved_});
    add_head(
        forward_, "head_forward",
        kernels::round_up(ceil_div(rows.trained + rows.inferred, 16), tiling_.head_warps) + ceil_div(rows.frozen, 16),
        {matrices_, vectors_, layout_.shape.blocks > 0 ? handoffs_ : batch_.series, batch_.window_ends,
         batch_.side_inputs, batch_.outputs, saved_});
  }

  void plan_backward() {
    add_head(backward_, "head_backward", ceil_div(batch_.rows.trained, 16),
             {matrices_, vectors_, batch_.output_gradients, handoff_gradients_, saved_});
    add_trunk(backward_, true, {matrices_, vectors_, handoff_gradients_, saved_});
  }

  /// With an optimizer, the launch also starts its update.
  void add_gradients(Plan& plan, const Optimizer* optimizer) const {
    Defines defines = optimizer != nullptr ? optimizer->defines() : Defines();
    defines.emplace("STARTS_UPDATE", optimizer != nullptr);
    std::vector<kernels::Argument> arguments{jobs_, targets_, vectors_, saved_, weights_.gradients, squares_};
    if (optimizer != nullptr)
      arguments.insert(arguments.end(), {optimizer->buffers().settings, optimizer->buffers().states});
    constexpr std::size_t warps = GradientJobs::warps_per_group;
    plan.add(program("gradients.cl", defines), "weight_gradients", warp_grid(jobs_.size() / warps, warps), arguments);
  }

  kernels::Grid strip_grid() const { return {{sources_.size() / 1024, batch_.agents}, {256}}; }

  Program step_program(Defines defines) const {
    defines.insert({{"STRIPS", strip_grid().groups.x}, {"SQUARES", jobs_.size()}});
    return program("step.cl", std::move(defines));
  }

  void plan_pack() {
    for (const int frozen : {0, 1}) {
      const Buffer<float>& weights = frozen != 0 ? weights_.frozen : weights_.online;
      if (weights.empty()) continue;
      pack_.add(step_program({}), "pack_weights", strip_grid(),
                {sources_, places_, matrices_, vectors_, weights, frozen});
    }
  }

  Device device_;
  Batch batch_;
  Weights weights_;
  Layout layout_;
  Tiling tiling_;
  Buffer<StoredTile> matrices_;      // [agents][online forward, online backward, frozen forward][matrix tiles]
  Buffer<float> vectors_;            // [agents][online, frozen][vector tiles][16]
  Buffer<StoredTile> saved_;         // [agents][records]
  Buffer<float> handoffs_;           // [agents][rows][handoff floats]
  Buffer<float> handoff_gradients_;  // [agents][trained rows][handoff floats]
  Buffer<std::int32_t> sources_;
  Buffer<std::int32_t> places_;
  Buffer<GradientJob> jobs_;
  Buffer<std::int32_t> targets_;
  Buffer<float> squares_;  // [agents][jobs]
  Plan forward_;
  Plan backward_;  // all but the weights' gradients
  Plan pack_;
};

}  // namespace

bool has_tensor_cores(const kernels::DeviceInfo& device) { return device.nvidia_compute_capability >= 80; }

kernels::Check check_instructions(const Device& device) {
  // Small whole numbers, whose products and sums are exact.
  kernels::RandomStream random(1);
  std::vector<float> left(256);
  std::vector<float> right(256);
  for (float& value : left) value = static_cast<float>(random.below(31)) - 15;
  for (float& value : right) value = static_cast<float>(random.below(31)) - 15;
  std::vector<float> expected(256);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (std::size_t k = 0; k < 16; ++k) expected[i] += left[16 * k + i / 16] * right[16 * k + i % 16];
  }

  const Buffer<float> result(device, expected.size());
  Plan plan(device);
  plan.add(tensor_program(device, "probe.cl", {{"MATRIX_TILES", 0}, {"VECTOR_TILES", 0}}), "probe",
           {{1}, {items_per_warp(device)}}, {Buffer<float>(device, left), Buffer<float>(device, right), result});
  plan.run();
  return {"tensor-core instructions", kernels::relative_error(result.read(), expected), 0};
}

std::unique_ptr<Engine> make_engine(const Device& device, const NetworkSpec& spec, const Batch& batch,
                                    const Weights& weights, std::optional<Tiling> tiling) {
  return std::make_unique<TensorCoreEngine>(device, spec, batch, weights, tiling);
}

}  // namespace barq::nn::tensor_core
