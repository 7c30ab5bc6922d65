#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

// Numbers and tables for people to read. A value that is not finite is written as "-".
namespace barq::scenarios {

/// "-1,234.50"
std::string grouped(double value, int decimals = 0);

/// 0.1234 as "12.3%".
std::string as_percent(double share, int decimals = 1);

/// "42s", "3m05s", "2h07m"
std::string as_duration(double seconds);

/// `text` with its control characters replaced, so that a name from a file cannot steer the terminal.
std::string printable(std::string_view text);

/// Writes rows of cells, the first column aligned left and the others right.
void print_table(std::ostream& out, const std::vector<std::vector<std::string>>& rows);

/// Writes `lead`, then `text` broken between words, its further lines indented as far as the first.
void print_wrapped(std::ostream& out, std::string_view lead, std::string_view text, std::size_t columns = 100);

}  // namespace barq::scenarios
