#pragma once

#include "reader/clean/rows.hpp"

namespace barq::env::reader {

/// Says that data.from and data.to leave nothing.
class NoBarsInRange : public InputError {
 public:
  using InputError::InputError;
};

/// Orders, cuts, cleans, adjusts, inspects and resamples the rows of each symbol, which is named `name` if it is the
/// only one. Throws InputError when most rows could not be read.
std::vector<SymbolFile> make_symbol_files(ParsedRows parsed, const ReadOptions& options, const std::string& name);

}  // namespace barq::env::reader
