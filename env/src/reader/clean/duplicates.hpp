#pragma once

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

/// Keeps one row of each time. Throws InputError when so many disagree that the file must hold several symbols.
void drop_duplicates(Rows& rows, Findings& findings);

}  // namespace barq::env::reader
