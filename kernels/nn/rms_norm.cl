// RMS norm over each line of x [lines][channels]. `scales` and `tilts` have a number for each line.
#include "nn/lines.cl"

#define AT(name, line) (THIS_AGENT(name) + (line)*channels + channel)

kernel void rms_scales(TENSOR(x), TENSOR(scales), int lines, int channels, float epsilon) {
  const int line = get_global_id(0);
  if (line >= lines) return;
  Lanes squares = 0.0f;
  for (int channel = 0; channel < channels; channel += LANES)
    squares += load_lanes(AT(x, line)) * load_lanes(AT(x, line));
  THIS_AGENT(scales)[line] = 1.0f / sqrt(lanes_total(squares) / channels + epsilon);
}

kernel void rms_norm(TENSOR(x), TENSOR(scales), TENSOR(gain), TENSOR(y), int lines, int channels) {
  FOR_EACH_LINE(lines) FOR_EACH_VECTOR {
    store_lanes(load_lanes(AT(x, line)) * THIS_AGENT(scales)[line] * load_lanes(AT(gain, 0)), AT(y, line));
  }
}

// The mean of the normalised values times their gradients.
kernel void rms_tilts(TENSOR(x), TENSOR(scales), TENSOR(gain), TENSOR(dy), TENSOR(tilts), int lines, int channels) {
  const int line = get_global_id(0);
  if (line >= lines) return;
  Lanes sum = 0.0f;
  for (int channel = 0; channel < channels; channel += LANES) {
    sum += load_lanes(AT(x, line)) * load_lanes(AT(gain, 0)) * load_lanes(AT(dy, line));
  }
  THIS_AGENT(tilts)[line] = lanes_total(sum) * THIS_AGENT(scales)[line] / channels;
}

// `parts` [chunks][channels] gets each chunk's share of the gain's gradient.
kernel void rms_norm_backward(TENSOR(x), TENSOR(scales), TENSOR(gain), TENSOR(dy), TENSOR(tilts), TENSOR(dx),
                              TENSOR(parts), int lines, int channels, int chunk) {
  FOR_EACH_LINE((lines - 1) / chunk + 1) FOR_EACH_VECTOR {
    const Lanes gains = load_lanes(AT(gain, 0));
    Lanes sum = 0.0f;
    for (int i = line * chunk; i < min(lines, (line + 1) * chunk); ++i) {
      const float scale = THIS_AGENT(scales)[i];
      const Lanes normalised = load_lanes(AT(x, i)) * scale, slopes = load_lanes(AT(dy, i));
      store_lanes((slopes * gains - normalised * THIS_AGENT(tilts)[i]) * scale, AT(dx, i));
      sum += slopes * normalised;
    }
    store_lanes(sum, AT(parts, line));
  }
}
