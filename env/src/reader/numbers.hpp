#pragma once

#include <optional>
#include <string_view>

namespace barq::env::reader {

/// A finite number as exports and spreadsheets write it: with thousands marks, a currency, or a sign in any spelling.
std::optional<double> parse_number(std::string_view text, char decimal);

/// As parse_number, and with a suffix that scales it, such as 65.59K or 4.9%.
std::optional<double> parse_quantity(std::string_view text, char decimal);

/// Whether a cell says that it has no value: empty, null, NaN, #N/A, a dash and so on.
bool is_null(std::string_view text);

/// The decimal mark that a number proves: ',' for 1,5 and for 1.234.567. It is 0 for 1,234 and for 12.
char proven_decimal_mark(std::string_view text);

}  // namespace barq::env::reader
