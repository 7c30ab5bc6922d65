#pragma once

#include "reader/rows.hpp"

namespace barq::env::reader {

/// Gives each row its time on the wanted clock, and puts the rows in time order. Completes `format`.
Rows order_by_time(ParsedRows parsed, const Layout& layout, const ReadOptions& options, FileFormat& format,
                   Findings& findings);

}  // namespace barq::env::reader
