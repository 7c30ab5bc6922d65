#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "reader/clean/resample.hpp"
#include "verdict/parts.hpp"
#include "verdict/ranks.hpp"

// Signs that decisions were made from later prices.
namespace barq::env {
namespace {

constexpr std::size_t furthest_look_ahead = 64;
constexpr std::size_t most_checked_changes = 4096;

struct SideChange {
  std::size_t bar = 0;
  double lean = 0;  ///< 1 for a purchase and -1 for a sale
};

/// Of one symbol.
struct SideChanges {
  const Bars& bars;
  Range range;
  std::vector<SideChange> sample;
};

std::vector<SideChanges> sample_changes(const Basket& basket, const BasketLedger& ledger, bool with_exits) {
  std::vector<SideChanges> symbols;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const Ledger& own = ledger.symbols[symbol];
    // Odd, since purchases and sales may take turns.
    const std::size_t stride = own.trades.size() / most_checked_changes | 1U;
    std::vector<SideChange> sample;
    std::size_t changes = 0;
    for (std::size_t row = 1; row < own.decisions.size(); ++row) {
      const int change = direction(own.decisions[row]) - direction(own.decisions[row - 1]);
      if (change == 0 || (!with_exits && own.decisions[row] == Action::flat)) continue;
      if (changes++ % stride == 0) sample.push_back({own.range.begin + row, change > 0 ? 1.0 : -1.0});
    }
    symbols.push_back({basket.market(symbol).bars(), own.range, std::move(sample)});
  }
  return symbols;
}

struct Agreement {
  double moves = 0;
  double agreeing = 0;

  void add(double move_in_favour) {
    moves += move_in_favour != 0 ? 1 : 0;
    agreeing += move_in_favour > 0 ? 1 : 0;
  }
  double share() const { return moves > 0 ? agreeing / moves : 0.5; }

  /// Above a half. Symbols that trade together count once, so at most `entries` moves do.
  double standard_errors(std::size_t entries) const {
    return (2 * share() - 1) * std::sqrt(std::min(moves, static_cast<double>(entries)));
  }
};

/// A signal that reads a later close turns when that bar moves. Skill, however great, fades from bar to bar instead.
struct Foresight {
  double least_share = 0;
  std::size_t entries = 0;
  double least_errors = 4;

  bool shows_in(const Agreement& seen, const Agreement& next) const {
    return seen.share() >= least_share && seen.standard_errors(entries) >= least_errors &&
           seen.share() - next.share() >= 0.2;
  }
};

/// [bars later]. At 0 is the bar that the order saw.
using Agreements = std::array<Agreement, furthest_look_ahead + 2>;

Agreements agreements_by_bar(std::span<const SideChanges> symbols) {
  Agreements agreements{};
  for (const auto& [bars, range, sample] : symbols) {
    for (const auto& [bar, lean] : sample) {
      for (std::size_t later = 0; later < agreements.size() && bar + later < range.end; ++later)
        agreements.at(later).add(lean * (bars.close[bar + later] - bars.close[bar + later - 1]));
    }
  }
  return agreements;
}

std::optional<LookAhead> find_later_bar(const Agreements& agreements, const Foresight& foresight) {
  for (std::size_t later = 1; later <= furthest_look_ahead; ++later) {
    if (foresight.shows_in(agreements.at(later), agreements.at(later + 1)))
      return LookAhead{LookAhead::Sign::later_bar, later, agreements.at(later).share()};
  }
  return std::nullopt;
}

/// A slow signal, such as a cross of averages, agrees only loosely with each bar that it read, but about equally. That
/// ends at once after the last of them, which should be the order's own bar.
std::optional<LookAhead> find_late_end(const Agreements& agreements, std::size_t entries) {
  const double least_share = std::max(0.6, agreements.front().share() - 0.1);
  if (agreements.front().share() < least_share) return std::nullopt;
  for (std::size_t later = 1; later <= furthest_look_ahead && agreements.at(later).share() >= least_share; ++later) {
    const Agreement& seen = agreements.at(later);
    const Agreement& next = agreements.at(later + 1);
    if (seen.standard_errors(entries) >= 3 && next.share() - 0.5 <= (seen.share() - 0.5) / 3)
      return LookAhead{LookAhead::Sign::later_bar, later, seen.share()};
  }
  return std::nullopt;
}

/// A signal of longer bars that is joined to these by its opening time changes as a period begins, and knows its close.
std::optional<LookAhead> find_longer_bar(std::span<const SideChanges> symbols, Foresight foresight, Duration length) {
  const reader::Periods periods(length, std::nullopt);
  Agreement seen;
  Agreement next;
  std::size_t changes = 0;
  std::size_t furthest = 0;
  for (const SideChanges& symbol : symbols) {
    const Bars& bars = symbol.bars;
    const auto last_of_period = [&](std::size_t bar) { return bars.index_at(periods.end(bars.time[bar])) - 1; };
    for (const auto& [bar, lean] : symbol.sample) {
      if (bar + 1 >= symbol.range.end) break;
      ++changes;
      const std::size_t last = last_of_period(bar + 1);
      const bool begins = bars.time[bar - 1] < periods.start(bars.time[bar + 1]);
      if (!begins || last < bar + 2 || last + 1 >= symbol.range.end) continue;
      seen.add(lean * (bars.close[last] - bars.close[bar]));
      next.add(lean * (bars.close[std::min(last_of_period(last + 1), symbol.range.end - 1)] - bars.close[last]));
      furthest = std::max(furthest, last - bar);
    }
  }
  // Over a month, an honest Sharpe ratio of 4 is right about this often.
  if (length.months > 0) foresight.least_share = std::max(foresight.least_share, 0.88);
  if (3 * seen.moves < 2 * static_cast<double>(changes) || !foresight.shows_in(seen, next)) return std::nullopt;
  return LookAhead{LookAhead::Sign::longer_bar, furthest, seen.share(), length};
}

/// The bars of one period, joined.
struct LongerBar {
  double high = 0;
  double low = std::numeric_limits<double>::infinity();
  double close = 0;
  double closes = 0;
  double count = 0;

