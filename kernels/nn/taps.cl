// Layers whose outputs read several steps: the unfolding that turns a convolution into a dense layer, and pools.
// x is [rows][steps][channels]. Tap t of output o reads step first + o * stride + t * dilation.
#include "nn/lines.cl"

#define TAP_SHAPE int rows, int steps, int channels, int outputs, int taps, int first, int stride, int dilation

// The output whose tap `tap` reads `step`, or -1.
int output_reading(int step, int tap, int outputs, int first, int stride, int dilation) {
  const int distance = step - first - tap * dilation;
  const int output = stride == 1 ? distance : distance / stride;
  return distance >= 0 && output * stride == distance && output < outputs ? output : -1;
}

// y is [rows][outputs][taps][channels].
kernel void unfold(TENSOR(x), TENSOR(y), TAP_SHAPE) {
  global const float* restrict from = THIS_AGENT(x);
  global float* restrict to = THIS_AGENT(y);
  FOR_EACH_LINE(rows * outputs) {
    const int row = line / outputs, start = first + (line - row * outputs) * stride;
    for (int tap = 0; tap < taps; ++tap) {
      const int step = start + tap * dilation;
      FOR_EACH_VECTOR {
        const Lanes values = step >= 0 ? load_lanes(from + (row * steps + step) * channels + channel) : (Lanes)0.0f;
        store_lanes(values, to + (line * taps + tap) * channels + channel);
      }
    }
  }
}

kernel void unfold_backward(TENSOR(dy), TENSOR(dx), TAP_SHAPE) {
  global const float* restrict from = THIS_AGENT(dy);
  global float* restrict to = THIS_AGENT(dx);
  FOR_EACH_LINE(rows * steps) {
    const int row = line / steps, step = line - row * steps;
    FOR_EACH_VECTOR {
      Lanes sum = 0.0f;
      for (int tap = 0; tap < taps; ++tap) {
        const int output = output_reading(step, tap, outputs, first, stride, dilation);
        if (output >= 0) sum += load_lanes(from + ((row * outputs + output) * taps + tap) * channels + channel);
      }
      store_lanes(sum, to + line * channels + channel);
    }
  }
}

// y is [rows][outputs][channels]. `winners`, if given, has the same shape and gets the tap of each largest value.
kernel void pool(TENSOR(x), TENSOR(y), TENSOR(winners), TAP_SHAPE, int largest) {
  FOR_EACH_LINE(rows * outputs) {
    const int row = line / outputs;
    global const float* from = THIS_AGENT(x) + (row * steps + first + (line - row * outputs) * stride) * channels;
    FOR_EACH_VECTOR {
      Lanes pooled = load_lanes(from + channel), winner = 0.0f;
      for (int tap = 1; tap < taps; ++tap) {
        const Lanes values = load_lanes(from + tap * channels + channel);
        if (largest) {
          // A value that is not a number wins, so that a divergence shows.
          const LaneInts wins = (values > pooled) | (values != values);
          winner = select(winner, (Lanes)tap, wins);
          pooled = select(pooled, values, wins);
        } else {
          pooled += values;
        }
      }
      store_lanes(largest ? pooled : pooled / (float)taps, THIS_AGENT(y) + line * channels + channel);
      if (winners_memory) store_lanes(winner, THIS_AGENT(winners) + line * channels + channel);
    }
  }
}

kernel void pool_backward(TENSOR(dy), TENSOR(winners), TENSOR(dx), TAP_SHAPE, int largest) {
  FOR_EACH_LINE(rows * steps) {
    const int row = line / steps, place = line - row * steps - first;
    // The outputs that read this step.
    const int oldest = place < taps ? 0 : (place - taps) / stride + 1;
    const int newest = place < 0 ? -1 : min(place / stride, outputs - 1);
    FOR_EACH_VECTOR {
      Lanes sum = 0.0f;
      for (int output = oldest; output <= newest; ++output) {
        const int at = (row * outputs + output) * channels + channel;
        Lanes slopes = load_lanes(THIS_AGENT(dy) + at);
        if (largest) {
          slopes =
              select((Lanes)0.0f, slopes, load_lanes(THIS_AGENT(winners) + at) == (Lanes)(place - output * stride));
        }
        sum += slopes;
      }
      store_lanes(largest ? sum : sum / (float)taps, THIS_AGENT(dx) + line * channels + channel);
    }
  }
}
