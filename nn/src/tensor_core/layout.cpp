#include "tensor_core/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "barq/nn/parameters.hpp"

namespace barq::nn::tensor_core {
namespace {

/// Hands out neighbouring places.
struct Cursor {
  int next = 0;
  int take(int count) { return std::exchange(next, next + count); }
};

/// A norm's place in a record holds its standardised input, its scale, and the sums for its own gradients.
int norm_sums_place(const FusedShape& shape) { return shape.width_tiles + 1; }
int norm_tiles(const FusedShape& shape) { return norm_sums_place(shape) + (shape.width_tiles + 3) / 4; }

/// A block's places in a record.
struct BlockPlaces {
  BlockPlaces(const FusedShape& shape, bool saves_hidden) {
    Cursor cursor;
    norm1 = cursor.take(norm_tiles(shape));
    parts_gradient = cursor.take(3 * shape.mixed_tiles);  // In the last block, steps save only what comes before this.
    mixed = cursor.take(shape.mixed_tiles);
    output_gradient = cursor.take(shape.width_tiles);
    norm2 = cursor.take(norm_tiles(shape));
    up_gradient = cursor.take(saves_hidden ? shape.hidden_tiles : 0);
    hidden = cursor.take(saves_hidden ? shape.hidden_tiles : 0);
    down_gradient = cursor.take(shape.width_tiles);
    tiles = cursor.next;
  }

  int norm1, parts_gradient, mixed, output_gradient, norm2, up_gradient, hidden, down_gradient, tiles;
};

/// A layer and where its packed tiles start.
struct PlacedLayer {
  PaddedMatrix padded;
  int matrix = 0;
  int bias = 0;
};

/// Dense layers in a row, which save their inputs and gradients in one record.
struct DenseStack {
  std::vector<PaddedMatrix> layers;

  int record_tiles() const {
    int tiles = 0;
    for (const PaddedMatrix& layer : layers) tiles += layer.input_tiles() + layer.output_tiles();
    return tiles;
  }
};

class LayoutBuilder {
 public:
  LayoutBuilder(const NetworkSpec& spec, const RowCounts& rows, bool saves_hidden)
      : spec_(spec),
        counts_(rows),
        saves_hidden_(saves_hidden),
        parameters_(parameter_layout(spec)),
        width_(plain_axis(spec.encoder.width)),
        layout_{FusedShape(spec)} {}

  Layout build() && {
    if (shape().blocks > 0) {
      add_attention();
      add_masks();
    } else {
      add_mlp();
    }
    add_head();
    define({{"WINDOW", spec_.window},
            {"FEATURES", spec_.features},
            {"WIDTH", spec_.encoder.width},
            {"WIDTH_TILES", shape().width_tiles},
            {"BLOCKS", shape().blocks},
            {"SIDE_INPUTS", spec_.head.side_inputs},
            {"OUTPUTS", spec_.head.outputs},
            {"TRAINED_ROWS", counts_.trained},
            {"ONLINE_ROWS", counts_.trained + counts_.inferred},
            {"ALL_ROWS", counts_.total()},
            {"VARIANTS", counts_.variants},
            {"PARAMETERS", parameters_.size()},
            {"SQUARES", layout_.jobs.by_warp().size()},
            {"MATRIX_TILES", layout_.packing.matrix_tiles()},
            {"VECTOR_TILES", layout_.packing.stored_vector_tiles()},
            {"HANDOFF_FLOATS", layout_.handoff_floats()},
            {"WINDOW_RECORDS", layout_.windows.first},
            {"PART_RECORDS", layout_.parts.first},
            {"PART_RECORD_TILES", layout_.parts.tiles},
            {"ROW_RECORDS", layout_.rows.first},
            {"ROW_RECORD_TILES", layout_.rows.tiles},
            {"HEAD_RECORDS", layout_.heads.first},
            {"HEAD_RECORD_TILES", layout_.heads.tiles},
            {"AGENT_SAVED_TILES", layout_.heads.end()}});
    return std::move(layout_);
  }

