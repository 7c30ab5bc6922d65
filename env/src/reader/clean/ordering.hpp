#pragma once

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

/// Settles the order of day and month, and drops the dates that do not exist in it.
void settle_dates(ParsedRows& parsed, const ReadOptions& options);

/// Turns the settled stamps into times on the wanted clock, and puts the rows in time order. Completes the format.
void order_by_time(ParsedRows& parsed, const ReadOptions& options);

}  // namespace barq::env::reader
