#pragma once

#include "reader/clean/rows.hpp"
#include "reader/source/tables.hpp"

namespace barq::env::reader {

/// Detects the layout of a table of bars or ticks, and reads every row.
ParsedRows parse_rows(const TableText& text, const ReadOptions& options);

}  // namespace barq::env::reader