 private:
  const FusedShape& shape() const { return layout_.shape; }
  int trained_tiles() const { return tiles_of(counts_.trained); }

  /// The first value for a name stays: later blocks repeat the first one's places.
  void define(kernels::Defines defines) { layout_.defines.merge(defines); }

  int offset_of(const std::string& name) const { return static_cast<int>(parameters_.at(name).offset); }
  Axis vector(const std::string& name, const Axis& axis) const { return shifted(axis, offset_of(name)); }

  PaddedMatrix dense(const std::string& name, const Axis& inputs, const Axis& outputs) const {
    const Parameter& stored = parameters_.at(name + ".weight");
    Axis rows = inputs;
    for (int& row : rows) row = row < 0 ? -1 : static_cast<int>(stored.offset + row * stored.shape.back());
    return {rows, outputs, offset_of(name + ".bias")};
  }

  PlacedLayer place(const PaddedMatrix& matrix, TileOrder order) {
    return {matrix, layout_.packing.add_matrix(matrix, order), layout_.packing.add_vector(matrix.bias())};
  }

  /// Places a layer for dense.cl, and gives it as that file takes it.
  std::string add_dense(const PaddedMatrix& matrix, const Records& records, const SavedOperands& saved) {
    const PlacedLayer layer = place(matrix, TileOrder::outputs_first);
    layout_.jobs.add_dense(matrix, records, saved);
    return fmt::format("{{{}, {}, {}, {}, {}, {}}}", matrix.input_tiles(), matrix.output_tiles(), layer.matrix,
                       layer.bias, saved.inputs, saved.gradients);
  }

  /// Gives the place of the norm's vectors.
  int add_norm(const std::string& name, const Records& records, int saved) {
    layout_.jobs.add_norm(offset_of(name + ".gain"), offset_of(name + ".bias"), shape().width_tiles, records,
                          saved + norm_sums_place(shape()));
    return layout_.packing.add_vector(joined(vector(name + ".gain", width_), vector(name + ".bias", width_)));
  }

  /// The saved input ends with each step's place, one-hot, so the positions are more rows of the gradient's matrix.
  void add_embedding(int saved_input, int saved_gradient) {
    PlacedLayer embed = place(dense("encoder.embed", plain_axis(spec_.features), width_), TileOrder::outputs_first);
    define({{"MATRIX_EMBED", embed.matrix},
            {"VECTOR_EMBED", embed.bias},
            {"VECTOR_POSITIONS", layout_.packing.vector_tiles()}});
    for (int step = 0; step < 16 * shape().window_tiles; ++step) {
      const bool exists = step < static_cast<int>(spec_.window);
      const int first = exists ? offset_of("encoder.positions") + step * static_cast<int>(spec_.encoder.width) : -1;
      layout_.packing.add_vector(exists ? shifted(width_, first) : Axis(width_.size(), -1));
      embed.padded.rows.push_back(first);
    }
    layout_.jobs.add_dense(embed.padded, layout_.windows, {saved_input, saved_gradient});
  }

  Axis heads() const {
    return heads_axis(static_cast<int>(spec_.encoder.heads), shape().key_size, shape().padded_key_size);
  }
  Axis hidden() const { return plain_axis(4 * spec_.encoder.width); }

  struct Parts {
    int norm;
    PaddedMatrix query, key_value;
  };

  /// A block's first norm, and its queries, keys and values, which the kernels read as one layer.
  Parts add_parts(const std::string& block, const Records& records, const BlockPlaces& saved) {
    const int first_vector = layout_.packing.vector_tiles();
    const int norm = add_norm(block + "norm1", records, saved.norm1);
    const Axis both = joined(heads(), shifted(heads(), spec_.encoder.heads * shape().key_size));
    const PlacedLayer query = place(dense(block + "query", width_, heads()), TileOrder::inputs_first);
    const PlacedLayer key_value = place(dense(block + "key_value", width_, both), TileOrder::inputs_first);
    define({{"MATRIX_BLOCKS", query.matrix},
            {"VECTOR_BLOCKS", first_vector},
            {"MATRIX_PARTS", 0},
            {"VECTOR_NORM1", 0},
            {"VECTOR_PARTS", query.bias - first_vector}});
    return {norm, query.padded, key_value.padded};
  }

