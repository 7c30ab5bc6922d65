#include "barq/env/basket.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace barq::env {
namespace {

/// Unknown unless all symbols agree on it.
Clock shared_clock(std::span<const Bars* const> symbols) {
  if (symbols.empty()) return {};
  Clock clock = symbols.front()->clock;
  for (const Bars* bars : symbols) {
    if (bars->clock.zone != clock.zone || bars->clock.dates != clock.dates) return {};
    clock.shifted = clock.shifted || bars->clock.shifted;
  }
  return clock;
}

}  // namespace

Bars make_calendar(std::span<const Bars* const> symbols) {
  Bars calendar{.clock = shared_clock(symbols)};
  for (const Bars* bars : symbols) {
    std::vector<Time> joined;
    std::set_union(calendar.time.begin(), calendar.time.end(), bars->time.begin(), bars->time.end(),
                   std::back_inserter(joined));
    calendar.time = std::move(joined);
  }
  constexpr std::array prices{&Bars::open, &Bars::high, &Bars::low, &Bars::close};
  for (const auto price : prices) {
    std::vector<double>& moves = calendar.*price;
    moves.resize(calendar.size());
    for (const Bars* bars : symbols) {
      for (std::size_t bar = 0, row = 0; bar < bars->size(); ++bar) {
        while (calendar.time[row] < bars->time[bar]) ++row;
        moves[row] += (bars->*price)[bar] / (bar == 0 ? bars->open[0] : bars->close[bar - 1]) - 1;
      }
    }
  }
  for (std::size_t row = 0; row < calendar.size(); ++row) {
    const double level = row == 0 ? 100 : calendar.close[row - 1];
    for (const auto price : prices) {
      (calendar.*price)[row] = level * (1 + (calendar.*price)[row] / static_cast<double>(symbols.size()));
    }
  }
  return calendar;
}

Range range_within(const Bars& bars, const Bars& calendar, Range range) {
  if (&bars == &calendar) return range;
  const auto first_from = [&](std::size_t row) {
    return row < calendar.size() ? bars.index_at(calendar.time[row]) : bars.size();
  };
  return {first_from(range.begin), first_from(range.end)};
}

std::vector<Warning> merge_warnings(std::span<const std::string> names,
                                    std::span<const std::vector<Warning>> warnings) {
  if (names.size() == 1) return warnings.front();
  std::vector<Warning> merged;
  for (std::size_t symbol = 0; symbol < names.size(); ++symbol) {
    for (const Warning& warning : warnings[symbol]) {
      const auto has_code = [&](const std::vector<Warning>& list) {
        return std::ranges::find(list, warning.code, &Warning::code) != list.end();
      };
      if (has_code(merged)) continue;
      const auto others = std::ranges::count_if(warnings.subspan(symbol + 1), has_code);
      merged.push_back(
          {warning.code, fmt::format("{}{}: {}", names[symbol], others > 0 ? fmt::format(", like {} more", others) : "",
                                     warning.message)});
    }
  }
  return merged;
}

Basket::Basket(Market market, std::string name)
    : markets_{std::move(market)}, names_{std::move(name)}, calendar_(&markets_.front().bars()) {}

Basket::Basket(std::vector<Market> markets, std::vector<std::string> names, const Bars& calendar)
    : markets_(std::move(markets)), names_(std::move(names)), calendar_(&calendar) {
  if (markets_.empty() || names_.size() != markets_.size()) {
    throw InputError("a basket needs at least one market, and a name for each");
  }
  if (size() == 1) calendar_ = &markets_.front().bars();
  for (std::size_t symbol = 1; symbol < size(); ++symbol) {
    const MarketRules& rules = market(symbol).rules();
    if (rules.cash != market(0).rules().cash || rules.currency != market(0).rules().currency) {
      throw InputError(
          fmt::format("{} and {} differ in cash or currency: give them one account", name(0), name(symbol)));
    }
  }
  for (std::size_t symbol = 0; size() > 1 && symbol < size(); ++symbol) {
    const std::vector<Time>& time = market(symbol).bars().time;
    if (!std::includes(calendar.time.begin(), calendar.time.end(), time.begin(), time.end())) {
      throw InputError(fmt::format("the calendar lacks a time of {}: use make_calendar", name(symbol)));
    }
  }
}

Range Basket::range_of(std::size_t symbol, Range range) const {
  return range_within(market(symbol).bars(), calendar(), range);
}

std::size_t Basket::calendar_bar(std::size_t symbol, std::size_t bar) const {
  return size() == 1 ? bar : calendar().index_at(market(symbol).bars().time[bar]);
}

Basket Basket::with(std::vector<Market> markets) const { return {std::move(markets), names_, calendar()}; }

std::vector<Warning> Basket::warnings(Range range) const {
  std::vector<std::vector<Warning>> each(size());
  for (std::size_t symbol = 0; symbol < size(); ++symbol)
    each[symbol] = market(symbol).warnings(range_of(symbol, range));
  return merge_warnings(names_, each);
}

}  // namespace barq::env
