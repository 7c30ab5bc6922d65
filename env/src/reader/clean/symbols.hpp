#pragma once

#include <string>
#include <vector>

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

struct SymbolRows {
  std::string symbol;  ///< empty when the source holds only one
  ParsedRows parsed;
};

/// Takes names that differ only in case, accents or punctuation for one symbol, unless they share a time.
void join_symbol_spellings(ParsedRows& parsed);

/// One part for each value of the symbol column. Faults that belong to no symbol go to the first.
std::vector<SymbolRows> split_by_symbol(ParsedRows parsed);

/// Throws InputError, naming the column and its values, if it names several symbols.
void check_one_symbol(const ParsedRows& parsed);

/// As "AAA, BBB and 3 more".
std::string list_names(const std::vector<std::string>& names);

}  // namespace barq::env::reader
