#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "report/page_data.hpp"
#include "report/thinning.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t most_listed_symbols = 1000;
constexpr std::size_t most_symbol_points = 200;
constexpr std::size_t most_points_of_all_symbols = 40'000;

/// At the end of each of `ends`: the profit so far, and the mean side since the last end, in percent.
nlohmann::json symbol_row(const SymbolResult& symbol, const std::vector<env::Time>& ends) {
  const env::Ledger& ledger = symbol.ledger;
  std::vector<double> profits;
  std::vector<long> sides;
  std::size_t row = 0;
  for (const env::Time end : ends) {
    double side = 0;
    double bars = 0;
    for (; row < ledger.range.size() && symbol.bars->time[ledger.range.begin + row] <= end; ++row, ++bars) {
      side += env::direction(ledger.positions[row]);
    }
    profits.push_back(row == 0 ? 0 : ledger.equity[row - 1] - ledger.equity.front());
    sides.push_back(std::lround(100 * side / std::max(bars, 1.0)));
  }
  nlohmann::json data = trader_data(short_text(symbol.name, 60), symbol.figures);
  for (nlohmann::json& figure : data) {
    if (figure.is_number_float()) figure = short_number(figure.get<double>());
  }
  data["profits"] = short_numbers(profits, 4);
  data["sides"] = sides;
  return data;
}

}  // namespace

nlohmann::json symbols_data(const Result& result) {
  std::vector<std::size_t> order(result.symbols.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::size_t index) { return -std::abs(result.symbols[index].figures.net_profit); });
  order.resize(std::min(order.size(), most_listed_symbols));

  const env::Range range = result.ledger.range;
  const Thinning thinning(range.size(), std::min(most_symbol_points, most_points_of_all_symbols / order.size()));
  std::vector<env::Time> ends;
  for (const env::Range& run : thinning.runs()) ends.push_back(result.bars->time[range.begin + run.end - 1]);
  nlohmann::json rows = nlohmann::json::array();
  for (const std::size_t index : order) rows.push_back(symbol_row(result.symbols[index], ends));
  return {{"count", result.symbols.size()}, {"times", ends}, {"rows", rows}};
}

}  // namespace barq::scenarios
