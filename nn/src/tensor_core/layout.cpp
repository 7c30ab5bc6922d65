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

/// A block's places in a record. A norm's holds its standardised input, its output's gradient and its scale.
struct BlockPlaces {
  explicit BlockPlaces(const Shape& shape) {
    Cursor cursor;
    norm1 = cursor.take(norm_tiles(shape));
    parts_gradient = cursor.take(3 * shape.mixed_tiles);
    mixed = cursor.take(shape.mixed_tiles);  // In the last block, the trunk saves only what comes before this.
    output_gradient = cursor.take(shape.width_tiles);
    norm2 = cursor.take(norm_tiles(shape));
    up_gradient = cursor.take(shape.hidden_tiles);
    hidden = cursor.take(shape.hidden_tiles);
    down_gradient = cursor.take(shape.width_tiles);
    tiles = cursor.next;
  }

  static int norm_tiles(const Shape& shape) { return 2 * shape.width_tiles + 1; }

  int norm1, parts_gradient, mixed, output_gradient, norm2, up_gradient, hidden, down_gradient, tiles;
};

/// Dense layers in a row, which save their inputs and gradients in one record.
struct DenseStack {
  std::vector<PaddedMatrix> layers;

  int record_tiles() const {
    int tiles = 0;
    for (const PaddedMatrix& layer : layers) tiles += layer.input_tiles + layer.output_tiles();
    return tiles;
  }
};

class LayoutBuilder {
 public:
  LayoutBuilder(const NetworkSpec& spec, const RowCounts& rows)
      : spec_(spec),
        counts_(rows),
        parameters_(parameter_layout(spec)),
        width_(plain_axis(spec.encoder.width)),
        layout_{Shape(spec)} {}

  Layout build() && {
    if (shape().blocks > 0) {
      add_attention();
    } else {
      add_mlp();
    }
    add_head();
    define({{"WINDOW", spec_.window},
            {"FEATURES", spec_.features},
            {"WIDTH", spec_.encoder.width},
            {"WIDTH_TILES", shape().width_tiles},
            {"BLOCKS", shape().blocks},
            {"DENSE_TILES", shape().dense_tiles},
            {"SIDE_INPUTS", spec_.head.side_inputs},
            {"OUTPUTS", spec_.head.outputs},
            {"TRAINED_ROWS", counts_.trained},
            {"ONLINE_ROWS", counts_.trained + counts_.inferred},
            {"ALL_ROWS", counts_.total()},
            {"VARIANTS", counts_.variants},
            {"PARAMETERS", parameters_.size()},
            {"MATRIX_TILES", layout_.packing.matrix_tiles()},
            {"VECTOR_TILES", layout_.packing.stored_vector_tiles()},
            {"HANDOFF_FLOATS", layout_.handoff_floats()},
            {"WINDOW_RECORDS", layout_.windows.first},
            {"ROW_RECORDS", layout_.rows.first},
            {"HEAD_RECORDS", layout_.heads.first},
            {"HEAD_RECORD_TILES", layout_.heads.tiles},
            {"AGENT_SAVED_TILES", layout_.heads.end()}});
    return std::move(layout_);
  }

 private:
  const Shape& shape() const { return layout_.shape; }
  int trained_tiles() const { return tiles_of(counts_.trained); }

  /// The first value for a name stays: later blocks repeat the first one's places.
  void define(kernels::Defines defines) { layout_.defines.merge(defines); }

  Axis vector(const std::string& name, const Axis& axis) const { return shifted(axis, parameters_.at(name).offset); }

  PaddedMatrix dense(const std::string& name, const Axis& inputs, const Axis& outputs) const {
    const Parameter& stored = parameters_.at(name + ".weight");
    const auto weight = [inputs, outputs, first = static_cast<int>(stored.offset),
                         pitch = static_cast<int>(stored.shape.back())](int input, int output) {
      return inputs[input] < 0 || outputs[output] < 0 ? -1 : first + inputs[input] * pitch + outputs[output];
    };
    return {tiles_of(inputs.size()), weight, vector(name + ".bias", outputs)};
  }

