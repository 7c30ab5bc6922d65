#pragma once

#include <cstdint>
#include <vector>

#include "tensor_core/axis.hpp"

namespace barq::nn::tensor_core {

/// A dense layer in padded positions.
struct PaddedMatrix {
  Axis rows;     ///< For each input, where its weights start among an agent's parameters.
  Axis columns;  ///< For each output, its place in a row and in the bias.
  int first_bias = 0;

  int input_tiles() const { return tiles_of(rows.size()); }
  int output_tiles() const { return tiles_of(columns.size()); }
  Axis bias() const { return shifted(columns, first_bias); }
  int weight(int input, int output) const {
    return rows[input] < 0 || columns[output] < 0 ? -1 : rows[input] + columns[output];
  }
};

/// Which side of a matrix its tiles run along first in memory.
enum class TileOrder { outputs_first, inputs_first };

/// Places parameters among the packed matrices and vectors, and makes the tables that step.cl packs them by.
class Packing {
 public:
  /// Each gives the index of its first tile.
  int add_matrix(const PaddedMatrix& matrix, TileOrder order);
  int add_vector(const Axis& parameters);

  int matrix_tiles() const { return matrix_tiles_; }
  int vector_tiles() const { return tiles_of(vector_sources_.size()); }
  /// Rounded up to whole strips.
  int stored_vector_tiles() const { return (vector_tiles() + 63) / 64 * 64; }

  /// [strips][16][64], the matrices' strips first.
  std::vector<std::int32_t> sources() const;
  /// [the matrices' strips][4]
  const std::vector<std::int32_t>& places() const { return places_; }

 private:
  int matrix_tiles_ = 0;
  std::vector<std::int32_t> matrix_sources_;
  std::vector<std::int32_t> vector_sources_;
  std::vector<std::int32_t> places_;
};

}  // namespace barq::nn::tensor_core
