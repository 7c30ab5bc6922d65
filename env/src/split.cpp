#include "barq/env/split.hpp"

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <string_view>

#include "barq/kernels/error.hpp"

namespace barq::env {
namespace {

constexpr std::size_t fewest_training_bars = 10;
constexpr std::size_t fewest_scored_bars = 2;  // one decision and its fill
constexpr std::size_t most_folds = 1000;

std::size_t bars_before(std::size_t bar, std::size_t count) { return bar > count ? bar - count : 0; }

/// Cuts parts from one history, and explains a part that comes out too small.
class Splitter {
 public:
  Splitter(const Bars& bars, const SplitSettings& settings, const FeatureSettings& features)
      : bars_(bars),
        first_(observable_bars(bars, features, fewest_training_bars).begin),
        embargo_(settings.embargo.value_or(static_cast<std::size_t>(features.window))) {}

  Split single(const PartSize& validation, const PartSize& test) const {
    Split split;
    split.test = part_ending_at(bars_.size(), test, "test");
    split.validation = part_ending_at(end_before(split.test), validation, "validation");
    split.train = checked({first_, end_before(split.validation)}, fewest_training_bars, "the training part",
                          "split.validation, split.test");
    return split;
  }

  std::vector<Split> folds(const WalkForward& walk) const {
    for (const Duration length : {walk.train, walk.validation, walk.test}) {
      if (length.months < 0 || length.seconds < 0 || length == Duration{}) {
        throw InputError("split.walk_forward: train, validation and test must be lengths above 0, such as 2y or 3mo");
      }
    }
    const Time start = bars_.time[first_];
    const bool whole_days = walk.test.seconds % seconds_per_day == 0;
    const Time origin = whole_days ? start - second_of_day(start) : start;
    const Time first_test = advance(advance(origin, walk.train), walk.validation);

    std::vector<Split> result;
    for (int fold = 0;; ++fold) {
      const Time test_start = advance(first_test, walk.test, fold);
      const Range test{bars_.index_at(test_start), bars_.index_at(advance(first_test, walk.test, fold + 1))};
      if (test.begin == bars_.size()) break;
      if (static_cast<std::size_t>(fold) == most_folds) {
        throw InputError(
            fmt::format("split.walk_forward gives more than {} folds: lengthen split.walk_forward.test ({})",
                        most_folds, format_duration(walk.test)));
      }
      if (test.size() >= fewest_scored_bars) {
        result.push_back(fold_before(test, test_start, walk));
      } else if (!result.empty()) {
        result.back().test.end = test.end;
      }
    }
    if (result.empty()) {
      throw InputError(fmt::format(
          "too few bars for split.walk_forward: the first test part would start at {}, and the bars end at {}. "
          "Shorten split.walk_forward.train or use a longer history",
          format_time(first_test), format_time(bars_.time.back())));
    }
    return result;
  }

 private:
  std::size_t end_before(Range next) const { return next.empty() ? next.begin : bars_before(next.begin, embargo_); }

  Range checked(Range part, std::size_t fewest, std::string_view name, std::string_view keys) const {
    part.begin = std::max(part.begin, first_);
    if (part.end >= part.begin + fewest) return part;
    throw InputError(fmt::format(
        "too few bars: {} would hold {} and needs at least {}. Of the {} bars from {} to {}, the first {} only fill "
        "the window and warm up the features, and an embargo takes {} between parts. Use a longer history, or change "
        "{}, split.embargo or features.window",
        name, bars_before(part.end, part.begin), fewest, bars_.size(), format_time(bars_.time.front()),
        format_time(bars_.time.back()), first_, embargo_, keys));
  }

  Range part_ending_at(std::size_t end, const PartSize& size, std::string_view name) const {
    const std::string key = fmt::format("split.{}", name);
    std::size_t begin = 0;
    if (const Time* start = std::get_if<Time>(&size)) {
      begin = bars_.index_at(*start);
      if (begin == 0 || begin >= end) {
        throw InputError(fmt::format("{} starts at {}, but must start after the first bar ({}) and before {}", key,
                                     format_time(*start), format_time(bars_.time.front()),
                                     format_time(bars_.time[bars_before(end, 1)])));
      }
    } else {
      const double share = std::get<double>(size);
      if (!(share >= 0 && share < 1)) {
        throw InputError(fmt::format("{} is {}: give a share from 0 up to 1, or a start date", key, share));
      }
      if (share == 0) return {end, end};
      begin = bars_before(end, static_cast<std::size_t>(std::llround(share * static_cast<double>(bars_.size()))));
    }
    return checked({begin, end}, fewest_scored_bars, fmt::format("the {} part", name), key);
  }

  Split fold_before(Range test, Time test_start, const WalkForward& walk) const {
    const Time validation_start = advance(test_start, walk.validation, -1);
    const std::string fold = fmt::format("of the fold that tests from {}", format_time(test_start));
    Split split{.test = test};
    split.validation = checked({bars_.index_at(validation_start), end_before(test)}, fewest_scored_bars,
                               "the validation part " + fold, "split.walk_forward.validation");
    const std::size_t train_begin = walk.anchored ? first_ : bars_.index_at(advance(validation_start, walk.train, -1));
    split.train = checked({train_begin, end_before(split.validation)}, fewest_training_bars,
                          "the training part " + fold, "split.walk_forward.train");
    return split;
  }

  const Bars& bars_;
  std::size_t first_;
  std::size_t embargo_;
};

}  // namespace

std::vector<Split> make_splits(const Bars& bars, const SplitSettings& settings, const FeatureSettings& features) {
  const Splitter splitter(bars, settings, features);
  if (settings.walk_forward) return splitter.folds(*settings.walk_forward);
  const auto on_clock = [&](const PartSize& size, std::optional<int> offset, std::string_view key) {
    const Time* start = std::get_if<Time>(&size);
    return start == nullptr ? size : PartSize(to_clock({*start, offset}, bars.clock, key));
  };
  return {splitter.single(on_clock(settings.validation, settings.validation_offset, "split.validation"),
                          on_clock(settings.test, settings.test_offset, "split.test"))};
}

Range observable_bars(const Bars& bars, const FeatureSettings& features, std::size_t at_least) {
  const std::size_t first = bars_needed(features) - 1;
  if (bars.size() < first + at_least) {
    throw InputError(fmt::format(
        "too few bars: there are {}, and at least {} are needed, since one decision reads {} (features.window is {}, "
        "and the features warm up over {} more). Use a longer history",
        bars.size(), first + at_least, first + 1, features.window, warm_up(features)));
  }
  return {first, bars.size()};
}

}  // namespace barq::env
