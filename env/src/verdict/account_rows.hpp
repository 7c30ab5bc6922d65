#pragma once

#include <cstddef>

#include "barq/env/basket.hpp"

namespace barq::env {

/// One symbol's place in the account.
struct AccountRows {
  const Basket& basket;
  const Ledger& account;
  std::size_t symbol;

  /// The index in Gains of one of the symbol's bars, which is not the first of its range.
  std::size_t of(std::size_t bar) const { return basket.calendar_bar(symbol, bar) - account.range.begin - 1; }

  /// The account's return on `bar` when the trade's price moves by `move` in its favour.
  double return_of(const Trade& trade, std::size_t bar, double move) const {
    const double equity = account.equity[of(bar)];
    return equity > 0 ? trade.value * move / trade.entry_price / equity : 0;
  }
};

}  // namespace barq::env
