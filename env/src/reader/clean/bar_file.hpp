#pragma once

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

/// Orders, cuts, cleans, adjusts, inspects and resamples. Throws InputError when most rows could not be read.
BarFile make_bar_file(ParsedRows parsed, const ReadOptions& options);

}  // namespace barq::env::reader
