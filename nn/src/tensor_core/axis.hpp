#pragma once

#include <cstddef>
#include <vector>

namespace barq::nn::tensor_core {

/// One side of a matrix as the kernels see it, padded to whole tiles of 16. Each entry is the row or column of the
/// stored parameter that lies at this position, or -1 for padding.
using Axis = std::vector<int>;

inline int tiles_of(std::size_t count) { return static_cast<int>((count + 15) / 16); }

/// A lane holds positions 2t, 2t + 1, 2t + 8 and 2t + 9 of a tile, and reads them from four neighbouring floats.
/// This gives the float for a position.
inline int float_of(int position) {
  const int within = position % 16;
  return position - within + 4 * (within % 8 / 2) + within % 2 + 2 * (within / 8);
}

/// The reverse.
inline int position_of(int float_index) {
  const int within = float_index % 16;
  return float_index - within + 2 * (within / 4) + within % 2 + 8 * (within % 4 / 2);
}

/// For `count` numbers that lie in order in memory and are the parameter's rows or columns from `first` on.
inline Axis plain_axis(std::size_t count, int first = 0) {
  Axis axis(16 * static_cast<std::size_t>(tiles_of(count)));
  for (int position = 0; position < static_cast<int>(axis.size()); ++position) {
    axis[position] = float_of(position) < static_cast<int>(count) ? first + float_of(position) : -1;
  }
  return axis;
}

/// For heads of `key_size` numbers, each padded to `padded_size`: 8, or whole tiles.
inline Axis heads_axis(int heads, int key_size, int padded_size) {
  Axis axis(16 * static_cast<std::size_t>(tiles_of(static_cast<std::size_t>(heads) * padded_size)), -1);
  for (int head = 0; head < heads; ++head) {
    for (int i = 0; i < key_size; ++i)
      axis[head * padded_size + (padded_size == 8 ? i : position_of(i))] = head * key_size + i;
  }
  return axis;
}

inline Axis joined(Axis first, const Axis& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Adds `offset` to every entry that is not padding.
inline Axis shifted(Axis axis, std::size_t offset) {
  for (int& entry : axis) entry += entry < 0 ? 0 : static_cast<int>(offset);
  return axis;
}

}  // namespace barq::nn::tensor_core
