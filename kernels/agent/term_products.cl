// The sums that the forecast's regressions are solved from: sum over rows of weight * term a * term b, for b <= a.
// `width` is the number of terms, padded to a multiple of 16. Defines: SLAB_ROWS.

// A term is the product of two of a row's columns. Grid: [width][rows].
kernel void expand_terms(global const float* restrict rows, global const int2* restrict factors,
                         global float* restrict terms, int columns, int width) {
  const int term = get_global_id(0), row = get_global_id(1);
  if (term >= width) return;
  global const float* own = rows + row * columns;
  terms[row * width + term] = own[factors[term].x] * own[factors[term].y];
}

// A work-item sums 4 x 16 products over one slab of rows. Tiles above the diagonal are left alone.
// Grid: [width / 4 * width / 16][slabs]. `parts` is [slabs][width][width].
kernel void multiply_terms(global const float* restrict terms, global const float* restrict weights,
                           global float* restrict parts, int width) {
  const int tile = get_global_id(0), slab = get_global_id(1);
  const int a = tile / (width / 16) * 4, b = tile % (width / 16) * 16;
  if (a >= width || b > a) return;
  float16 first = 0.0f, second = 0.0f, third = 0.0f, fourth = 0.0f;
  for (int row = slab * SLAB_ROWS; row < (slab + 1) * SLAB_ROWS; ++row) {
    const float4 left = weights[row] * *(global const float4*)(terms + row * width + a);
    const float16 right = *(global const float16*)(terms + row * width + b);
    first += left.x * right;
    second += left.y * right;
    third += left.z * right;
    fourth += left.w * right;
  }
  global float* out = parts + (slab * width + a) * width + b;
  *(global float16*)out = first;
  *(global float16*)(out + width) = second;
  *(global float16*)(out + 2 * width) = third;
  *(global float16*)(out + 3 * width) = fourth;
}

// Grid: [width * width].
kernel void add_slabs(global const float* restrict parts, global float* restrict sums, int width, int slabs) {
  const int place = get_global_id(0);
  if (place >= width * width) return;
  float sum = 0.0f;
  for (int slab = 0; slab < slabs; ++slab) sum += parts[slab * width * width + place];
  sums[place] = sum;
}
