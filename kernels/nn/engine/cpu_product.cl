// The matrix product of the cpu style, in register tiles of 6 rows by 2 vectors, or 4 by 4 with 32 registers.
#include "nn/engine/cpu_lookahead.cl"

#define PANEL_FLOATS 6144

// c = a b + bias + addend
typedef struct {
  global const float* a;     // a[row * a_row + k * a_step]
  global const float* b;     // b[k * b_row + column]
  global float* c;           // c[row * c_row + column]
  global const float* bias;  // [columns], or null
  global const float*
      addend;  // laid out as c, which it may be, and repeating after `period` rows if that is set; or null
  long a_row, a_step, b_row, c_row;
  long rows, columns, depth, period;
  Lookahead* ahead;  // or null
  bool resumes;      // whether c holds the sums so far, in place of the bias
} Product;

// Of whole matrices, with no bias or addend.
INLINE Product plain_product(global const float* a, global const float* b, global float* c, int rows, int columns,
                             int depth) {
  return (Product){a, b, c, 0, 0, depth, 1, columns, columns, rows, columns, depth, 0, 0, false};
}

// PoCL unrolls before it inlines, so these loops need bounds that are constant even then.
#define EACH_TILE_ROW UNROLL for (int r = 0; r < 6; ++r) if (r < tile_rows)
#define EACH_TILE_VECTOR UNROLL for (int v = 0; v < 4; ++v) if (v < vectors)

// The tile's rows from `rows` on repeat the last one and are not stored, and its last vector has `count` columns.
// If it `copies`, what it reads of b goes to `copy`, row after row.
INLINE void product_tile(const int tile_rows, const int vectors, int rows, int count, const Product* p, long row,
                         long column, global const float* b, long b_row, const bool copies, global float* copy) {
  const long c_row = p->c_row, a_step = p->a_step;
  global const float* a[6];
  lanes sums[6][4];
  EACH_TILE_VECTOR {
    const lanes bias = p->bias ? load_part_lanes(p->bias + column + v * LANES, count) : (lanes)0.0f;
    EACH_TILE_ROW sums[r][v] = bias;
  }
  if (p->resumes)
    EACH_TILE_ROW EACH_TILE_VECTOR sums[r][v] =
        load_lanes(p->c + (row + least(r, rows - 1)) * c_row + column + v * LANES);
  EACH_TILE_ROW a[r] = p->a + (row + least(r, rows - 1)) * p->a_row;

  long at = 0;
  ROLLED for (long k = p->depth; k > 0; --k, at += a_step, b += b_row) {
    lanes right[4];
    EACH_TILE_VECTOR right[v] = load_lanes(b + v * LANES);
    if (copies) {
      EACH_TILE_VECTOR store_lanes(right[v], copy + v * LANES);
      copy += vectors * LANES;
    }
    EACH_TILE_ROW {
      const lanes left = a[r][at];
      EACH_TILE_VECTOR sums[r][v] = left * right[v] + sums[r][v];
    }
  }

  if (p->addend) {
    const int period = p->period;
    int line = period ? (int)row % period : row;
    EACH_TILE_ROW {
      EACH_TILE_VECTOR {
        if (r < rows) sums[r][v] += load_part_lanes(p->addend + line * c_row + column + v * LANES, count);
      }
      if (++line == period) line = 0;
    }
  }
  global float* c = p->c + row * c_row + column;
  EACH_TILE_ROW {
    EACH_TILE_VECTOR {
      if (r < rows) store_part_lanes(sums[r][v], c + r * c_row + v * LANES, count);
    }
  }
}

