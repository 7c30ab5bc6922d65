// What a warp of gradients.cl does. Both C++ and OpenCL C include this file.

#ifndef __OPENCL_VERSION__
#pragma once
namespace barq::nn::tensor_core {
#endif
// NOLINTBEGIN(modernize-use-using)

// A job's sums are JOB_SIDE x JOB_SIDE tiles, each [inputs][outputs].
enum { JOB_SIDE = 4, JOB_WARPS = 4 };

typedef enum JobKind {
  JOB_PRODUCT,  // transpose(inputs) * gradients
  JOB_PARTS,    // the same from a part for each warp, with its sums at `inputs` and their totals at `gradients`
  JOB_NORM,     // adds up what save_norm_sums left at `inputs`
} JobKind;

// Places and steps are in tiles.
typedef struct GradientJob {
  JobKind kind;
  int inputs, input_tiles, gradients, gradient_tiles;  // in the first record
  int step, rows;                                      // from one record to the next, and their count
  int split;                                           // whether the group's warps share the rows
  int normed;                                          // whether the inputs are a norm's standardised values
  int gain, bias;                                      // of that norm, among the vectors
  int pitch;                                           // in a part, from one output tile to the next
  int targets;
} GradientJob;

// A sum is the gradient of parameter `rows[input] + columns[output]`, unless one is negative. All lie in the
// order of their floats.
typedef struct JobTargets {
  int rows[16 * JOB_SIDE], columns[16 * JOB_SIDE];
  int biases[16 * JOB_SIDE];  // for each output's summed gradient, or -1
} JobTargets;

// NOLINTEND(modernize-use-using)
#ifndef __OPENCL_VERSION__
}  // namespace barq::nn::tensor_core
#endif
