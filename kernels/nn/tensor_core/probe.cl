// One product of two 16 x 16 matrices through the warp's primitives, to check them on a device before they are trusted.
#include "nn/tensor_core/memory.cl"

// result = transpose(left) * right
kernel __attribute__((reqd_work_group_size(WARP_ITEMS, 1, 1))) void probe(global const float* left,
                                                                          global const float* right,
                                                                          global float* result) {
  // read_floats permutes the columns, and the transposes turn that order into the result's rows.
  const RowStarts rows = rows_between(0, 16, 16);
  RowStarts permuted;
  EACH(row, 2) permuted.at[row] = 16 * (4 * (lane_index() >> 3) + ((lane_index() >> 2) & 1) + 2 * row);
  Sums sums = zero_sums();
  multiply_add(&sums, transposed(rounded(read_floats(left, rows, 0, 16, 4))),
               transposed(rounded(read_floats(right, rows, 0, 16, 4))));
  write_floats(result, permuted, 0, sums);
}
