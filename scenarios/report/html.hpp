#pragma once

#include <string>

#include "study/result.hpp"

namespace barq::scenarios {

/// The text of report.html: one page that needs no network, and stays under 5 MB however large the result is.
std::string report_html(const Result& result);

}  // namespace barq::scenarios
