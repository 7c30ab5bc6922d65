#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "barq/nn/batch.hpp"
#include "barq/nn/pass.hpp"
#include "nn/engine/tables.h"

namespace barq::nn {

/// What a Tensor's id stands for. All sizes are in floats.
struct Value {
  Space space = SPACE_ARENA;
  std::size_t count = 0;      ///< Of one agent.
  bool per_row = false;       ///< Whether each row of an op that names it has an equal share.
  std::size_t part_size = 0;  ///< 0 unless it has a share for each part of a sum.
  std::size_t offset = 0;
  std::size_t agent_stride = 0;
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
  bool has_epilogue = false;  ///< Whether the kernel starts with the EPILOGUE of nn/epilogue.cl.
};

/// When an op runs: in the forward plan, the first two, and in the backward plan, the others.
/// `accumulate` is for launches that add to finished gradients.
enum class Phase { prepare, forward, backward, reduce, accumulate };

struct Patches;

/// nn/engine/tables.h says what each kind computes, and what the sizes mean.
struct Op {
  OpKind kind = OP_CUSTOM;
  std::vector<int> inputs;   ///< Ids of values.
  std::vector<int> outputs;  ///< For a custom launch, all of its tensors.
  std::size_t steps = 1;
  std::size_t channels = 0;
  std::size_t width = 0;
  std::size_t source_steps = 0;
  std::ptrdiff_t first = 0;
  std::size_t period = 0;
  std::size_t heads = 0;
  bool causal = false;
  int activation = no_activation;
  float scale = 0;
  float epsilon = 0;
  std::string label;
  std::shared_ptr<const CustomLaunch> launch;
  std::shared_ptr<const Patches> patches;  ///< bf16: the first input is an image, whose patches are the steps.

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
  Space weights = SPACE_ONLINE;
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
  std::vector<std::string> differentiated;  ///< The trained parameter of each call of Pass::gradient.
  Phase phase = Phase::forward;             ///< Of the ops being recorded.
  bool needs_keys = false;                  ///< Whether attention must make its keys even where it could do without.
  bool saves_memory = false;                ///< Whether to save memory rather than launches, however small the work.
  bool bf16 = false;                        ///< Whether products and attention go to the kernels of nn/bf16.

  int add(const Value& value);
  Value& value(int id) { return values.at(static_cast<std::size_t>(id)); }
  const Value& value(int id) const { return values.at(static_cast<std::size_t>(id)); }
};

/// Appends an op over the pass's rows.
void record(Pass pass, Op op);

/// An op that names the launch's tensors.
Op custom_op(CustomLaunch launch);

/// Folds activations, sums and slopes into the product, norm or epilogue that feeds them.
void fuse_ops(Graph& graph);

}  // namespace barq::nn
