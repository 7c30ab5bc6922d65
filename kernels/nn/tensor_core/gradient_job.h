// What a warp of gradients.cl does. Both C++ and OpenCL C include this file.

#ifndef __OPENCL_VERSION__
#pragma once
namespace barq::nn::tensor_core {
#endif
// NOLINTBEGIN(modernize-use-using)

// A job's sums are JOB_SIDE x JOB_SIDE tiles, each [outputs][inputs].
enum { JOB_SIDE = 4, JOB_WARPS = 4 };

typedef enum JobKind {
  JOB_PRODUCT,       // transpose(gradients) * inputs
  JOB_FEED_FORWARD,  // both layers' sums for JOB_HIDDEN_TILES, which it computes from the branch's two ends
  JOB_NORM,          // adds up what save_norm_sums left at `inputs`
} JobKind;

// Places and steps are in tiles.
typedef struct GradientJob {
  JobKind kind;
  int inputs, input_tiles, gradients, gradient_tiles;  // in the first record
  int step, rows;                                      // from one record to the next, and their count
  int split;                                           // whether the group's warps share the rows
  int normed;                                          // whether the inputs are a norm's standardised values
  int gain, bias;                                      // of that norm, among the vectors
  int up, up_bias, down;                               // feed-forward: where its hidden units' weights start
  int down_bias_tile;                                  // feed-forward: the one tile of that bias which it sums
  int targets;
  int squares;  // where its two sums of squares go
} GradientJob;

// 16 inputs by 32 outputs. A sum is the gradient of parameter `rows[input] + columns[output]`, unless one is negative.
typedef struct Patch {
  int rows[16], columns[32];
} Patch;

typedef struct JobTargets {
  Patch patches[JOB_SIDE][2];  // [input tile][pair of output tiles]
  int biases[16 * JOB_SIDE];   // for each output's summed gradient, or -1
} JobTargets;

// NOLINTEND(modernize-use-using)
#ifndef __OPENCL_VERSION__
}  // namespace barq::nn::tensor_core
#endif
