// Tiles in memory. A stored tile takes 32 uint4, which a warp moves in coalesced accesses.
// In fp32 rows and vectors, a lane's four columns are neighbours: 4t to 4t + 3 of the tile's 16.
#include "nn/tensor_core/warp.cl"

#define SET_TILE(tile, words) \
  OWN(tile.at[0]) = words.x, OWN(tile.at[1]) = words.y, OWN(tile.at[2]) = words.z, OWN(tile.at[3]) = words.w
#define OWN_FLOATS(sums, row) \
  (float4)(OWN(sums.at[2 * row]), OWN(sums.at[2 * row + 1]), OWN(sums.at[2 * row + 4]), OWN(sums.at[2 * row + 5]))
#define TILE_WORDS(tile) (uint4)(OWN(tile.at[0]), OWN(tile.at[1]), OWN(tile.at[2]), OWN(tile.at[3]))

// A saved tile is its four words, one after the other, each an 8 x 8 matrix that load_matrices can read or transpose.
PRIMITIVE Tile load_tile(global const uint4* tiles, int index) {
  Tile tile;
  EACH(j, 4) EACH_LANE OWN(tile.at[j]) = load_passing((global const uint*)tiles + lane + 128 * index + 32 * j);
  return tile;
}

PRIMITIVE void store_tile(global uint4* tiles, int index, Tile tile) {
  EACH(j, 4) EACH_LANE store_passing((global uint*)tiles + lane + 128 * index + 32 * j, OWN(tile.at[j]));
}

INLINE void store_as_saved(local uint4* tiles, int index, Tile tile) {
  EACH(j, 4) EACH_LANE((local uint*)(tiles + 32 * index))[32 * j + lane] = OWN(tile.at[j]);
}

INLINE Tile unswapped(Tile tile) {
  const Tile result = {{tile.at[0], tile.at[2], tile.at[1], tile.at[3]}};
  return result;
}

// Such a tile in local memory as a product's left or right operand, or its transpose. Each loads straight into the
// registers that the product needs.
INLINE Index swapped_rows(void) {
  const Index lane = lane_index();
  return (lane & 7) | (lane & 8) << 1 | (lane & 16) >> 1;
}
INLINE Tile as_left(local const uint4* tiles, int index) { return load_matrices_from(tiles, 32 * index, lane_index()); }
INLINE Tile as_right(local const uint4* tiles, int index) {
  return unswapped(load_matrices_from(tiles, 32 * index, swapped_rows()));
}
INLINE Tile transposed_as_left(local const uint4* tiles, int index) {
  return load_transposed_matrices_from(tiles, 32 * index, swapped_rows());
}
INLINE Tile transposed_as_right(local const uint4* tiles, int index) {
  return unswapped(load_transposed_matrices_from(tiles, 32 * index, lane_index()));
}

// Between warps, a tile passes as one uint4 a lane.
PRIMITIVE Tile load_local_tile(local const uint4* tiles, int index) {
  Tile tile;
  EACH_LANE {
    const uint4 words = tiles[32 * index + lane];
    SET_TILE(tile, words);
  }
  return tile;
}

PRIMITIVE void store_local_tile(local uint4* tiles, int index, Tile tile) {
  EACH_LANE tiles[32 * index + lane] = TILE_WORDS(tile);
}

PRIMITIVE Tile load_unchanging_tile(global const uint4* tiles, int index) {
  Tile tile;
  EACH_LANE {
    const uint4 words = load_unchanging(tiles + lane + 32 * index);
    SET_TILE(tile, words);
  }
  return tile;
}

// Half of a tile in fp32 takes a tile's place.
PRIMITIVE Tile half_bits(Sums sums, int second) {
  Tile tile;
  EACH(j, 4) EACH_LANE OWN(tile.at[j]) = as_uint(OWN(sums.at[4 * second + j]));
  return tile;
}

PRIMITIVE Sums from_halves(Tile first, Tile second) {
  Sums sums;
  EACH(j, 4) EACH_LANE {
      OWN(sums.at[j]) = as_float(OWN(first.at[j]));
      OWN(sums.at[4 + j]) = as_float(OWN(second.at[j]));
    }
  return sums;
}

