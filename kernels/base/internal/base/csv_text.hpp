#pragma once

#include <string>
#include <string_view>

namespace barq::base {

/// A user's text as a CSV cell that a spreadsheet shows as text and never runs as a formula. It is quoted if it holds
/// any of `quoted_for`, or always if that is empty.
std::string csv_text(std::string_view text, std::string_view quoted_for = ",;\"\t\r\n");

}  // namespace barq::base
