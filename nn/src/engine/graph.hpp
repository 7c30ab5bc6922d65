#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "barq/nn/batch.hpp"
#include "barq/nn/pass.hpp"

namespace barq::nn {

/// The buffer that holds a value. A worker of the cpu style keeps in its `workspace` what only one job touches.
enum class Space : std::int32_t {
  none,
  arena,
  workspace,
  online,
  frozen,
  gradients,
  series,
  window_ends,
  side_inputs,
  outputs,
  output_gradients,
};

/// What a Tensor's id stands for. All sizes are in floats.
struct Value {
  Space space = Space::arena;
  std::size_t count = 0;      ///< Of one agent.
  bool per_row = false;       ///< Whether each row of an op that names it has an equal share.
  std::size_t part_size = 0;  ///< 0 unless it has a share for each part of a sum.
  std::size_t offset = 0;
  std::size_t agent_stride = 0;
};

/// Each is given as inputs -> outputs, with the shapes of one row; [in] is [steps][channels] and [out] is
/// [steps][width]. Operands marked ? may be absent.
enum class OpKind : std::int32_t {
  windows,           ///< series of `span` steps, window ends -> [in]
  product,           ///< [in], matrix, bias?, addend?, factor? -> [out], slope?; `option` is an activation
  weight_gradient,   ///< [in], [out] -> the matrix's gradient, the bias's
  activate,          ///< [in] -> [in], slope?; `option` is the activation
  add,               ///< [in], [in] -> [in]. With `span` set to `steps`, as in a product, all rows share the addend.
  multiply,          ///< [in], [in] -> [in]
  slice,             ///< [in] -> `width` values from number `span` on, which may be negative; zeros outside the input
  join,              ///< [channels], [steps][width - channels] -> [out]
  join_backward,     ///< [out] -> [channels]
  norm,              ///< [in], gain, bias -> [in]; `scale` is epsilon
  norm_backward,     ///< [in], gain, its output's gradient, addend? -> [in], the gain's gradient, the bias's
  softmax,           ///< [in] -> [in], in groups of `span` and times `scale`
  softmax_backward,  ///< its output, that one's gradient -> [in]
  /// queries [in], keys and values [span][2 * channels] -> [in], log of the softmax's sums?; `option` is causal
  attention,
  /// queries, keys and values, the output's gradient, the output?, the logs? -> the gradients of the first two
  attention_backward,

  // Only the cpu style has these five, for nn/engine/cpu_last_attention.cl. `span` is where the keys or values start.
  widen_heads,     ///< [channels], the key_value matrix transposed -> [heads][width]
  narrow_heads,    ///< [heads][channels / heads], that matrix, its bias? -> [width]
  heads_gradient,  ///< a wide and a narrow operand for the keys, then the values -> the gradients of matrix and bias
  pool,            ///< [in], probes [heads][channels] -> [heads][channels], shares [heads][steps]
  pool_backward,   ///< [in], probes, shares, its output's gradient -> the gradients of the first two

  transpose,  ///< A whole [rows][channels] -> [channels][rows]
  sum_rows,   ///< A whole [rows][channels] -> [channels]
  custom,     ///< A layer's own launch.
};

constexpr int no_value = -1;
constexpr int no_activation = static_cast<int>(Activation::sigmoid) + 1;

// The places of a product's optional inputs. A norm's backward pass has its addend in the same place.
constexpr std::size_t addend_input = 3;
constexpr std::size_t factor_input = 4;

struct CustomLaunch {
  kernels::Program program;
  std::string kernel;
  kernels::Grid grid;
  std::vector<LaunchArgument> arguments;
  std::string label;
};

/// When an op runs: in the forward plan, the first two, and in the backward plan, the others.
enum class Phase { prepare, forward, backward, reduce };

struct Op {
  OpKind kind = OpKind::custom;
  std::vector<int> inputs;   ///< Ids of values.
  std::vector<int> outputs;  ///< For a custom launch, all of its tensors.
  std::size_t steps = 1;
  std::size_t channels = 0;
  std::size_t width = 0;
  std::ptrdiff_t span = 0;
  std::size_t heads = 0;
  int option = 0;
  float scale = 0;
  std::string label;
  std::shared_ptr<const CustomLaunch> launch;

  std::size_t rows = 0;
  std::size_t group = 0;
  Phase phase = Phase::forward;

  /// The inputs and outputs that are present.
  std::vector<int> operands() const;
};

/// The rows that one Pass records.
struct RowGroup {
  std::size_t first = 0;
  std::size_t rows = 0;
  Space weights = Space::online;
  bool training = false;
};

/// All that the passes of one engine have recorded, in order. Built-in ops write each value once.
class Graph {
 public:
  kernels::Device device;
  std::size_t agents = 1;
  std::size_t parameters = 0;  ///< Floats in an agent's arena of weights.
  std::vector<RowGroup> groups;
  std::vector<Value> values;
  std::vector<Op> ops;
  Phase phase = Phase::forward;  ///< Of the ops being recorded.
  bool needs_keys = false;       ///< Whether attention must make its keys even where it could do without.

  int add(const Value& value);
  Value& value(int id) { return values.at(static_cast<std::size_t>(id)); }
  const Value& value(int id) const { return values.at(static_cast<std::size_t>(id)); }
};

/// Appends an op over the pass's rows.
void record(Pass pass, Op op);

/// Folds activations, sums and slopes into the product or norm that feeds them.
void fuse_ops(Graph& graph);

}  // namespace barq::nn
