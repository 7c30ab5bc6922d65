// Batch norm over x [lines][channels]. Sums go by chunks of lines into `parts` [chunks][2][channels], and then over the
// chunks in order. Where the chunks are many, batch_norm_fold first joins them into longer ones.
#include "nn/epilogue.cl"

#define AT(name, line) (THIS_AGENT(name) + (line)*channels + channel)

// Each chunk's sum and sum of squares. They are taken about the first line, which keeps the variance's digits when the
// mean is far from zero.
kernel void batch_norm_sums(TENSOR(x), TENSOR(parts), int lines, int channels, int chunk) {
  FOR_EACH_LINE((lines - 1) / chunk + 1) FOR_EACH_VECTOR {
    const Lanes origin = load_lanes(AT(x, 0));
    Lanes sum = 0.0f, squares = 0.0f;
    for (int i = line * chunk; i < min(lines, (line + 1) * chunk); ++i) {
      const Lanes values = load_lanes(AT(x, i)) - origin;
      sum += values;
      squares += values * values;
    }
    store_lanes(sum, AT(parts, 2 * line));
    store_lanes(squares, AT(parts, 2 * line + 1));
  }
}

// Sums each run of `length` of the `count` parts.
kernel void batch_norm_fold(TENSOR(parts), TENSOR(folded), int count, int channels, int length) {
  FOR_EACH_LINE(2 * ((count - 1) / length + 1)) FOR_EACH_VECTOR {
    Lanes sum = 0.0f;
    _Pragma("unroll 8") for (int i = line / 2 * length; i < min(count, (line / 2 + 1) * length); ++i) {
      sum += load_lanes(AT(parts, 2 * i + line % 2));
    }
    store_lanes(sum, AT(folded, line));
  }
}

#define SUM_PARTS(first, second)                                       \
  Lanes first = 0.0f, second = 0.0f;                                   \
  _Pragma("unroll 8") for (int i = 0; i <= (lines - 1) / chunk; ++i) { \
    first += load_lanes(AT(parts, 2 * i));                             \
    second += load_lanes(AT(parts, 2 * i + 1));                        \
  }

// The batch's mean and variance, and the running ones that follow this update.
kernel void batch_norm_moments(TENSOR(parts), TENSOR(x), TENSOR(mean), TENSOR(variance), TENSOR(running_mean),
                               TENSOR(running_variance), TENSOR(next_mean), TENSOR(next_variance), int lines,
                               int channels, int chunk, float momentum) {
  FOR_EACH_LINE(1) FOR_EACH_VECTOR {
    SUM_PARTS(sum, squares)
    const Lanes shift = sum / (float)lines, centre = load_lanes(AT(x, 0)) + shift;
    const Lanes spread = fabs(squares / (float)lines - shift * shift);
    const Lanes unbiased = spread * ((float)lines / max(lines - 1, 1));
    store_lanes(centre, AT(mean, 0));
    store_lanes(spread, AT(variance, 0));
    store_lanes(mix(load_lanes(AT(running_mean, 0)), centre, momentum), AT(next_mean, 0));
    store_lanes(mix(load_lanes(AT(running_variance, 0)), unbiased, momentum), AT(next_variance, 0));
  }
}

// The next three kernels give a work-item a chunk of lines, so that it takes each square root once.
#define INVERSE_DEVIATION rsqrt(load_lanes(AT(variance, 0)) + epsilon)

kernel void batch_norm(EPILOGUE, TENSOR(x), TENSOR(mean), TENSOR(variance), TENSOR(gain), TENSOR(bias), int lines,
                       int channels, int chunk, float epsilon) {
  FOR_EACH_LINE((lines - 1) / chunk + 1) FOR_EACH_VECTOR {
    const Lanes centre = load_lanes(AT(mean, 0)), offset = load_lanes(AT(bias, 0));
    const Lanes scale = load_lanes(AT(gain, 0)) * INVERSE_DEVIATION;
    for (int i = line * chunk; i < min(lines, (line + 1) * chunk); ++i) {
      FINISH((load_lanes(AT(x, i)) - centre) * scale + offset, i * channels + channel);
    }
  }
}

kernel void batch_norm_gradient_sums(TENSOR(x), TENSOR(dy), TENSOR(mean), TENSOR(variance), TENSOR(parts), int lines,
                                     int channels, int chunk, float epsilon) {
  FOR_EACH_LINE((lines - 1) / chunk + 1) FOR_EACH_VECTOR {
    const Lanes centre = load_lanes(AT(mean, 0));
    Lanes sum = 0.0f, products = 0.0f;
    for (int i = line * chunk; i < min(lines, (line + 1) * chunk); ++i) {
      const Lanes slopes = load_lanes(AT(dy, i));
      sum += slopes;
      products += slopes * (load_lanes(AT(x, i)) - centre);
    }
    store_lanes(sum, AT(parts, 2 * line));
    store_lanes(products * INVERSE_DEVIATION, AT(parts, 2 * line + 1));
  }
}

kernel void batch_norm_backward(TENSOR(x), TENSOR(dy), TENSOR(mean), TENSOR(variance), TENSOR(gain), TENSOR(dgain),
                                TENSOR(dbias), TENSOR(dx), int lines, int channels, int chunk, float epsilon) {
  FOR_EACH_LINE((lines - 1) / chunk + 1) FOR_EACH_VECTOR {
    const Lanes centre = load_lanes(AT(mean, 0)), inverse = INVERSE_DEVIATION;
    const Lanes scale = load_lanes(AT(gain, 0)) * inverse;
    const Lanes common = load_lanes(AT(dbias, 0)) / (float)lines,
                along = load_lanes(AT(dgain, 0)) * inverse / (float)lines;
    for (int i = line * chunk; i < min(lines, (line + 1) * chunk); ++i) {
      store_lanes(scale * (load_lanes(AT(dy, i)) - common - (load_lanes(AT(x, i)) - centre) * along), AT(dx, i));
    }
  }
}

kernel void batch_norm_gradients(TENSOR(parts), TENSOR(dgain), TENSOR(dbias), int lines, int channels, int chunk) {
  FOR_EACH_LINE(1) FOR_EACH_VECTOR {
    SUM_PARTS(sum, products)
    store_lanes(sum, AT(dbias, 0));
    store_lanes(products, AT(dgain, 0));
  }
}
