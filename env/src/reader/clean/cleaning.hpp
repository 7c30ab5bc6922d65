#pragma once

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

constexpr bool is_possible_price(double price) { return price >= 1e-15 && price <= 1e15; }

/// `adjusted` says that the adjusted close must be a price too. Throws InputError if no row is left.
void drop_impossible_prices(Rows& rows, bool adjusted, Findings& findings);

/// Then drops and repairs rows in time order until they keep the promises of Bars. No row takes a price from a later
/// time. Throws InputError for faults so common that the columns or the times must be wrong.
void clean(Rows& rows, Findings& findings);

}  // namespace barq::env::reader