  /// Gives the place of the norm's vectors. Its gain's gradient is the diagonal of a dense layer's.
  int add_norm(const std::string& name, const Records& records, int saved) {
    const Axis gain = vector(name + ".gain", width_);
    const PaddedMatrix diagonal{shape().width_tiles,
                                [gain](int input, int output) { return input == output ? gain[input] : -1; },
                                vector(name + ".bias", width_)};
    layout_.jobs.add(diagonal, records, {saved, saved + shape().width_tiles});
    return layout_.packing.add_vector(joined(gain, diagonal.bias));
  }

  void add_embedding(int saved_input, int saved_gradient) {
    PaddedMatrix embed = dense("encoder.embed", plain_axis(spec_.features), width_);
    define({{"MATRIX_EMBED", layout_.packing.add_matrix(embed, TileOrder::outputs_first, false)},
            {"VECTOR_EMBED", layout_.packing.add_vector(embed.bias)},
            {"VECTOR_POSITIONS", layout_.packing.vector_tiles()}});
    std::vector<Axis> positions(16 * static_cast<std::size_t>(shape().window_tiles), Axis(width_.size(), -1));
    for (std::size_t step = 0; step < positions.size(); ++step) {
      if (step < spec_.window)
        positions[step] = vector("encoder.positions", shifted(width_, step * spec_.encoder.width));
      layout_.packing.add_vector(positions[step]);
    }
    const int features = 16 * embed.input_tiles;
    const auto weight = [&](int input, int output) {
      return input < features ? embed.weight(input, output) : positions[input - features][output];
    };
    layout_.jobs.add({embed.input_tiles + shape().window_tiles, weight, embed.bias}, layout_.windows,
                     {saved_input, saved_gradient});
  }

  /// Queries, keys and values as one layer.
  PaddedMatrix attention_parts(const std::string& block, const Axis& heads) const {
    const PaddedMatrix query = dense(block + "query", width_, heads);
    const PaddedMatrix key_value =
        dense(block + "key_value", width_, joined(heads, shifted(heads, spec_.encoder.heads * shape().key_size)));
    const auto weight = [query, key_value, queries = static_cast<int>(heads.size())](int input, int output) {
      return output < queries ? query.weight(input, output) : key_value.weight(input, output - queries);
    };
    return {query.input_tiles, weight, joined(query.bias, key_value.bias)};
  }

  /// `start` is the block's place in a window's record. The last block's end is saved in the rows' records.
  void add_block(int index, const BlockPlaces& saved, int start) {
    const std::string name = fmt::format("encoder.block{}.", index);
    const Axis heads = heads_axis(static_cast<int>(spec_.encoder.heads), shape().key_size, shape().padded_key_size);
    const Axis hidden = plain_axis(4 * spec_.encoder.width);
    Records early = layout_.windows;
    early.first += start;
    const Records late = index + 1 < shape().blocks ? early : layout_.rows;

    Packing& packing = layout_.packing;
    const int first_matrix = packing.matrix_tiles();
    const int first_vector = packing.vector_tiles();
    const auto add_layer = [&](const std::string& label, const PaddedMatrix& matrix, TileOrder order,
                               const Records& records, const SavedOperands& operands) {
      define({{"MATRIX_" + label, packing.add_matrix(matrix, order) - first_matrix},
              {"VECTOR_" + label, packing.add_vector(matrix.bias) - first_vector}});
      layout_.jobs.add(matrix, records, operands);
    };
    const int norm1 = add_norm(name + "norm1", early, saved.norm1);
    const int norm2 = add_norm(name + "norm2", late, saved.norm2);
    add_layer("PARTS", attention_parts(name, heads), TileOrder::inputs_first, early,
              {saved.norm1, saved.parts_gradient, norm1});
    if (index + 1 == shape().blocks) define({{"TRUNK_MATRIX_TILES", packing.matrix_tiles()}});
    add_layer("OUTPUT", dense(name + "output", heads, width_), TileOrder::outputs_first, late,
              {saved.mixed, saved.output_gradient});
    add_layer("UP", dense(name + "up", width_, hidden), TileOrder::inputs_first, late,
              {saved.norm2, saved.up_gradient, norm2});
    add_layer("DOWN", dense(name + "down", hidden, width_), TileOrder::outputs_first, late,
              {saved.hidden, saved.down_gradient});
    define({{"MATRIX_BLOCKS", first_matrix},
            {"VECTOR_BLOCKS", first_vector},
            {"BLOCK_MATRIX_TILES", packing.matrix_tiles() - first_matrix},
            {"BLOCK_VECTOR_TILES", packing.vector_tiles() - first_vector},
            {"VECTOR_NORM1", norm1 - first_vector},
            {"VECTOR_NORM2", norm2 - first_vector}});
  }

