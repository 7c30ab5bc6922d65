// Any JSON gives either an InputError or valid bars.
// Sources: env/src/bars.cpp env/src/time.cpp env/src/writer.cpp env/src/reader/**/*.cpp env/src/features/*.cpp
// Seeds: tests/fuzz/json/*

#include <cstdint>

#include "valid_bars.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace barq::env;
  // Other texts are the bars fuzzer's.
  if (size == 0 || (data[0] != '[' && data[0] != '{')) return 0;
  ReadOptions options{.encoding = "UTF-8"};
  if (size % 4 == 0) options.resample = Duration{.seconds = seconds_per_day};
  std::vector<SymbolFile> files;
  try {
    files = parse_symbols({reinterpret_cast<const char*>(data), size}, options);
  } catch (const barq::InputError&) {
    return 0;
  }
  for (const SymbolFile& one : files) require_valid_bars(one.file.bars, false);
  return 0;
}
