#pragma once

#include <span>
#include <string>
#include <vector>

#include "barq/env/decisions.hpp"
#include "reader/clean/rows.hpp"
#include "reader/source/tables.hpp"

namespace barq::env::reader {

/// Decisions in the file's order, whose dates may still be open.
struct DecisionRows {
  ParsedRows times;  ///< only the stamps, the lines and the findings
  std::vector<Action> action;
  std::vector<std::size_t> symbol;  ///< a place among the symbols given
};

/// Throws InputError starting with the line of a row that is no decision.
DecisionRows parse_decision_rows(const TableText& text, std::span<const SymbolBars> symbols,
                                 const std::string& time_format);

}  // namespace barq::env::reader
