#include "tensor_core/tiling.hpp"

#include <algorithm>
#include <bit>

#include "barq/kernels/plan.hpp"

namespace barq::nn::tensor_core {
namespace {

using kernels::ceil_div;

constexpr std::size_t tile_bytes = 512;
constexpr std::size_t line_bytes = 128;  // the driver keeps the first line of local memory

/// As many as the registers allow.
int most_trunk_warps(const Layout& layout, bool backward) {
  const FusedShape& shape = layout.shape;
  if (shape.width_tiles <= 2 && shape.window_tiles == 1 && shape.key_tiles == 1) return 16;
  return !backward && layout.masks.empty() && shape.width_tiles <= 4 ? 12 : 8;
}

/// Of one window, as the trunk's kernels declare it when several warps share the window.
std::size_t shared_bytes(const FusedShape& shape, bool backward) {
  const int steps = shape.window_tiles;
  const int tiles = backward ? 5 * shape.key_tiles + steps + 1 : 2 * shape.key_tiles;
  return tile_bytes * steps * std::max(tiles, shape.width_tiles);
}

std::size_t staged_bytes(const Layout& layout, int tiles) {
  return tile_bytes * tiles + sizeof(float) * 16 * layout.packing.stored_vector_tiles();
}

TrunkTiling trunk_tiling(const Layout& layout, const Batch& batch, bool backward, int weight_tiles, std::size_t units,
                         std::size_t budget) {
  const FusedShape& shape = layout.shape;
  const std::size_t online = batch.rows.trained + (backward ? 0 : batch.rows.inferred);
  const std::size_t frozen = backward ? 0 : batch.rows.frozen;
  const auto rounds = [&](int windows) {
    return batch.agents * (ceil_div(online, windows) + ceil_div(frozen, windows));
  };

  TrunkTiling tiling;
  // Two tiles a warp halve the weights' loads; one halves the time of a launch that leaves most of the device idle.
  const bool busy = rounds(1) * shape.window_tiles > 8 * units;
  if (busy && shape.window_tiles % 2 == 0 && shape.width_tiles <= 4 && shape.key_tiles <= 2) tiling.row_tiles = 2;
  const int window_warps = shape.window_tiles / tiling.row_tiles;
  const std::size_t shared = window_warps > 1 ? shared_bytes(shape, backward) : 0;
  while (rounds(tiling.windows) > units && (tiling.windows + 1) * window_warps <= most_trunk_warps(layout, backward) &&
         (tiling.windows + 1) * shared <= budget) {
    ++tiling.windows;
  }
  tiling.groups = std::min(units, rounds(tiling.windows));
  tiling.staged = tiling.windows * shared + staged_bytes(layout, weight_tiles) <= budget;
  return tiling;
}

/// More rows share each load of a weight, while each compute unit should have a few groups to switch between.
int panel_rows(const FusedShape& shape, std::size_t rows, bool backward, std::size_t units, std::size_t budget) {
  const auto bytes = [&](int tiles) {
    const PanelSizes sizes(shape, tiles, backward);
    return tile_bytes * tiles * (sizes.narrow + sizes.wide + sizes.encoding);
  };
  int tiles = static_cast<int>(std::bit_ceil(std::clamp<std::size_t>(ceil_div(rows / 16, 2 * units), 1, 4)));
  while (tiles > 1 && bytes(tiles) > budget) tiles /= 2;
  return tiles;
}

int ring_depth(std::size_t budget) {
  constexpr std::size_t deepest = 4;  // more gains nothing
  return static_cast<int>(std::min(budget / (tile_bytes * JOB_WARPS * 2 * JOB_SIDE), deepest));
}

FeedForwardTiling feed_forward_tiling(const Layout& layout, std::size_t agents, std::size_t units, std::size_t budget) {
  const FusedShape& shape = layout.shape;
  const bool fits = shape.blocks > 1 && shape.width_tiles <= 4 && shape.hidden_tiles % 2 == 0;
  // An agent has JOB_WARPS groups, each alone on its compute unit.
  const bool busy = 5 * JOB_WARPS * agents >= 3 * units;
  if (!fits || !busy || layout.windows.count < least_split_records) return {};
  const std::size_t slot_bytes = tile_bytes * (3 * shape.width_tiles + shape.hidden_tiles);
  const std::size_t slots = std::min<std::size_t>(shape.hidden_tiles / 2, budget / slot_bytes);
  return {.slots = static_cast<int>(slots),
          .staged = slots * slot_bytes + staged_bytes(layout, 2 * shape.hidden_tiles * shape.width_tiles) <= budget};
}

}  // namespace

// Sums in fp32 take two tiles each, the outputs leave through 16 tiles of either panel, and rows of floats enter
// through the wide one, where two runs and their padding take 9.
PanelSizes::PanelSizes(const FusedShape& shape, int rows, bool backward)
    : narrow(std::max({shape.dense_tiles, shape.blocks > 0 ? 2 * shape.width_tiles : 0, (15 + rows) / rows})),
      wide(std::max({shape.dense_tiles, shape.hidden_tiles, (15 + rows) / rows, 9})),
      encoding(shape.width_tiles + (backward ? shape.width_tiles : shape.side_tiles)) {}

int trunk_tiles(const Layout& layout, bool takes_one_block) {
  return takes_one_block ? 4 * layout.shape.mixed_tiles * layout.shape.width_tiles : layout.trunk_matrix_tiles;
}

Tiling choose_tiling(const Layout& layout, const Batch& batch, std::size_t compute_units, std::size_t budget) {
  const std::size_t units = std::max<std::size_t>(compute_units, 1);
  budget -= std::min(budget, line_bytes);
  Tiling tiling{.forward_panel_rows = panel_rows(layout.shape, batch.agents * batch.rows.total(), false, units, budget),
                .backward_panel_rows = panel_rows(layout.shape, batch.agents * batch.rows.trained, true, units, budget),
                .ring_depth = ring_depth(budget),
                .feed_forward = feed_forward_tiling(layout, batch.agents, units, budget)};
  if (layout.shape.blocks > 0) {
    tiling.forward = trunk_tiling(layout, batch, false, trunk_tiles(layout, false), units, budget);
    tiling.backward = trunk_tiling(layout, batch, true, trunk_tiles(layout, !tiling.saves_hidden()), units, budget);
  }
  return tiling;
}

}  // namespace barq::nn::tensor_core
