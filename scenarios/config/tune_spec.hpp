#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace barq::scenarios {

enum class TuneMethod { grid, random, halving };

constexpr auto names_of(TuneMethod) { return std::to_array<std::string_view>({"grid", "random", "halving"}); }

/// Numbers from `min` to `max`, spaced evenly or by equal ratios.
struct TuneRange {
  double min = 0;
  double max = 0;
  bool log = false;
  std::optional<std::size_t> steps;  ///< Unset: any value between, which only a random draw can use.

  bool operator==(const TuneRange&) const = default;
};

/// The values to try for one scenario key: a list or a range.
struct TuneAxis {
  std::string path;                 ///< Such as "agent.gamma".
  std::vector<std::string> values;  ///< Each as YAML on one line.
  std::optional<TuneRange> range;

  bool operator==(const TuneAxis&) const = default;
};

struct TuneSpec {
  TuneMethod method = TuneMethod::grid;
  std::optional<std::size_t> trials;  ///< Random draws. Halving without it starts from the whole grid.
  std::size_t factor = 3;             ///< Halving keeps one trial in this many, and trains it this many times longer.
  std::size_t rounds = 3;             ///< Of halving; the last reaches training.updates.
  std::vector<TuneAxis> space;

  bool operator==(const TuneSpec&) const = default;
};

}  // namespace barq::scenarios