// A whole one takes two places, each as one uint4 a lane.
PRIMITIVE void store_whole_sums(global uint4* tiles, int index, Sums sums) {
  EACH(second, 2) {
    const Tile bits = half_bits(sums, second);
    EACH_LANE tiles[32 * (index + second) + lane] = TILE_WORDS(bits);
  }
}

INLINE Sums load_whole_sums(global const uint4* tiles, int index) {
  return from_halves(load_unchanging_tile(tiles, index), load_unchanging_tile(tiles, index + 1));
}

// A number for each row, at the start of a tile's place.
PRIMITIVE void store_rows(global uint4* tiles, int index, Rows rows) {
  global float2* pairs = (global float2*)(tiles + 32 * index);
  EACH_LANE if ((lane & 3) == 0) pairs[lane >> 2] = (float2)(OWN(rows.at[0]), OWN(rows.at[1]));
}

PRIMITIVE Rows load_rows(global const uint4* tiles, int index) {
  Rows rows;
  EACH_LANE {
    const float2 pair = ((global const float2*)(tiles + 32 * index))[lane >> 2];
    OWN(rows.at[0]) = pair.x, OWN(rows.at[1]) = pair.y;
  }
  return rows;
}

// Which of 16 floats that stand for a tile's rows belongs to one of a lane's two.
INLINE Index row_float(int row) { return 4 * (lane_index() >> 3) + ((lane_index() >> 2) & 1) + 2 * row; }

#define DEFINE_ROWS_READER(name, space)                 \
  PRIMITIVE Rows name(space const float* floats) {      \
    Rows rows;                                          \
    EACH(row, 2) {                                      \
      const Index place = row_float(row);               \
      EACH_LANE OWN(rows.at[row]) = floats[OWN(place)]; \
    }                                                   \
    return rows;                                        \
  }
DEFINE_ROWS_READER(read_as_rows, global)

// Where a lane's two rows start in an array of floats. A negative start is a row that is not there.
typedef struct {
  Index at[2];
} RowStarts;

// Rows `first` to `first + 15` of those below `end`, each `stride` floats after the one before.
INLINE RowStarts rows_between(int first, int end, int stride) {
  RowStarts starts;
  EACH(half_tile, 2) {
    const Index row = first + row_index(2 * half_tile);
    starts.at[half_tile] = row < end ? row * stride : (Index)(-1);
  }
  return starts;
}

// Columns 16 * tile and on of rows that have `count`; the rest reads as zero. `alignment` divides `count` and every
// row's place in the buffer.
PRIMITIVE Sums read_floats(global const float* values, RowStarts starts, int tile, int count, int alignment) {
  Sums sums;
  EACH(row, 2) EACH_LANE {
      const int column = 16 * tile + 4 * (lane & 3), start = OWN(starts.at[row]);
      const int left = start < 0 ? 0 : count - column;
      // Every lane loads, from a place that exists, since a branch would keep the loads from starting early.
      global const float* from = values + max(start, 0);
      float4 four;
      if (alignment % 4 == 0) {
        four = *(global const float4*)(from + min(column, count - 4));
      } else if (alignment % 2 == 0) {
        four = (float4)(*(global const float2*)(from + min(column, count - 2)),
                        *(global const float2*)(from + min(column + 2, count - 2)));
      } else {
        four = (float4)(from[min(column, count - 1)], from[min(column + 1, count - 1)],
                        from[min(column + 2, count - 1)], from[min(column + 3, count - 1)]);
      }
      four = (int4)(0, 1, 2, 3) < left ? four : (float4)0.0f;
      OWN(sums.at[2 * row]) = four.x, OWN(sums.at[2 * row + 1]) = four.y;
      OWN(sums.at[2 * row + 4]) = four.z, OWN(sums.at[2 * row + 5]) = four.w;
    }
  return sums;
}

// The reverse of read_floats, for whole tiles in aligned rows.
PRIMITIVE void write_floats(global float* values, RowStarts starts, int tile, Sums sums) {
  EACH(row, 2) EACH_LANE if (OWN(starts.at[row]) >= 0) {
      ((global float4*)(values + OWN(starts.at[row])))[4 * tile + (lane & 3)] = OWN_FLOATS(sums, row);
    }
}
