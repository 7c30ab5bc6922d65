// Any bytes give either an InputError or decisions on the bars, which read back as written.
// Sources: env/src/bars.cpp env/src/time.cpp env/src/reader/**/*.cpp
// Seeds: tests/fuzz/decisions/*

#include <array>
#include <cstdint>
#include <cstdlib>

#include "barq/env/decisions.hpp"

namespace {

using namespace barq::env;

/// The decision reader looks only at their times.
Bars hours_of_2024(const Clock& clock) {
  Bars bars{.clock = clock};
  for (Time at = make_time({2024}); at < make_time({2024, 3}); at += 3600) bars.time.push_back(at);
  return bars;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::array markets{hours_of_2024({}), hours_of_2024({.zone = "Europe/Athens", .shifted = true}),
                                  hours_of_2024({.dates = true})};
  const Bars& bars = markets[size % 3];
  std::vector<SymbolBars> symbols{{"A", &bars}};
  if (size % 4 == 0) symbols.push_back({"B", &bars});
  DecisionFile file;
  try {
    file = parse_decisions({reinterpret_cast<const char*>(data), size}, symbols, size % 5 == 0 ? "%d.%m.%y %Hh" : "");
  } catch (const barq::InputError&) {
    return 0;
  }
  std::string written = "time,symbol,action\n";
  for (std::size_t at = 0; at < symbols.size(); ++at) {
    for (std::size_t bar = 0; bar < bars.size(); ++bar) {
      if (const auto action = file.by_symbol.at(at).at(bar))
        written +=
            format_time(bars.time[bar]) + ',' + symbols[at].symbol + ',' + std::string(to_string(*action)) + '\n';
    }
  }
  const DecisionFile again = parse_decisions(written, symbols);
  if (again.by_symbol != file.by_symbol || again.first_time != file.first_time) std::abort();
  return 0;
}
