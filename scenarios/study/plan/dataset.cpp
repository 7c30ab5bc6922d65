#include "study/plan/dataset.hpp"

#include <utility>

namespace barq::scenarios {
namespace {

BarSource source_of(std::string name, Symbol symbol, std::vector<Warning> warnings) {
  auto bars = symbol.bars;
  return {std::move(name), {std::move(symbol)}, std::move(bars), std::move(warnings)};
}

}  // namespace

BarSource load_source(const Scenario& scenario, const Sources& sources) {
  if (sources.bars.size() > 1) throw InputError("A study takes the bars of one symbol.");
  if (!sources.bars.empty()) {
    const GivenBars& given = sources.bars.front();
    env::BarFile file = given.read(scenario.read_options());
    return source_of(given.symbol, {given.symbol, std::make_shared<env::Bars>(std::move(file.bars))}, file.warnings);
  }
  if (const auto& settings = scenario.data.synthetic) {
    env::SyntheticMarket market = env::make_synthetic(*settings, scenario.seed);
    const std::string kind(to_string(settings->kind));
    return source_of("synthetic " + kind,
                     {kind, std::make_shared<env::Bars>(std::move(market.bars)), std::move(market.informed)}, {});
  }
  const std::filesystem::path& path = scenario.data.file;
  env::BarFile file = env::read_bars(path, scenario.read_options());
  return source_of(path.filename().string(), {path.stem().string(), std::make_shared<env::Bars>(std::move(file.bars))},
                   file.warnings);
}

bool same_source(const Scenario& one, const Scenario& other) {
  if (one.data.synthetic != other.data.synthetic) return false;
  if (one.data.synthetic) return one.data.synthetic->seed || one.seed == other.seed;
  return one.data.file == other.data.file && one.read_options() == other.read_options();
}

}  // namespace barq::scenarios
