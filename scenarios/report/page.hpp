#pragma once

#include <string_view>

// The files of page/ and the chart library, joined at build time, on either side of the place for the data.
namespace barq::scenarios {

std::string_view page_before_data();
std::string_view page_after_data();
std::string_view comparison_before_data();
std::string_view comparison_after_data();

}  // namespace barq::scenarios
