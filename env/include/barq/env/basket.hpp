#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barq/env/account.hpp"

namespace barq::env {

/// A bar for each time at which any of `symbols` has one. Its prices are an index that holds them in equal weights.
Bars make_calendar(std::span<const Bars* const> symbols);

/// The bars of `bars` that open within `range` of `calendar`.
Range range_within(const Bars& bars, const Bars& calendar, Range range);

/// One warning for each code among `warnings`, which has a list for each of `names`. It is the first symbol's, under
/// its name and a count of the others. A single symbol's stay as they are.
std::vector<Warning> merge_warnings(std::span<const std::string> names, std::span<const std::vector<Warning>> warnings);

/// The markets that one account trades. Like a Market, it never changes and refers to bars that must outlive it.
class Basket {
 public:
  /// One symbol, whose bars are the calendar.
  explicit Basket(Market market, std::string name = {});
  /// The markets must agree on the cash and the currency, and `calendar` must hold the time of each of their bars.
  Basket(std::vector<Market> markets, std::vector<std::string> names, const Bars& calendar);
  Basket(std::vector<Market>, std::vector<std::string>, Bars&&) = delete;

  std::size_t size() const { return markets_.size(); }
  const std::vector<Market>& markets() const { return markets_; }
  const Market& market(std::size_t symbol) const { return markets_.at(symbol); }
  const std::string& name(std::size_t symbol) const { return names_.at(symbol); }
  const Bars& calendar() const { return *calendar_; }

  /// The symbol's own bars within a range of the calendar.
  Range range_of(std::size_t symbol, Range range) const;
  std::size_t calendar_bar(std::size_t symbol, std::size_t bar) const;

  /// The same symbols and calendar under other rules or prices.
  Basket with(std::vector<Market> markets) const;

  /// Market::warnings() of all symbols, each kind once.
  std::vector<Warning> warnings(Range range) const;

 private:
  std::vector<Market> markets_;
  std::vector<std::string> names_;
  const Bars* calendar_;
};

/// What decisions on a basket did. With one symbol, `account` and that symbol's ledger are equal.
struct BasketLedger {
  /// On the calendar, to which its trades' bars refer too. With several symbols a position is the side that holds more
  /// value, a decision is the position that followed it, and the rewards are 0.
  Ledger account;
  /// Each on its own bars. Its equity is the account's cash plus what this symbol has made.
  std::vector<Ledger> symbols;
  /// With several symbols: the value held long and short at each close of `account`, over the equity.
  std::vector<double> long_exposure;
  std::vector<double> short_exposure;
};

/// Plays one decision for each bar of range_of(symbol, range) of each symbol. A symbol that has no bar at a time keeps
/// its position and its last price. Orders that fill at one time are sized on the same equity, and share the margin.
BasketLedger simulate(const Basket& basket, Range range, std::span<const std::vector<Action>> decisions);

/// The same, where an empty decision keeps the position, which is flat after a stop.
BasketLedger simulate(const Basket& basket, Range range, std::span<const std::vector<std::optional<Action>>> decisions);

}  // namespace barq::env
