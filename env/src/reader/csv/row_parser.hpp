#pragma once

#include "reader/clean/rows.hpp"
#include "reader/csv/layout.hpp"
#include "reader/source/lines.hpp"

namespace barq::env::reader {

/// `expected_rows` sizes the arrays.
ParsedRows parse_rows(LineReader& lines, const Layout& layout, const ReadOptions& options, std::size_t expected_rows);

}  // namespace barq::env::reader
