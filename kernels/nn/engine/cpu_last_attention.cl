// Attention for the last step alone, without making any step's key or value. For a head with query q,
//   q . (y Wk) = (Wk q) . y   and   sum of share * (y Wv + b) = (sum of share * y) Wv + b,
// so each matrix meets one vector a row, not one a step. The keys' bias moves all scores alike and drops out.
#include "nn/engine/cpu_elements.cl"
#include "nn/engine/cpu_product.cl"
#include "nn/engine/softmax.cl"

// [rows][heads * size] times each head's rows of the transposed matrix, from row `first` on -> [rows][heads][width]
OUTLINE void widen_heads(global const Op* op, int rows, global const float* x, global const float* transposed,
                         global float* y, global float* scratch) {
  const int size = op->channels / op->heads, width = op->width;
  ROLLED for (int head = 0; head < op->heads; ++head) {
    Product p = plain_product(x + head * size, transposed + (op->first + head * size) * width, y + head * width, rows,
                              width, size);
    p.a_row = op->channels;
    p.c_row = op->heads * width;
    product(&p, scratch);
  }
}

// [rows][heads][inputs] times each head's columns of the matrix, from column `first` on -> [rows][width]
OUTLINE void narrow_heads(global const Op* op, int rows, global const float* x, global const float* matrix,
                          global const float* bias, global float* y, global float* scratch) {
  const int size = op->width / op->heads, inputs = op->channels / op->heads;
  ROLLED for (int head = 0; head < op->heads; ++head) {
    const int column = op->first + head * size;
    Product p = plain_product(x + head * inputs, matrix + column, y + head * size, rows, size, inputs);
    p.a_row = op->channels;
    p.b_row = 2 * op->width;
    p.c_row = op->width;
    p.bias = bias ? bias + column : 0;
    product(&p, scratch);
  }
}

// One half of the matrix's gradient, from [rows][heads][inputs] and [rows][width].
OUTLINE void heads_gradient(global const Op* op, int rows, global const float* wide, global const float* narrow,
                            global float* gradient, bool accumulate, global float* scratch) {
  const int size = op->width / op->heads, inputs = op->channels / op->heads;
  ROLLED for (int head = 0; head < op->heads; ++head) {
    Product p = plain_product(wide + head * inputs, narrow + head * size, gradient + head * size, inputs, size, rows);
    p.a_row = 1;
    p.a_step = op->channels;
    p.b_row = op->width;
    p.c_row = 2 * op->width;
    p.addend = accumulate ? p.c : 0;
    product(&p, scratch);
  }
}

// dots[head][step] = probes[head] . y[step]
INLINE void probe_steps(global const Op* op, global const float* y, global const float* probes, global float* dots,
                        global float* scratch) {
  transpose(y, op->channels, scratch, op->steps, op->steps, op->channels);
  const Product p = plain_product(probes, scratch, dots, op->heads, op->steps, op->channels);
  product(&p, scratch + op->steps * op->channels);
}

// One row: shares [heads][steps], and pooled [heads][channels].
OUTLINE void pool_steps(global const Op* op, global const float* y, global const float* probes, global float* pooled,
                        global float* shares, global float* scratch) {
  const int steps = op->steps;
  const float scale = op->scale;
  probe_steps(op, y, probes, shares, scratch);
  ROLLED for (global float* row = shares; row < shares + op->heads * steps; row += steps) {
    float largest = row[0];
    for (int step = 1; step < steps; ++step) largest = row[step] > largest ? row[step] : largest;
    lanes total = 0.0f;
    EACH_VECTOR(steps, PUT(row, exp_lanes((GET(row) - largest) * scale)); total += GET(row));
    const float normaliser = 1 / sum_lanes(total);
    EACH_VECTOR(steps, PUT(row, GET(row) * normaliser));
  }
  const Product p = plain_product(shares, y, pooled, op->heads, op->channels, steps);
  product(&p, scratch);
}

OUTLINE void pool_steps_backward(global const Op* op, global const float* y, global const float* probes,
                                 global const float* shares, global const float* pooled_gradient, global float* dy,
                                 global float* probe_gradient, global float* scratch) {
  const int steps = op->steps, heads = op->heads;
  global float* slopes = scratch;
  scratch += heads * steps;
  probe_steps(op, y, pooled_gradient, slopes, scratch);
  ROLLED for (int at = 0; at < heads * steps; at += steps) {
    softmax_group_backward(shares + at, slopes + at, slopes + at, steps, op->scale);
  }
  Product p = plain_product(slopes, y, probe_gradient, heads, op->channels, steps);
  product(&p, scratch);

  p = plain_product(shares, pooled_gradient, dy, steps, op->channels, heads);
  p.a_row = 1;
  p.a_step = steps;
  product(&p, scratch);
  p.a = slopes;
  p.b = probes;
  p.addend = dy;
  product(&p, scratch);
}