  void add(const Bars& bars, std::size_t bar) {
    high = std::max(high, bars.high[bar]);
    low = std::min(low, bars.low[bar]);
    closes += close = bars.close[bar];
    ++count;
  }

  /// Its close, middle, pivot and mean.
  std::array<double, 4> levels() const { return {close, (high + low) / 2, (high + low + close) / 3, closes / count}; }
};

/// Entries that head for a level of the unfinished period: clearly more often than for that level so far, which a
/// trader could know, and than for the next period's, as they would in a market that does trend or turn back.
std::optional<LookAhead> find_final_level(std::span<const SideChanges> symbols, const Foresight& foresight,
                                          Duration length) {
  const reader::Periods periods(length, std::nullopt);
  std::array<Agreement, 4> so_far{};
  std::array<Agreement, 4> whole{};
  std::array<Agreement, 4> following{};
  std::size_t furthest = 0;
  for (const SideChanges& symbol : symbols) {
    const Bars& bars = symbol.bars;
    const auto end_of_period = [&](std::size_t bar) { return bars.index_at(periods.end(bars.time[bar])); };
    const auto levels_of = [&](Range range) {
      LongerBar joined;
      for (std::size_t bar = range.begin; bar < range.end; ++bar) joined.add(bars, bar);
      return joined.levels();
    };
    for (auto change = symbol.sample.begin(); change != symbol.sample.end();) {
      const Range own{bars.index_at(periods.start(bars.time[change->bar])), end_of_period(change->bar)};
      if (own.end >= symbol.range.end) break;
      const auto last = levels_of(own);
      const auto next = levels_of({own.end, std::min(end_of_period(own.end), symbol.range.end)});
      LongerBar known;
      for (std::size_t bar = own.begin; bar < own.end && change != symbol.sample.end(); ++bar) {
        known.add(bars, bar);
        if (change->bar != bar) continue;
        const double lean = (change++)->lean;
        for (std::size_t level = 0; level < last.size() && bar + 1 < own.end; ++level) {
          so_far.at(level).add(lean * (known.levels().at(level) - bars.close[bar]));
          whole.at(level).add(lean * (last.at(level) - bars.close[bar]));
          following.at(level).add(lean * (next.at(level) - bars.close[bar]));
        }
        furthest = std::max(furthest, own.end - 1 - bar);
      }
    }
  }
  for (std::size_t level = 0; level < whole.size(); ++level) {
    const Agreement& seen = whole.at(level);
    if (foresight.shows_in(seen, following.at(level)) && seen.share() - so_far.at(level).share() >= 0.1)
      return LookAhead{LookAhead::Sign::final_level, furthest, seen.share(), length};
  }
  return std::nullopt;
}

/// The rank correlation of the moves in the changes' favour over two successive stretches of `half` bars.
double correlation_of_halves(const Bars& bars, std::span<const SideChange> changes, std::size_t half) {
  const auto ranks_after = [&](std::size_t skipped) {
    std::vector<double> moves;
    moves.reserve(changes.size());
    for (const auto& [bar, lean] : changes)
      moves.push_back(lean * std::log(bars.close[bar + skipped + half] / bars.close[bar + skipped]));
    return unit_ranks(moves);
  };
  const std::vector<double> first = ranks_after(0);
  return std::inner_product(first.begin(), first.end(), ranks_after(half).begin(), 0.0);
}

/// The same at any bars: below 0 in a market that turns back by itself.
double own_reversion(const SideChanges& symbol, std::size_t half) {
  std::vector<SideChange> everywhere;
  const std::size_t stride = std::max(half, symbol.range.size() / most_checked_changes);
  for (std::size_t bar = symbol.range.begin; bar + 2 * half < symbol.range.end; bar += stride)
    everywhere.push_back({bar, 1});
  return correlation_of_halves(symbol.bars, everywhere, half);
}

/// An honest order that starts badly has no better prospects for it. One that was picked for where prices went, as by a
/// centred average, makes up for a bad start: had it not, it would not have been picked.
std::optional<LookAhead> find_hindsight(const Basket& basket, std::span<const SideChanges> symbols, std::size_t half) {
  std::vector<double> counts;
  std::vector<bool> sampled(basket.calendar().size());
  double sum = 0;
  for (std::size_t symbol = 0; symbol < symbols.size(); ++symbol) {
    std::vector<SideChange> apart;
    for (const SideChange& change : symbols[symbol].sample) {
      if (change.bar + 2 * half >= symbols[symbol].range.end) break;
      if (!apart.empty() && change.bar < apart.back().bar + 2 * half) continue;
      apart.push_back(change);
      sampled[basket.calendar_bar(symbol, change.bar)] = true;
    }
    sum += counts.emplace_back(apart.size()) * correlation_of_halves(symbols[symbol].bars, apart, half);
  }
  const double count = std::max(std::accumulate(counts.begin(), counts.end(), 0.0), 1.0);
  // Symbols that trade together count once.
  const auto times = static_cast<double>(std::count(sampled.begin(), sampled.end(), true));
  const double limit = -std::max(0.15, 4 / std::sqrt(std::max(times, 1.0)));
  const double correlation = sum / count;
  if (correlation >= limit) return std::nullopt;

  double usual = 0;
  for (std::size_t symbol = 0; symbol < symbols.size(); ++symbol)
    usual += counts[symbol] / count * own_reversion(symbols[symbol], half);
  if (correlation - usual >= limit) return std::nullopt;
  return LookAhead{LookAhead::Sign::hindsight, 2 * half, correlation};
}

}  // namespace

