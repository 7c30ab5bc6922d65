// Any bytes give either an InputError or valid bars, whose features are finite and which read back as written.
// Sources: env/src/bars.cpp env/src/time.cpp env/src/writer.cpp env/src/reader/**/*.cpp env/src/features/*.cpp
// Seeds: tests/fuzz/bars/*

#include <cstdint>

#include "valid_bars.hpp"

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
      return {.resample = Duration{.seconds = 60}, .resample_offset = Duration{.seconds = 15}};
    case 8:
      return {};
    default:
      return {.encoding = "UTF-8"};  // trying every legacy encoding on random bytes is slow
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const ReadOptions options = fuzzed_read_options(size);
  std::vector<SymbolFile> files;
  try {
    files = parse_symbols({reinterpret_cast<const char*>(data), size}, options);
  } catch (const barq::InputError&) {
    return 0;
  }
  for (const SymbolFile& one : files) require_valid_bars(one.file.bars, options.adjusted);
  return 0;
}
