#include "tensor_core/packing.hpp"

namespace barq::nn::tensor_core {
namespace {

/// The 16 x 64 weights from these tiles on, each row in the order of its floats.
void append_strip(std::vector<std::int32_t>& sources, const PaddedMatrix& matrix, int input_tile, int output_tile) {
  for (int i = 0; i < 1024; ++i) {
    const int output = 16 * output_tile + position_of(i % 64);
    sources.push_back(output / 16 < matrix.output_tiles() ? matrix.weight(16 * input_tile + i / 64, output) : -1);
  }
}

}  // namespace

int Packing::add_matrix(const PaddedMatrix& matrix, TileOrder order) {
  const int first = matrix_tiles_;
  const int outputs = matrix.output_tiles();
  for (int k = 0; k < matrix.input_tiles(); ++k) {
    for (int start = 0; start < outputs; start += 4) {
      append_strip(matrix_sources_, matrix, k, start);
      for (int n = start; n < start + 4; ++n) {
        const int place = order == TileOrder::outputs_first ? k * outputs + n : n * matrix.input_tiles() + k;
        places_.push_back(n < outputs ? first + place : -1);
      }
    }
  }
  matrix_tiles_ += matrix.input_tiles() * outputs;
  return first;
}

int Packing::add_vector(const Axis& parameters) {
  const std::size_t first = vector_sources_.size();
  vector_sources_.resize(first + parameters.size());
  for (int position = 0; position < static_cast<int>(parameters.size()); ++position) {
    vector_sources_[first + float_of(position)] = parameters[position];
  }
  return tiles_of(first);
}

std::vector<std::int32_t> Packing::sources() const {
  std::vector<std::int32_t> sources = joined(matrix_sources_, vector_sources_);
  sources.resize(matrix_sources_.size() + 16 * static_cast<std::size_t>(stored_vector_tiles()), -1);
  return sources;
}

}  // namespace barq::nn::tensor_core
