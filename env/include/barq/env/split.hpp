#pragma once

#include <cstddef>
#include <optional>
#include <variant>
#include <vector>

#include "barq/env/bars.hpp"
#include "barq/env/features.hpp"

namespace barq::env {

/// A part's share of all the bars, or the time at which it starts.
using PartSize = std::variant<double, Time>;

struct WalkForward {
  Duration train{.months = 24};
  Duration validation{.months = 3};
  Duration test{.months = 3};
  bool anchored = false;  ///< every fold trains from the first bar

  bool operator==(const WalkForward&) const = default;
};

/// The scenario's `split` section.
struct SplitSettings {
  PartSize validation = 0.1;  ///< a share of 0 leaves the part empty
  PartSize test = 0.2;
  std::optional<std::size_t> embargo;  ///< bars cut from the end of a part that another follows; unset: the window
  std::optional<WalkForward> walk_forward;
  std::optional<int> validation_offset;  ///< as GivenTime::offset, for a part that starts at a time
  std::optional<int> test_offset;

  bool operator==(const SplitSettings&) const = default;
};

/// Three parts in time order. Every bar of a part has a complete window behind it, which may reach back before the
/// part. A decision on a part's last bar would fill outside the part, so trading in it ends at that bar's close.
struct Split {
  Range train;
  Range validation;
  Range test;

  bool operator==(const Split&) const = default;
};

/// One split, or with `walk_forward` one for each fold, whose test parts adjoin and reach the last bar.
/// Throws InputError when a part has too few bars.
std::vector<Split> make_splits(const Bars& bars, const SplitSettings& settings, const FeatureSettings& features);

/// Every bar that has a complete window behind it. Throws InputError, saying how many are needed, when that leaves
/// fewer than `at_least`.
Range observable_bars(const Bars& bars, const FeatureSettings& features, std::size_t at_least = 1);

}  // namespace barq::env
