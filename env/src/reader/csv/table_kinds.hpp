#pragma once

#include <optional>

#include "reader/column_names.hpp"
#include "reader/csv/sample.hpp"

namespace barq::env::reader {

/// Whether a row has numbers enough to be a bar.
bool has_four_numbers(const Cells& cells);

/// It refers to `options`.
TableKind bar_table(const ReadOptions& options);

/// Ticks have a header that names a bid but no open.
TableKind tick_table();

/// The column of the bid or of the ask.
std::optional<std::size_t> find_quote(const Cells& header, const std::string& side);

bool names_role(const Cells& header, Role role);

}  // namespace barq::env::reader
