#pragma once

#include "study/result.hpp"

// The record of which decisions this user has had judged on which bars. It holds only hashes.
namespace barq::scenarios {

/// Records the judged result's decisions if they are new, and warns with `repeated_looks` of those that came before
/// their first time, so that a rerun gives the same files. A record that cannot be read or written counts as empty.
void add_look(Result& result, const env::Basket& basket);

/// For a result that has been stored: makes the warning count the looks since then too.
void count_later_looks(Result& result);

}  // namespace barq::scenarios
