#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "barq/env/bars.hpp"

namespace barq::env {

struct CurrencyPair {
  std::string base;
  std::string quote;

  bool operator==(const CurrencyPair&) const = default;
};

/// The two currency codes that a name starts with, in any case: EURJPY_H4, eurjpy or EUR_JPY.
std::optional<CurrencyPair> currency_pair(std::string_view name);

/// When a bar has closed: `period` after it opened, or when the next opens if that is sooner.
Time close_time(const Bars& bars, std::size_t bar, Time period);

/// A history of the price of `pair.base` in `pair.quote`.
struct PairHistory {
  CurrencyPair pair;
  std::shared_ptr<const Bars> bars;
};

/// What one currency is worth in another over time, by the latest bid that was known at each moment.
class ExchangeRate {
 public:
  /// Through one of `pairs`, or through two that share a third currency. It must be quoted from within a month of the
  /// first of `needed`'s bars to within a month of the last. Throws an InputError that names the pair to add.
  ExchangeRate(const std::string& from, const std::string& to, std::span<const PairHistory> pairs, const Bars& needed);

  /// Before a pair's first bar, that bar's open stands in.
  double at_open(Time time) const { return at(time, true); }
  double at_close(Time time) const { return at(time, false); }

  /// Whether the rate is 1 over the price of these very bars, as for USDJPY in a USD account.
  bool is_inverse_of(const Bars& bars) const;

 private:
  struct Leg {
    std::shared_ptr<const Bars> bars;
    Time period = 0;
    bool inverse = false;
  };

  double at(Time time, bool opens_count) const;

  std::vector<Leg> legs_;
};

}  // namespace barq::env