// The columns of a panel are `vectors` whole vectors. Tiles of 4 finish the rows that tiles of 6 leave.
INLINE void product_panel(const int vectors, const Product* p, long column, global float* packed) {
  global const float* b = p->b + column;
  long b_row = p->b_row, row = 0;
  // Rows of b that lie a power of two apart would evict each other from the cache, so the first tile packs them.
  if (p->rows > 18 && b_row > 2 * vectors * LANES) {
    row = vectors == 2 ? 6 : 4;
    if (p->ahead) fetch_lines(p->ahead, p->ahead->lines_a_tile);
    product_tile(vectors == 2 ? 6 : 4, vectors, row, LANES, p, 0, column, b, b_row, true, packed);
    b = packed;
    b_row = vectors * LANES;
  }
  ROLLED for (; vectors == 2 && (p->rows - row > 8 || p->rows - row == 6); row += 6) {
    if (p->ahead) fetch_lines(p->ahead, p->ahead->lines_a_tile);
    product_tile(6, vectors, 6, LANES, p, row, column, b, b_row, false, 0);
  }
  ROLLED for (; row < p->rows; row += 4) {
    if (p->ahead) fetch_lines(p->ahead, p->ahead->lines_a_tile);
    product_tile(4, vectors, p->rows - row, LANES, p, row, column, b, b_row, false, 0);
  }
}

// A deep panel is taken in parts that stay in the first cache. The order of each sum is the same.
INLINE void deep_panel(const int vectors, const Product* p, long column, global float* packed) {
  const long most = PANEL_FLOATS / (vectors * LANES);
  const long parts = p->addend == p->c ? 1 : (p->depth + most - 1) / most, depth = (p->depth + parts - 1) / parts;
  ROLLED for (long k = 0; k < p->depth; k += depth) {
    Product part = *p;
    part.a += k * p->a_step;
    part.b += k * p->b_row;
    part.depth = least(depth, p->depth - k);
    part.resumes = k > 0;
    if (k + depth < p->depth) part.addend = 0;
    product_panel(vectors, &part, column, packed);
  }
}

OUTLINE void wide_panel(const Product* restrict p, long column, global float* packed) {
  deep_panel(4, p, column, packed);
}
OUTLINE void narrow_panel(const Product* restrict p, long column, global float* packed) {
  deep_panel(2, p, column, packed);
}

// At most one vector of columns. Lanes past the matrix's edge read on toward its next row, and are dropped.
OUTLINE void product_edge(const Product* restrict p, long column, global float* packed) {
  const long end = (p->depth - 1) * p->b_row + p->columns;
  ROLLED for (long k = 0; k < p->depth; ++k) {
    const long at = k * p->b_row + column;
    store_lanes(load_part_lanes(p->b + at, end - at), packed + k * LANES);
  }
  ROLLED for (long row = 0; row < p->rows; row += 6) {
    product_tile(6, 1, p->rows - row, p->columns - column, p, row, column, packed, LANES, false, 0);
  }
}

// `packed` has room for depth * 4 * LANES floats.
INLINE void product(const Product* p, global float* packed) {
  int column = 0;
  ROLLED for (; LANES == 16 && column + 4 * LANES <= p->columns; column += 4 * LANES) wide_panel(p, column, packed);
  ROLLED for (; column + 2 * LANES <= p->columns; column += 2 * LANES) narrow_panel(p, column, packed);
  ROLLED for (; column < p->columns; column += LANES) product_edge(p, column, packed);
}

// sums[column] = x[0][column] + x[1][column] + ..., added to what is there if `accumulate`.
OUTLINE void sum_rows(global const float* x, long stride, int rows, int columns, global float* sums, bool accumulate) {
  int column = 0;
  ROLLED for (; column + 4 * LANES <= columns; column += 4 * LANES) {
    lanes totals[4];
    UNROLL for (int v = 0; v < 4; ++v) totals[v] = accumulate ? load_lanes(sums + column + v * LANES) : (lanes)0.0f;
    ROLLED for (int row = 0; row < rows; ++row) {
      UNROLL for (int v = 0; v < 4; ++v) totals[v] += load_lanes(x + row * stride + column + v * LANES);
    }
    UNROLL for (int v = 0; v < 4; ++v) store_lanes(totals[v], sums + column + v * LANES);
  }
  ROLLED for (; column < columns; column += LANES) {
    const int count = columns - column;
    lanes total = accumulate ? load_part_lanes(sums + column, count) : (lanes)0.0f;
    ROLLED for (int row = 0; row < rows; ++row) total += load_part_lanes(x + row * stride + column, count);
    store_part_lanes(total, sums + column, count);
  }
}
