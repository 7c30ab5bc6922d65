#pragma once

#include <string>

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

/// Settles which number of a date such as 01/02/03 is the day, from `time_format` or else from all the rows, and
/// closes every open stamp. A date that does not exist is left open. Gives the order's name, or nothing when no stamp
/// was open. Throws InputError when the file allows two orders.
std::string settle_date_order(ParsedRows& parsed, const std::string& time_format);

}  // namespace barq::env::reader
