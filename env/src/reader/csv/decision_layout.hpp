#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barq/env/decisions.hpp"
#include "reader/csv/time_columns.hpp"

namespace barq::env::reader {

struct DecisionLayout {
  std::string encoding;
  char separator = ',';
  std::size_t header_line = 0;     ///< 0 without a header
  std::vector<std::string> names;  ///< the header's
  TimeColumns time;
  std::size_t action = 0;
  std::optional<std::size_t> symbol;
};

/// Throws NotATable for a table without decisions, or whose columns are in doubt.
DecisionLayout detect_decision_layout(const TableText& text, std::span<const SymbolBars> symbols,
                                      const std::string& time_format);

/// As opposed to a number.
bool is_action_word(std::string_view cell);

std::size_t count_digits(std::string_view text);

}  // namespace barq::env::reader