  void add_feed_forward_parts(const PaddedMatrix& up, const PaddedMatrix& down, int norm) {
    const int up_tiles = up.output_tiles() * part_pitch(up);
    const Records parts{layout_.parts.end(), up_tiles + down.output_tiles() * part_pitch(down), JOB_WARPS};
    layout_.jobs.add_summed(up, parts, 0, norm);
    layout_.jobs.add_summed(down, parts, up_tiles);
    layout_.parts.tiles = parts.tiles;
    layout_.parts.count += parts.count;
  }

  /// A block before the last.
  void add_block(const std::string& block, const Records& records, const BlockPlaces& saved) {
    const int first_matrix = layout_.packing.matrix_tiles();
    const int first_vector = layout_.packing.vector_tiles();
    const Parts parts = add_parts(block, records, saved);
    layout_.jobs.add_dense(parts.query, records, {saved.norm1, saved.parts_gradient, parts.norm});
    layout_.jobs.add_dense(parts.key_value, records,
                           {saved.norm1, saved.parts_gradient + shape().mixed_tiles, parts.norm});
    const PlacedLayer output = place(dense(block + "output", heads(), width_), TileOrder::outputs_first);
    layout_.jobs.add_dense(output.padded, records, {saved.mixed, saved.output_gradient});
    const int norm = add_norm(block + "norm2", records, saved.norm2);
    const PlacedLayer up = place(dense(block + "up", width_, hidden()), TileOrder::inputs_first);
    const PlacedLayer down = place(dense(block + "down", hidden(), width_), TileOrder::outputs_first);
    if (saves_hidden_) {
      layout_.jobs.add_dense(up.padded, records, {saved.norm2, saved.up_gradient, norm});
      layout_.jobs.add_dense(down.padded, records, {saved.hidden, saved.down_gradient});
    } else {
      add_feed_forward_parts(up.padded, down.padded, norm);
    }
    define({{"MATRIX_OUTPUT", output.matrix - first_matrix},
            {"VECTOR_OUTPUT", output.bias - first_vector},
            {"MATRIX_UP", up.matrix - first_matrix},
            {"VECTOR_UP", up.bias - first_vector},
            {"MATRIX_DOWN", down.matrix - first_matrix},
            {"VECTOR_DOWN", down.bias - first_vector},
            {"VECTOR_NORM2", norm - first_vector},
            {"BLOCK_MATRIX_TILES", layout_.packing.matrix_tiles() - first_matrix},
            {"BLOCK_VECTOR_TILES", layout_.packing.vector_tiles() - first_vector}});
  }

  /// The last block's keys (part 1) or values (2), whose inputs differ by head. See last_records.cl.
  void add_head_gradients(PaddedMatrix key_value, int part, int inputs, int parts_gradient) {
    const Axis both = key_value.columns;
    for (int head = 0; head < static_cast<int>(spec_.encoder.heads); ++head) {
      const int first = head * shape().padded_key_size;
      key_value.columns.assign(16 * static_cast<std::size_t>(shape().key_tiles), -1);
      for (int i = 0; i < shape().padded_key_size; ++i)
        key_value.columns[first % 16 + i] = both[(part - 1) * 16 * shape().mixed_tiles + first + i];
      layout_.jobs.add_dense(key_value, layout_.rows,
                             {.inputs = inputs + head * shape().width_tiles,
                              .gradients = parts_gradient + part * shape().mixed_tiles + first / 16,
                              .sums_bias = part == 2});
    }
  }

