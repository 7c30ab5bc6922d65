// Tiles in memory. A stored tile is 32 uint4, one a lane, so a warp moves it in one coalesced access.
// In fp32 rows and vectors, a lane's four columns are neighbours: 4t to 4t + 3 of the tile's 16.
#include "nn/tensor_core/warp.cl"

// One agent's online or frozen parameters, packed by step.cl. Both are indexed in tiles: 256 weights, or 16 floats.
typedef struct {
  global const uint4* forward;   // each tile [outputs][inputs]
  global const uint4* backward;  // each tile [inputs][outputs]
  global const uint4* vectors;   // biases, gains and positions in fp32
} Packed;

// `matrices` is [agents][online forward, online backward, frozen forward][MATRIX_TILES] and `vectors` is
// [agents][online, frozen][VECTOR_TILES].
INLINE Packed packed_for(global const uint4* matrices, global const uint4* vectors, size_t agent, int frozen) {
  const Packed packed = {matrices + (3 * agent + 2 * frozen) * MATRIX_TILES * 32,
                         matrices + (3 * agent + 1) * MATRIX_TILES * 32,
                         vectors + (2 * agent + frozen) * VECTOR_TILES * 4};
  return packed;
}

INLINE Packed packed_from(Packed packed, int matrix, int vector) {
  const Packed later = {packed.forward + 32 * matrix, packed.backward + 32 * matrix, packed.vectors + 4 * vector};
  return later;
}

#define SET_TILE(tile, words, second, third) \
  OWN(tile.at[0]) = words.x, OWN(tile.at[second]) = words.y, OWN(tile.at[third]) = words.z, OWN(tile.at[3]) = words.w
#define OWN_FLOATS(sums, row) \
  (float4)(OWN(sums.at[2 * row]), OWN(sums.at[2 * row + 1]), OWN(sums.at[2 * row + 4]), OWN(sums.at[2 * row + 5]))
#define TILE_WORDS(tile) (uint4)(OWN(tile.at[0]), OWN(tile.at[1]), OWN(tile.at[2]), OWN(tile.at[3]))

// Weights lie with their middle words swapped, so that each mma's right operand is a pair of neighbouring registers.
PRIMITIVE Tile load_weights(global const uint4* tiles, int index) {
  Tile tile;
  EACH_LANE {
    const uint4 words = load_unchanging(tiles + lane + 32 * index);
    SET_TILE(tile, words, 2, 1);
  }
  return tile;
}

PRIMITIVE Tile load_tile(global const uint4* tiles, int index) {
  Tile tile;
  EACH_LANE {
    const uint4 words = load_passing(tiles + lane + 32 * index);
    SET_TILE(tile, words, 1, 2);
  }
  return tile;
}

PRIMITIVE void store_tile(global uint4* tiles, int index, Tile tile) {
  EACH_LANE store_passing(tiles + lane + 32 * index, TILE_WORDS(tile));
}

PRIMITIVE Tile load_local_tile(local const uint4* tiles, int index) {
  Tile tile;
  EACH_LANE {
    const uint4 words = tiles[32 * index + lane];
    SET_TILE(tile, words, 1, 2);
  }
  return tile;
}

PRIMITIVE void store_local_tile(local uint4* tiles, int index, Tile tile) {
  EACH_LANE tiles[32 * index + lane] = TILE_WORDS(tile);
}

PRIMITIVE Columns load_columns(global const uint4* vectors, int index) {
  Columns columns;
  EACH_LANE {
    const float4 four = as_float4(load_unchanging(vectors + (lane & 3) + 4 * index));
    OWN(columns.at[0]) = four.x, OWN(columns.at[1]) = four.y, OWN(columns.at[2]) = four.z, OWN(columns.at[3]) = four.w;
  }
  return columns;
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
