#include "tensor_core/engine.hpp"

#include <algorithm>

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
  TensorCoreEngine(const Device& device, Layout layout, const Batch& batch, Weights weights, const Tiling& tiling)
      : device_(device),
        batch_(batch),
        weights_(std::move(weights)),
        layout_(std::move(layout)),
        tiling_(tiling),
        matrices_(device, batch.agents * 2 * layout_.packing.matrix_tiles()),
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
        gradients_(device),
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
    plan.append(gradients_);
  }

  void record_update(Plan& plan, const Optimizer& optimizer) const override {
    // step_and_pack neither accumulates nor keeps a layer's state.
    if (optimizer.spec().accumulate > 1 || !layout_.masks.empty()) {
      record_backward(plan);
      optimizer.record(plan);
      plan.append(pack_);
      return;
    }
    plan.append(backward_);
    const Optimizer::Buffers& state = optimizer.buffers();
    add_gradients(plan, state);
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

  /// `kernel` is in the file of its name.
  void add_trunk(Plan& plan, const std::string& kernel, const TrunkTiling& tiling, int weight_tiles, Defines defines,
                 std::vector<kernels::Argument> arguments, const std::string& label = "") const {
    const int window_warps = layout_.shape.window_tiles / tiling.row_tiles;
    const int least_warps = tiling.staged && has_tensor_cores(device_.info()) ? 8 : 1;
    const int warps = std::max(tiling.windows * window_warps, least_warps);
    defines.insert({{"STAGED_TILES", tiling.staged ? weight_tiles : 0},
                    {"ROW_TILES", tiling.row_tiles},
                    {"SAMPLE_WARPS", window_warps},
                    {"WINDOWS", tiling.windows},
                    {"WARPS", warps},
                    {"RECORD_TILES", layout_.windows.tiles}});
    arguments.emplace_back(static_cast<std::int32_t>(batch_.agents));
    plan.add(program(kernel + ".cl", std::move(defines)), kernel, {{tiling.groups}, {warps * items_per_warp(device_)}},
             arguments, label);
  }

  void add_trunk_backward(std::int32_t block) {
    const bool from_last = block == layout_.shape.blocks - 1;
    add_trunk(backward_, "trunk_backward", tiling_.backward, trunk_tiles(layout_, !tiling_.saves_hidden()),
              {{"FROM_LAST", from_last}}, {matrices_, vectors_, handoff_gradients_, saved_, block},
              from_last && !tiling_.saves_hidden() ? "last block" : "");
  }

  void add_feed_forward_sums(std::int32_t block) {
    const FusedShape& shape = layout_.shape;
    const int warps = shape.hidden_tiles / 2;
    const int weight_tiles = tiling_.feed_forward.staged ? 2 * shape.hidden_tiles * shape.width_tiles : 0;
    backward_.add(program("feed_forward_sums.cl", {{"STAGED_TILES", weight_tiles},
                                                   {"SLOTS", tiling_.feed_forward.slots},
                                                   {"ROW_TILES", 1},
                                                   {"WARPS", warps},
                                                   {"RECORD_TILES", layout_.windows.tiles}}),
                  "feed_forward_sums", warp_grid(JOB_WARPS, warps), {matrices_, vectors_, saved_, block});
  }

  void add_head(Plan& plan, bool backward, const std::vector<kernels::Argument>& arguments) const {
    const int tiles = backward ? tiling_.backward_panel_rows : tiling_.forward_panel_rows;
    const PanelSizes sizes(layout_.shape, tiles, backward);
    const Program head = program("head.cl", {{"BACKWARD_PASS", backward},
                                             {"PANEL_ROWS", tiles},
                                             {"NARROW_TILES", sizes.narrow},
                                             {"WIDE_TILES", sizes.wide},
                                             {"ENCODING_TILES", sizes.encoding},
                                             {"ROW_TILES", 1},
                                             {"RECORD_TILES", layout_.rows.tiles}});
    const RowCounts& rows = batch_.rows;
    const auto groups = [&](std::size_t count) { return ceil_div(count, 16 * static_cast<std::size_t>(tiles)); };
    constexpr std::size_t warps = 8;
    plan.add(
        head, backward ? "head_backward" : "head_forward",
        warp_grid(backward ? groups(rows.trained) : groups(rows.trained + rows.inferred) + groups(rows.frozen), warps),
        arguments);
  }

  void plan_forward() {
    if (layout_.shape.blocks > 0) {
      add_trunk(forward_, "trunk_forward", tiling_.forward, trunk_tiles(layout_, false), {},
                {matrices_, vectors_, batch_.series, batch_.window_ends, handoffs_, saved_});
    }
    add_head(forward_, false,
             {matrices_, vectors_, layout_.shape.blocks > 0 ? handoffs_ : batch_.series, batch_.window_ends,
              batch_.side_inputs, batch_.outputs, saved_});
  }

  void plan_backward() {
    add_head(backward_, true, {matrices_, vectors_, batch_.output_gradients, handoff_gradients_, saved_});
    if (layout_.shape.blocks > 0) add_trunk_backward(layout_.shape.blocks - 1);
    for (int block = layout_.shape.blocks - 2; block >= 0 && !tiling_.saves_hidden(); --block) {
      add_feed_forward_sums(block);
      add_trunk_backward(block);
    }
    add_gradients(gradients_, {});
    if (layout_.masks.empty()) return;
    gradients_.add(program("mask_states.cl", {}), "next_mask_states", {{layout_.masks.size(), batch_.agents}, {1}},
                   {Buffer<MaskState>(device_, layout_.masks), weights_.online, weights_.gradients});
  }

  /// With an optimizer's buffers, the launch also starts its update.
  void add_gradients(Plan& plan, const Optimizer::Buffers& optimizer) const {
    plan.add(program("gradients.cl", {{"RING_DEPTH", tiling_.ring_depth}}), "weight_gradients",
             warp_grid(jobs_.size() / JOB_WARPS, JOB_WARPS),
             {jobs_, targets_, vectors_, saved_, weights_.gradients, squares_, optimizer.settings, optimizer.states});
  }

  kernels::Grid strip_grid() const { return {{sources_.size() / 1024, batch_.agents}, {256}}; }

  Program step_program(Defines defines) const {
    defines.emplace("STRIPS", strip_grid().groups.x);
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
  Buffer<StoredTile> matrices_;      // [agents][online, frozen][matrix tiles]
  Buffer<float> vectors_;            // [agents][online, frozen][vector tiles][16]
  Buffer<StoredTile> saved_;         // [agents][records]
  Buffer<float> handoffs_;           // [agents][rows][handoff floats]
  Buffer<float> handoff_gradients_;  // [agents][trained rows][handoff floats]
  Buffer<std::int32_t> sources_;
  Buffer<std::int32_t> places_;
  Buffer<GradientJob> jobs_;
  Buffer<JobTargets> targets_;
  Buffer<float> squares_;  // [agents][jobs]
  Plan forward_;
  Plan backward_;  // all but the weights' gradients
  Plan gradients_;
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
  plan.add(tensor_program(device, "probe.cl", {}), "probe", {{1}, {items_per_warp(device)}},
           {Buffer<float>(device, left), Buffer<float>(device, right), result});
  plan.run();
  return {"tensor-core instructions", kernels::relative_error(result.read(), expected), 0};
}

void require_instructions(const Device& device) {
  if (!check_instructions(device).passed() && !device.is_dry_run())
    throw Error("a test product came out wrong. Update the driver");
}

std::unique_ptr<Engine> make_engine(const Device& device, const NetworkSpec& spec, const Batch& batch,
                                    const Weights& weights, const Tiling& tiling) {
  return std::make_unique<TensorCoreEngine>(device, lay_out(spec, batch.rows, tiling.saves_hidden()), batch, weights,
                                            tiling);
}

std::unique_ptr<Engine> make_engine(const Device& device, const NetworkSpec& spec, const Batch& batch,
                                    const Weights& weights, std::span<const std::size_t> budgets,
                                    std::size_t compute_units) {
  const Layout layout = lay_out(spec, batch.rows);
  for (;; budgets = budgets.subspan(1)) {
    try {
      const Tiling tiling = choose_tiling(layout, batch, compute_units, budgets.front());
      return make_engine(device, spec, batch, weights, tiling);
    } catch (const InputError&) {
      throw;  // too large for the device
    } catch (const Error&) {
      if (budgets.size() == 1) throw;
    }
  }
}

}  // namespace barq::nn::tensor_core
