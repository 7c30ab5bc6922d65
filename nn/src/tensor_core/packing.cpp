#include "tensor_core/packing.hpp"

namespace barq::nn::tensor_core {
namespace {

/// Appends a strip, given the source of each row and column, in the order in which step.cl's work-items read it.
template <typename Source>
void append_strip(std::vector<std::int32_t>& sources, const Source& source) {
  for (int item = 0; item < 256; ++item) {
    for (int turn = 0; turn < 4; ++turn) sources.push_back(source(item / 64 + 4 * turn, item % 64));
  }
}

}  // namespace

int Packing::add_matrix(const PaddedMatrix& matrix, TileOrder order) {
  const int first = matrix_tiles_;
  const int outputs = matrix.output_tiles();
  for (int k = 0; k < matrix.input_tiles(); ++k) {
    for (int start = 0; start < outputs; start += 4) {
      append_strip(matrix_sources_, [&](int row, int column) {
        return start + column / 16 < outputs ? matrix.weight(16 * k + row, 16 * start + column) : -1;
      });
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
  std::vector<std::int32_t> sources = matrix_sources_;
  for (std::size_t first = 0; first < vector_sources_.size(); first += 1024) {
    append_strip(sources, [&](int row, int column) {
      const std::size_t index = first + static_cast<std::size_t>(64 * row + column);
      return index < vector_sources_.size() ? vector_sources_[index] : -1;
    });
  }
  return sources;
}

}  // namespace barq::nn::tensor_core
