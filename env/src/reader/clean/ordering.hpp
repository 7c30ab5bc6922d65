#pragma once

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

/// Turns the stamps into times on the wanted clock, and puts the rows in time order. Completes the format.
void order_by_time(ParsedRows& parsed, const ReadOptions& options);

}  // namespace barq::env::reader