std::optional<LookAhead> find_look_ahead(const Basket& basket, const BasketLedger& ledger, std::size_t entries) {
  constexpr std::array<Duration, 8> longer_bars{{{0, 300},
                                                 {0, 900},
                                                 {0, 1800},
                                                 {0, 3600},
                                                 {0, 4 * 3600},
                                                 {0, seconds_per_day},
                                                 {0, 7 * seconds_per_day},
                                                 {1, 0}}};
  const std::vector<SideChanges> orders = sample_changes(basket, ledger, true);
  const std::vector<SideChanges> openings = sample_changes(basket, ledger, false);
  // An edge at a rare event also has good entries, though not nearly all of them.
  for (const auto& [changes, least_share] : {std::pair(&orders, 0.78), std::pair(&openings, 0.95)}) {
    if (const auto found = find_later_bar(agreements_by_bar(*changes), {least_share, entries})) return found;
    for (const Duration length : longer_bars) {
      if (const auto found = find_longer_bar(*changes, {least_share, entries}, length)) return found;
    }
  }
  if (const auto found = find_late_end(agreements_by_bar(orders), entries)) return found;
  // Four levels of eight periods are many tries, hence five standard errors.
  for (const Duration length : longer_bars) {
    if (const auto found = find_final_level(openings, {0.95, entries, 5}, length)) return found;
  }
  for (const std::size_t half : {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64}) {
    if (const auto found = find_hindsight(basket, orders, half)) return found;
  }
  return std::nullopt;
}

}  // namespace barq::env
