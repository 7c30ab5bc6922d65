#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "barq/env/indicators.hpp"

namespace barq::env {

/// The position wanted, and also the position held. The values index network outputs and are those of env/market.cl.
enum class Action : std::uint8_t { buy = 0, sell = 1, flat = 2 };

inline constexpr std::size_t action_count = 3;
inline constexpr std::array<Action, action_count> every_action{Action::buy, Action::sell, Action::flat};

/// +1 long, -1 short, 0 flat.
constexpr int direction(Action action) { return (action == Action::buy ? 1 : 0) - (action == Action::sell ? 1 : 0); }

std::string_view to_string(Action action);

/// Reads "buy", "sell" or "flat".
std::optional<Action> parse_action(std::string_view text);

class ExchangeRate;

/// How large a new position is. It keeps that size until it closes.
struct Sizing {
  enum class Kind {
    fraction,  ///< the position's value over the equity at entry
    units,
    lots,
    volatility,  ///< a yearly target for the account, shared among its symbols
    split,       ///< a fraction for the account, in equal parts among its symbols
  };

  Kind kind = Kind::fraction;
  double amount = 1;

  bool operator==(const Sizing&) const = default;
};

/// Paid on each side of a trade.
struct Commission {
  double rate = 0;     ///< a share of the traded value
  double per_lot = 0;  ///< money

  bool operator==(const Commission&) const = default;
};

enum class SwapUnit {
  money,    ///< per lot and night
  points,   ///< of the price, each night
  percent,  ///< of the position's value, in a year of 360 nights
};

constexpr auto names_of(SwapUnit) { return std::to_array<std::string_view>({"money", "points", "percent"}); }

/// What a position pays overnight; negative is a charge.
struct Swap {
  double long_rate = 0;
  double short_rate = 0;
  int rollover = 0;  ///< seconds after midnight on the bars' clock; before noon, it ends the day before
  /// The weekday (Monday 0 to Friday 4) whose night counts three times; Saturday's and Sunday's are then free.
  /// Unset: all seven nights count once.
  std::optional<int> triple = 2;
  SwapUnit unit = SwapUnit::money;

  bool operator==(const Swap&) const = default;
};

/// The distance of a stop or target from the entry price.
struct Distance {
  double amount = 0;
  bool in_atr = false;  ///< a multiple of the average true range at the decision, not a price distance

  bool operator==(const Distance&) const = default;
};

/// The scenario's `market` section. Money is in `currency`, or without one in the quote currency.
struct MarketRules {
  double cash = 10000;
  Sizing size;
  double contract_size = 1;      ///< units in a lot
  std::optional<double> spread;  ///< a price distance; unset: the bars' column in points, else 0
  double min_spread = 0;         ///< a price distance
  std::optional<double> point;   ///< unset: the bars' own
  Commission commission;
  double slippage = 0;  ///< a price distance against the trader, on every fill
  Swap swap;
  std::optional<double> leverage;  ///< caps a position's value at this multiple of the equity at entry
  double stop_out = 0.5;           ///< with leverage: ruin is equity at or below this share of the margin
  std::optional<Distance> stop_loss;
  std::optional<Distance> take_profit;
  bool long_only = false;  ///< `sell` is taken as `flat`
  double lot_step = 0;     ///< sizes are rounded down to a multiple of this many lots; 0 leaves them
  std::string currency;    ///< of the account
  std::string quote;       ///< of the prices; empty: the account's
  /// From `quote` to `currency`; needed where they differ.
  std::shared_ptr<const ExchangeRate> rate;

  /// Then the open profit is part of the state, and rewards depend on the path.
  bool has_stops() const { return stop_loss || take_profit; }
  bool has_atr_stops() const { return (stop_loss && stop_loss->in_atr) || (take_profit && take_profit->in_atr); }

  /// The bars, up to and with the decision's, that the open profit reads.
  std::size_t warm_up() const { return has_atr_stops() ? atr_warm_up + 1 : 1; }

  bool operator==(const MarketRules&) const = default;
};

enum class RewardKind {
  net_return,         ///< profit per unit after costs, in basis points of the decision bar's close
  volatility_scaled,  ///< the same, in trailing standard deviations of a bar's return
  candle,             ///< a weight times the next bar's body in basis points; ignores costs
};

constexpr auto names_of(RewardKind) {
  return std::to_array<std::string_view>({"net_return", "volatility_scaled", "candle"});
}

/// The scenario's `reward` section. No reward depends on the position's size.
struct RewardRules {
  RewardKind kind = RewardKind::net_return;
  std::size_t volatility_period = 100;
  double right = 2;  ///< `candle` weights of the body's size: on its side, against it, and out of the market
  double wrong = -5;
  double flat = -1;

  bool operator==(const RewardRules&) const = default;
};

/// Throw InputError naming the scenario key.
void validate(const MarketRules& rules);
void validate(const RewardRules& reward);

}  // namespace barq::env