  /// Only the last step asks a query, so all but the first norm is saved in the rows' records.
  void add_last_block(const std::string& block, const Records& records) {
    const BlockPlaces saved(shape(), true);
    const Parts parts = add_parts(block, records, saved);
    layout_.trunk_matrix_tiles = layout_.packing.matrix_tiles();

    Cursor row{saved.tiles};
    const int slopes = row.take(shape().hidden_tiles);
    const int final_norm = row.take(norm_tiles(shape()));
    const int probe_gradients = row.take(static_cast<int>(spec_.encoder.heads) * shape().width_tiles);
    const int pooled = row.take(static_cast<int>(spec_.encoder.heads) * shape().width_tiles);
    const Records& rows = layout_.rows = {layout_.parts.end(), row.next, trained_tiles()};
    layout_.jobs.add_dense(parts.query, rows, {saved.norm1, saved.parts_gradient});
    add_head_gradients(parts.key_value, 1, probe_gradients, saved.parts_gradient);
    // The keys' bias moves all of a query's scores alike.
    layout_.jobs.add_zeros(shifted(heads(), parts.key_value.first_bias));
    add_head_gradients(parts.key_value, 2, pooled, saved.parts_gradient);
    const int norm = add_norm(block + "norm2", rows, saved.norm2);
    define({{"END_OUTPUT",
             add_dense(dense(block + "output", heads(), width_), rows, {saved.mixed, saved.output_gradient})},
            {"END_NORM", norm},
            {"END_UP", add_dense(dense(block + "up", width_, hidden()), rows, {saved.norm2, saved.up_gradient, norm})},
            {"END_DOWN", add_dense(dense(block + "down", hidden(), width_), rows, {saved.hidden, saved.down_gradient})},
            {"FINAL_NORM", add_norm("encoder.norm", rows, final_norm)},
            {"SAVED_PROBE_GRADIENTS", probe_gradients},
            {"SAVED_POOLED", pooled},
            {"SAVED_SLOPES", slopes},
            {"SAVED_FINAL_NORM", final_norm}});
    // With one block, the code for those before it never runs.
    for (const char* name : {"MATRIX_OUTPUT", "VECTOR_OUTPUT", "MATRIX_UP", "VECTOR_UP", "MATRIX_DOWN", "VECTOR_DOWN",
                             "VECTOR_NORM2", "BLOCK_MATRIX_TILES", "BLOCK_VECTOR_TILES"})
      define({{name, 0}});
  }

  /// Packs each dropout layer's key and count as one vector tile, in the order of dropout.cl.
  void add_masks() {
    const double rate = spec_.encoder.dropout;
    const bool drops = rate > 0 && counts_.trained > 0;
    define({{"DROPOUT", drops},
            {"DROPOUT_THRESHOLD", fmt::format("{}u", static_cast<std::uint32_t>(rate * 0x1p32))},
            {"DROPOUT_SCALE", 1 / (1 - rate)},
            {"VECTOR_MASKS", layout_.packing.vector_tiles()}});
    for (int layer = 0; drops && layer <= 2 * shape().blocks; ++layer) {
      const std::string name = layer == 0 ? "encoder.embed.dropout"
                                          : fmt::format("encoder.block{}.dropout{}", (layer - 1) / 2, 2 - layer % 2);
      const MaskState& state =
          layout_.masks.emplace_back(MaskState{offset_of(name + ".key"), offset_of(name + ".count")});
      Axis floats = plain_axis(4);
      for (int& entry : floats) entry = entry < 0 ? -1 : entry < 2 ? state.key + entry : state.count + entry - 2;
      layout_.packing.add_vector(floats);
    }
  }

