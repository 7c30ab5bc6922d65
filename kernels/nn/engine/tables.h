// The tables through which the layer engine tells its kernels what to do. Shapes are data, so one build serves every
// network. Both C++ and OpenCL C include this file.

#ifndef __OPENCL_VERSION__
#pragma once
namespace barq::nn {
#endif
// NOLINTBEGIN(modernize-use-using)

// The buffer that holds a value. A worker of the cpu style keeps in its workspace what only one job touches.
typedef enum Space {
  SPACE_NONE,
  SPACE_ARENA,
  SPACE_WORKSPACE,
  SPACE_ONLINE,
  SPACE_FROZEN,
  SPACE_GRADIENTS,
  SPACE_SERIES,
  SPACE_WINDOW_ENDS,
  SPACE_SIDE_INPUTS,
  SPACE_OUTPUTS,
  SPACE_OUTPUT_GRADIENTS,
} Space;

// Each is given as inputs -> outputs, with the shapes of one row; [in] is [steps][channels] and [out] is
// [steps][width]. Operands marked ? may be absent.
typedef enum OpKind {
  OP_WINDOWS,           // series, window ends -> [in]
  OP_PRODUCT,           // [in], matrix, bias?, addend?, factor? -> [out], slope?
  OP_WEIGHT_GRADIENT,   // [in], [out] -> the matrix's gradient, the bias's?
  OP_ACTIVATE,          // [in] -> [in], slope?
  OP_ADD,               // [in], [in] -> [in]
  OP_MULTIPLY,          // [in], [in] -> [in]
  OP_SLICE,             // [in] -> `width` values from number `first` on; zeros outside the input
  OP_JOIN,              // [channels], [steps][width - channels] -> [out]
  OP_JOIN_BACKWARD,     // [out] -> [channels]
  OP_NORM,              // [in], gain, bias -> [in]
  OP_NORM_BACKWARD,     // [in], gain, its output's gradient, addend? -> [in], the gain's gradient, the bias's
  OP_SOFTMAX,           // [in] -> [in], in groups of `width`
  OP_SOFTMAX_BACKWARD,  // its output, that one's gradient -> [in]
  // queries [in], keys and values [source_steps][2 * channels] -> [in], log of the softmax's sums?
  OP_ATTENTION,
  // queries, keys and values, the output's gradient, the output?, the logs? -> the gradients of the first two
  OP_ATTENTION_BACKWARD,

  // Attention for the last step, as cpu_last_attention.cl explains. The keys or values start at column `first`.
  OP_WIDEN_HEADS,     // [channels], the key_value matrix transposed -> [heads][width]
  OP_NARROW_HEADS,    // [heads][channels / heads], that matrix, its bias? -> [width]
  OP_HEADS_GRADIENT,  // a wide and a narrow operand for the keys, then the values -> the gradients of matrix and bias
  OP_POOL,            // [in], probes [heads][channels] -> [heads][channels], shares [heads][steps], scratch?
  OP_POOL_BACKWARD,   // [in], probes, shares, its output's gradient -> the gradients of the first two, scratch?

  OP_TRANSPOSE,  // a whole [rows][channels] -> [channels][rows]
  OP_SUM_ROWS,   // a whole [rows][channels] -> [channels]
  OP_CUSTOM,     // a layer's own launch
} OpKind;

// In floats.
typedef struct DeviceOperand {
  Space space;
  int offset, agent_stride, row_stride, part_stride;
  int shared_size;  // what a task touches of an operand that has no rows
} DeviceOperand;

typedef struct DeviceOp {
  OpKind kind;
  int rows, steps, channels, width;
  int source_steps;  // of the series, or of attention's keys
  int first;
  int period;  // if not 0, the steps after which the addend repeats
  int heads, causal, activation;
  float scale;    // of a softmax's inputs
  float epsilon;  // of a norm
  DeviceOperand in[5], out[3];
} DeviceOp;

// Ops that run as `tasks_end - the previous job's tasks_end` independent tasks for each agent.
typedef struct DeviceJob {
  int tasks_end, first_op, op_count;
  int task_size;   // rows, steps or results in a task
  int chunk_rows;  // cpu style: the rows that go through the ops at once
  int results;     // portable style: of all tasks of an op on single elements
} DeviceJob;

// NOLINTEND(modernize-use-using)
#ifndef __OPENCL_VERSION__
}  // namespace barq::nn
#endif
