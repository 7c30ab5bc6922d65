#include "study/judge/fills.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace barq::scenarios {
namespace {

bool is_halted(const env::Bars& bars, std::size_t bar) {
  return bar > 0 && bars.volume[bar] == 0 && bars.high[bar] == bars.low[bar] && bars.open[bar] == bars.close[bar - 1];
}

}  // namespace

std::optional<Warning> stale_fill_warning(const env::Basket& basket, const env::BasketLedger& ledger) {
  std::size_t fills = 0;
  std::size_t stale = 0;
  env::Time first = 0;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const env::Bars& bars = basket.market(symbol).bars();
    const auto traded = std::find_if(bars.volume.begin(), bars.volume.end(), [](double volume) { return volume > 0; });
    const auto first_traded =
        traded == bars.volume.end() ? bars.size() : static_cast<std::size_t>(traded - bars.volume.begin());
    for (const env::Trade& trade : ledger.symbols[symbol].trades) {
      for (const std::size_t bar : {trade.entry_bar, trade.exit_bar}) {
        ++fills;
        if (bar < first_traded || !is_halted(bars, bar)) continue;
        first = stale++ == 0 ? bars.time[bar] : std::min(first, bars.time[bar]);
      }
    }
  }
  if (stale == 0) return std::nullopt;
  return Warning{
      "stale_fills",
      fmt::format("{} of the {} fills, first at {}, fell on a flat bar without volume. If trading was halted, "
                  "nobody could deal at that stale price: remove such bars.",
                  stale, fills, env::format_time(first))};
}

std::optional<Warning> hidden_ruin_warning(const env::Basket& basket, const env::BasketLedger& ledger) {
  const env::Ledger& account = ledger.account;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const env::Market& market = basket.market(symbol);
    const env::Bars& bars = market.bars();
    const std::vector<env::Trade>& trades = ledger.symbols[symbol].trades;
    if (market.rules().stop_loss) continue;
    auto trade = trades.begin();
    for (std::size_t row = 0; row < bars.dropped_low.size(); ++row) {
      const std::size_t next = bars.index_at(bars.dropped[row]);
      while (trade != trades.end() && trade->exit_bar < next) ++trade;
      if (trade == trades.end()) break;
      if (bars.dropped_low[row] >= 0 || trade->side != env::Action::buy || trade->entry_bar >= next) continue;
      const double loss = (bars.close[next - 1] - bars.dropped_low[row]) * trade->units * market.close_rate(next - 1);
      if (loss < account.equity[basket.calendar_bar(symbol, next - 1) - account.range.begin]) continue;
      return Warning{
          "hidden_ruin",
          fmt::format("The long position held at {} would have ruined the account, since the price fell to {}. "
                      "Bars cannot hold negative prices, so that row was dropped and the figures would miss "
                      "the loss. Judge other bars, or a smaller position.",
                      env::format_time(bars.dropped[row]), bars.dropped_low[row])};
    }
  }
  return std::nullopt;
}

}  // namespace barq::scenarios
