// Any bytes give either an InputError or valid bars, whose features are finite and which read back as written.
// Sources: env/src/bars.cpp env/src/time.cpp env/src/writer.cpp env/src/reader/**/*.cpp env/src/features/*.cpp
// Seeds: tests/fuzz/bars/*

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "barq/env/features.hpp"
#include "barq/env/reader.hpp"

namespace {

using namespace barq::env;

/// The input's length picks the options, so that every input stays a file that `barq data` can be given.
ReadOptions fuzzed_read_options(std::size_t size) {
  switch (size % 12) {
    case 0:
      return {.strict = true};
    case 1:
      return {.time_zone = "America/New_York", .to_time_zone = "Europe/Athens"};
    case 2:
      return {.adjusted = true};
    case 3:
      return {.resample = Duration{.seconds = 4 * 3600}, .extra = {"x"}};
    case 4:
      return {.resample = Duration{.months = 1}, .from = make_time({2024})};
    case 5:
      return {.columns = {{"time", "1"}, {"close", "5"}, {"spread", "6"}}, .time_format = "%Y-%m-%dT%H:%M:%S%z"};
    case 6:
      return {.time_format = "day_first", .decimal = ','};
    case 7:
    case 8:
      return {};
    default:
      return {.encoding = "UTF-8"};  // trying every legacy encoding on random bytes is slow
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Bars bars;
  try {
    bars = parse_bars({reinterpret_cast<const char*>(data), size}, fuzzed_read_options(size)).bars;
  } catch (const barq::InputError&) {
    return 0;
  }
  validate(bars);
  const Features features = compute_features(bars, {.set = feature_groups(), .volatility_scaled = {"macd"}});
  if (!std::all_of(features.values.begin(), features.values.end(), [](float value) { return std::isfinite(value); }))
    std::abort();

  std::ostringstream out;
  write_bars(out, bars);
  try {
    const BarFile again = parse_bars(out.str(), {.decimal = '.'});
    if (again.read.rows != bars.size() || again.read.first_time != bars.time.front() ||
        again.read.last_close != bars.close.back())
      std::abort();
  } catch (const barq::InputError&) {
    // Adjusting can carry prices beyond the range that the reader takes.
    if (!fuzzed_read_options(size).adjusted) throw;
  }
  return 0;
}
