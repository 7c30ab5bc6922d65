#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "barq/env/market.hpp"

namespace barq::env {

enum class ExitReason { decision, stop_loss, take_profit, ruin, end };

std::string_view to_string(ExitReason reason);

/// Money paid. `swap` is negative where it was earned.
struct Costs {
  double spread = 0;
  double commission = 0;
  double slippage = 0;
  double swap = 0;

  double total() const { return spread + commission + slippage + swap; }
};

/// A round trip. It opens at the open of `entry_bar`. It closes at the open of `exit_bar` on a decision, at its close
/// at the end, and anywhere in it otherwise.
struct Trade {
  Action side = Action::flat;
  std::size_t entry_bar = 0;
  std::size_t exit_bar = 0;
  double units = 0;
  double entry_price = 0;  ///< fills, with spread and slippage
  double exit_price = 0;
  double entry_bid = 0;  ///< the bars' prices at those moments
  double exit_bid = 0;
  Costs costs;
  double profit = 0;  ///< after all costs
  ExitReason exit = ExitReason::decision;
  bool ambiguous = false;  ///< its last bar touched both the stop and the target
  bool capped = false;     ///< the leverage allowed less than the size asked for
  double value = 0;        ///< of the position at entry, in the account's currency like the costs and the profit
  std::size_t symbol = 0;  ///< its place in a basket
};

struct Step {
  double reward = 0;
  double profit = 0;        ///< the change in equity
  bool terminated = false;  ///< ruin
  bool truncated = false;   ///< the range's last bar is reached
  bool unfilled = false;    ///< the order's size came to 0, so no position was opened
};

/// One trader's money and position, stepped bar by bar in double precision. The market must outlive it.
class Account {
 public:
  /// Starts flat at the close of the first bar of `range`, which must not be empty.
  Account(const Market& market, Range range);
  Account(Market&&, Range) = delete;

  /// The bar whose close the next decision sees.
  std::size_t bar() const { return bar_; }
  Action position() const { return open_.side; }
  double entry_price() const { return open_.entry_price; }
  double open_profit() const { return market_->open_profit(bar_, open_.side, open_.entry_price); }

  /// At the close of bar(), with a long valued at the bid and a short at the ask.
  double equity() const { return equity_; }

  bool ruined() const { return ruined_; }
  bool done() const { return ruined_ || bar_ + 1 >= end_; }

  /// Fills `action` at the next bar's open and moves to that bar's close. Throws Error when done().
  Step step(Action action);

  /// Closes an open position at the close of bar(), with costs, and gives the change in equity. It is part of no
  /// reward, since the end of the data is a truncation. The account is then done().
  double finish();

  /// The closed trades so far.
  const std::vector<Trade>& trades() const& { return trades_; }
  std::vector<Trade> trades() && { return std::move(trades_); }

 private:
  friend class BasketAccount;

  /// This symbol's part of a size that is given for the account.
  struct Shares {
    double of_equity = 1;
    double of_risk = 1;
  };

  double gain_at(double bid) const;
  double worth_at(double bid, double rate) const;
  double margin() const;
  double margin_floor() const;
  double open_next_bar();
  double entry_value(Action side) const;
  double wanted_units(Action side, double equity, Shares shares) const;
  double enter(Action side, double wanted, double allowed);
  double leave(double bid, double rate, ExitReason reason);
  double deepest_fall() const;
  double ride_bar(double ruin);

  const Market* market_;
  std::size_t bar_;
  std::size_t end_;
  double balance_;  ///< equity without the open position's price change
  double equity_;
  double spread_ = 0;  ///< during bar_
  Trade open_;
  double stop_ = 0;  ///< distances from the entry price; infinite when unset
  double target_ = 0;
  double entry_rate_ = 1;
  bool ruined_ = false;
  std::vector<Trade> trades_;
};

/// What a run of decisions did. The arrays have an entry for each bar of `range`.
struct Ledger {
  Range range;
  std::vector<Action> decisions;  ///< taken at the bar's close; the last one is never filled; flat after ruin
  std::vector<Action> positions;  ///< held from the bar's open; flat on the first bar
  std::vector<double> equity;     ///< at the bar's close; the first is the cash, the last is after closing out
  std::vector<double> rewards;    ///< of the bar's decision; 0 for the last
  std::vector<Trade> trades;
  std::optional<std::size_t> ruin_bar;
  std::size_t unfilled_orders = 0;  ///< whose size came to 0

  double net_profit() const { return equity.empty() ? 0 : equity.back() - equity.front(); }
};

/// Chooses at the close of `bar`, an index into the market's bars. It is called once a bar, in order, until ruin.
using Strategy = std::function<Action(std::size_t bar, Action position, double open_profit)>;
using Policy = Strategy;  ///< Its name in barq 0.1.

/// Plays `strategy` over `range`. An empty range gives an empty ledger.
Ledger simulate(const Market& market, Range range, const Strategy& strategy);

/// Plays one decision for each bar of `range`.
Ledger simulate(const Market& market, Range range, std::span<const Action> decisions);

/// The same, where an empty decision keeps the position, which is flat after a stop.
Ledger simulate(const Market& market, Range range, std::span<const std::optional<Action>> decisions);

}  // namespace barq::env
