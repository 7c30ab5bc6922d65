#pragma once

#include <optional>

#include "barq/env/basket.hpp"

/// What faults in the bars did to a ledger's trades.
namespace barq::scenarios {

/// Counts the fills on halted bars: flat at the last close, and without volume where the bars before had some.
std::optional<Warning> stale_fill_warning(const env::Basket& basket, const env::BasketLedger& ledger);

/// Of the first long position that a negative price, which bars cannot hold, would have ruined.
std::optional<Warning> hidden_ruin_warning(const env::Basket& basket, const env::BasketLedger& ledger);

}  // namespace barq::scenarios