  void add_attention() {
    const BlockPlaces saved(shape());
    Cursor window;
    const int saved_input = window.take(shape().feature_tiles + shape().window_tiles);
    const int saved_gradient = window.take(shape().width_tiles);
    const int saved_blocks = window.take((shape().blocks - 1) * saved.tiles + saved.mixed);
    layout_.windows = {0, window.next, static_cast<int>(counts_.trained) * shape().window_tiles};
    layout_.rows = {layout_.windows.end(), saved.tiles + BlockPlaces::norm_tiles(shape()), trained_tiles()};

    add_embedding(saved_input, saved_gradient);
    for (int index = 0; index < shape().blocks; ++index) add_block(index, saved, saved_blocks + index * saved.tiles);
    define({{"VECTOR_FINAL_NORM", add_norm("encoder.norm", layout_.rows, saved.tiles)},
            {"WINDOW_TILES", shape().window_tiles},
            {"FEATURE_TILES", shape().feature_tiles},
            {"HIDDEN_TILES", shape().hidden_tiles},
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
            {"SAVED_DOWN_GRADIENT", saved.down_gradient},
            {"SAVED_FINAL_NORM", saved.tiles}});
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

  /// Gives each layer as dense.cl takes it.
  std::vector<std::string> add_stack(const DenseStack& stack, const Records& records, bool first_has_backward) {
    std::vector<std::string> listed;
    Cursor saved;
    for (const PaddedMatrix& layer : stack.layers) {
      const SavedOperands operands{saved.take(layer.input_tiles), saved.take(layer.output_tiles())};
      layout_.jobs.add(layer, records, operands);
      const int matrix =
          layout_.packing.add_matrix(layer, TileOrder::outputs_first, first_has_backward || !listed.empty());
      listed.push_back(fmt::format("LAYER(((Dense){{{}, {}, {}, {}, {}, {}}}))", layer.input_tiles,
                                   layer.output_tiles(), matrix, layout_.packing.add_vector(layer.bias),
                                   operands.inputs, operands.gradients));
    }
    return listed;
  }

  void define_stack(const std::string& name, const std::vector<std::string>& listed) {
    define({{name + "_FIRST", listed.front()},
            {name + "_LATER", fmt::to_string(fmt::join(listed.begin() + 1, listed.end(), " "))},
            {name + "_LATER_REVERSED", fmt::to_string(fmt::join(listed.rbegin(), listed.rend() - 1, " "))}});
  }

  void add_mlp() {
    std::vector<std::size_t> widths = spec_.encoder.hidden;
    widths.push_back(spec_.encoder.width);
    const DenseStack stack = dense_stack("encoder.dense", plain_axis(spec_.window * spec_.features), widths);
    layout_.rows = {0, stack.record_tiles(), trained_tiles()};
    define_stack("MLP", add_stack(stack, layout_.rows, false));
  }

  void add_head() {
    const Axis inputs = joined(width_, plain_axis(spec_.head.side_inputs, static_cast<int>(spec_.encoder.width)));
    DenseStack stack = dense_stack("head.hidden", inputs, spec_.head.hidden);
    stack.layers.push_back(dense("head.output", plain_axis(spec_.head.hidden.back()), plain_axis(spec_.head.outputs)));
    layout_.heads = {layout_.rows.end(), stack.record_tiles(), trained_tiles() * static_cast<int>(counts_.variants)};
    std::vector<std::string> listed = add_stack(stack, layout_.heads, true);
    define({{"HEAD_LAST", listed.back()}});
    listed.pop_back();
    define_stack("HEAD", listed);
  }

  const NetworkSpec& spec_;
  RowCounts counts_;
  ParameterLayout parameters_;
  Axis width_;
  Layout layout_;
};

}  // namespace

Layout lay_out(const NetworkSpec& spec, const RowCounts& rows) { return LayoutBuilder(spec, rows).build(); }

}  // namespace barq::nn::tensor_core