  void add_attention() {
    const BlockPlaces saved(shape(), saves_hidden_);
    Cursor window;
    const int saved_input = window.take(shape().feature_tiles + shape().window_tiles);
    const int saved_gradient = window.take(shape().width_tiles);
    const int saved_blocks = window.take((shape().blocks - 1) * saved.tiles + saved.parts_gradient);
    layout_.windows = {0, window.next, static_cast<int>(counts_.trained) * shape().window_tiles};
    layout_.parts.first = layout_.windows.end();

    add_embedding(saved_input, saved_gradient);
    for (int index = 0; index < shape().blocks; ++index) {
      const std::string name = fmt::format("encoder.block{}.", index);
      Records records = layout_.windows;
      records.first += saved_blocks + index * saved.tiles;
      if (index + 1 < shape().blocks) {
        add_block(name, records, saved);
      } else {
        add_last_block(name, records);
      }
    }
    define({{"SAVES_HIDDEN", saves_hidden_},
            {"WINDOW_TILES", shape().window_tiles},
            {"FEATURE_TILES", shape().feature_tiles},
            {"HIDDEN_TILES", shape().hidden_tiles},
            {"HEADS", spec_.encoder.heads},
            {"KEY_TILES", shape().key_tiles},
            {"MIXED_TILES", shape().mixed_tiles},
            {"GROUP_HEADS", shape().padded_key_size == 8 ? 2 : 1},
            {"SCORE_SCALE", 1 / std::sqrt(shape().key_size)},
            {"SAVED_INPUT", saved_input},
            {"SAVED_EMBED_GRADIENT", saved_gradient},
            {"SAVED_BLOCKS", saved_blocks},
            {"BLOCK_SAVED_TILES", saved.tiles},
            {"SAVED_NORM1", saved.norm1},
            {"SAVED_PARTS_GRADIENT", saved.parts_gradient},
            {"SAVED_MIXED", saved.mixed},
            {"SAVED_OUTPUT_GRADIENT", saved.output_gradient},
            {"SAVED_NORM2", saved.norm2},
            {"SAVED_UP_GRADIENT", saved.up_gradient},
            {"SAVED_HIDDEN", saved.hidden},
            {"SAVED_DOWN_GRADIENT", saved.down_gradient}});
  }

  /// Layers named `prefix` and a number, each reading the one before.
  DenseStack dense_stack(const std::string& prefix, Axis inputs, const std::vector<std::size_t>& widths) const {
    DenseStack stack;
    for (const std::size_t width : widths) {
      stack.layers.push_back(dense(fmt::format("{}{}", prefix, stack.layers.size()), inputs, plain_axis(width)));
      inputs = plain_axis(width);
    }
    return stack;
  }

  void add_stack(const std::string& name, const DenseStack& stack, const Records& records) {
    std::vector<std::string> listed;
    listed.reserve(stack.layers.size());
    Cursor saved;
    for (const PaddedMatrix& layer : stack.layers) {
      listed.push_back(add_dense(layer, records, {saved.take(layer.input_tiles()), saved.take(layer.output_tiles())}));
    }
    define({{name + "_LAYERS", fmt::to_string(fmt::join(listed, ", "))}, {name + "_COUNT", listed.size()}});
  }

  void add_mlp() {
    std::vector<std::size_t> widths = spec_.encoder.hidden;
    widths.push_back(spec_.encoder.width);
    const DenseStack stack = dense_stack("encoder.dense", plain_axis(spec_.window * spec_.features), widths);
    layout_.rows = {0, stack.record_tiles(), trained_tiles()};
    add_stack("MLP", stack, layout_.rows);
  }

  void add_head() {
    const Axis inputs = joined(width_, plain_axis(spec_.head.side_inputs, static_cast<int>(spec_.encoder.width)));
    DenseStack stack = dense_stack("head.hidden", inputs, spec_.head.hidden);
    stack.layers.push_back(dense("head.output", plain_axis(spec_.head.hidden.back()), plain_axis(spec_.head.outputs)));
    layout_.heads = {layout_.rows.end(), stack.record_tiles(), trained_tiles() * static_cast<int>(counts_.variants)};
    add_stack("HEAD", stack, layout_.heads);
  }

  const NetworkSpec& spec_;
  RowCounts counts_;
  bool saves_hidden_;
  ParameterLayout parameters_;
  Axis width_;
  Layout layout_;
};

}  // namespace

Layout lay_out(const NetworkSpec& spec, const RowCounts& rows, bool saves_hidden) {
  return LayoutBuilder(spec, rows, saves_hidden).build();
}

}  // namespace barq::nn::tensor_core
