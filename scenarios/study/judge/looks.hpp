#pragma once

#include <cstddef>
#include <optional>

#include "barq/env/verdict.hpp"

// The record of which decisions this user has had judged on which bars. It holds only hashes.
namespace barq::scenarios {

/// Counts of the different decisions that were judged on some bars.
struct Looks {
  std::size_t until_these = 1;  ///< Up to the first time that these were judged, so a rerun gives the same count.
  std::size_t in_all = 1;
};

/// Counts, and adds the ledger's decisions to the record if they are new. A record that cannot be read or written
/// counts as empty.
Looks record_look(const env::Basket& basket, const env::BasketLedger& ledger);

/// `repeated_looks`, unless the assessment has counted as many trials already.
std::optional<Warning> looks_warning(const env::Assessment& assessment, std::size_t looks);

}  // namespace barq::scenarios
