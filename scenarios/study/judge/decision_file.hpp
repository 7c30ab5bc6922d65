#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

#include "barq/env/bars.hpp"
#include "barq/env/rules.hpp"

namespace barq::scenarios {

struct GivenDecisions {
  std::vector<std::optional<env::Action>> by_bar;  ///< Empty where the file has no row.
  std::size_t first_bar = 0;                       ///< The earliest that has one; 0 when none has.
};

/// Reads rows of `time,action`, in any order. Throws InputError naming the line of any row that fits no bar.
GivenDecisions read_decisions(const std::filesystem::path& file, const env::Bars& bars);

}  // namespace barq::scenarios
