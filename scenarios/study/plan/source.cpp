#include "study/plan/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "barq/env/basket.hpp"
#include "study/plan/bar_files.hpp"

namespace barq::scenarios {
namespace {

void warn_of_mixed_periods(BarSource& source) {
  const auto [shortest, longest] = std::ranges::minmax_element(source.symbols, {}, &Symbol::period);
  if (shortest->period == 0 || longest->period < 2 * shortest->period) return;
  source.warnings.push_back(
      {"mixed_period",
       fmt::format("{} has bars of {} and {} of {}. The account books each bar at the time that it opens, which "
                   "blurs its figures. Set data.resample to the longer.",
                   shortest->name, env::format_duration({.seconds = shortest->period}), longest->name,
                   env::format_duration({.seconds = longest->period}))});
}

/// Daily bars keep their dates in any zone, so only shorter ones count.
void warn_of_mixed_clocks(BarSource& source) {
  const Symbol* first = nullptr;
  for (const Symbol& symbol : source.symbols) {
    if (symbol.period >= env::seconds_per_day) continue;
    if (first == nullptr) first = &symbol;
    if (symbol.bars->clock.zone == first->bars->clock.zone) continue;
    const auto zone = [](const env::Clock& clock) { return clock.zone.empty() ? "an unknown zone" : clock.zone; };
    source.warnings.push_back(
        {"mixed_clock",
         fmt::format(
             "{} has times in {} and {} in {}. They are joined as if on one clock, so one's training bars may "
             "overlap the other's held-out bars. Put all in one zone; data.time_zone names that of plain times.",
             first->name, zone(first->bars->clock), symbol.name, zone(symbol.bars->clock))});
    return;
  }
}

/// `name` serves where there is one symbol.
BarSource source_of(std::vector<env::SymbolFile> files, const std::string& name) {
  BarSource source{.name = files.size() == 1 ? name : fmt::format("{} symbols", files.size())};
  std::vector<const env::Bars*> histories;
  for (env::SymbolFile& one : files) {
    const auto bars = std::make_shared<const env::Bars>(std::move(one.file.bars));
    source.symbols.push_back({.name = one.symbol, .bars = bars, .period = env::bar_period(*bars)});
    histories.push_back(bars.get());
  }
  source.bars = files.size() == 1 ? source.symbols.front().bars
                                  : std::make_shared<const env::Bars>(env::make_calendar(histories));
  source.warnings = merged_warnings(files);
  warn_of_mixed_periods(source);
  warn_of_mixed_clocks(source);
  return source;
}

BarSource given_source(const Scenario& scenario, const Sources& sources) {
  std::vector<env::SymbolFile> files;
  for (const GivenBars& given : sources.bars) {
    if (given.read_symbols) {
      std::ranges::move(given.read_symbols(scenario.read_options()), std::back_inserter(files));
    } else {
      files.push_back({given.symbol, given.read(scenario.read_options())});
    }
  }
  sort_symbols(files);
  const std::string name = files.front().symbol;
  return source_of(std::move(files), name);
}

BarSource synthetic_source(const env::SyntheticSettings& settings, std::uint64_t seed) {
  env::SyntheticMarket market = env::make_synthetic(settings, seed);
  std::vector<env::SymbolFile> files;
  files.push_back({std::string(to_string(settings.kind)), {std::move(market.bars)}});
  BarSource source = source_of(std::move(files), fmt::format("synthetic {}", to_string(settings.kind)));
  source.symbols.front().informed = std::move(market.informed);
  return source;
}

}  // namespace

BarSource load_source(const Scenario& scenario, const Sources& sources) {
  if (!sources.bars.empty()) return given_source(scenario, sources);
  if (scenario.data.synthetic) return synthetic_source(*scenario.data.synthetic, scenario.seed);
  std::vector<std::filesystem::path> files = expand_paths(scenario.data.paths());
  BarSource source = source_of(read_symbol_files(files, scenario.read_options()), files.front().filename().string());
  source.files = std::move(files);
  return source;
}

BarSource load_one_symbol(const Scenario& scenario, const std::string& use, const Sources& sources) {
  BarSource source = load_source(scenario, sources);
  if (source.symbols.size() == 1) return source;
  throw InputError(
      fmt::format("{} takes one symbol, and the data hold {}. Name one file.", use, source.symbols.size()));
}

bool same_source(const Scenario& one, const Scenario& other) {
  if (one.data.synthetic != other.data.synthetic) return false;
  if (one.data.synthetic) return one.data.synthetic->seed || one.seed == other.seed;
  return one.data.paths() == other.data.paths() && one.read_options() == other.read_options();
}

}  // namespace barq::scenarios
