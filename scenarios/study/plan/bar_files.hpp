#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "barq/env/reader.hpp"

namespace barq::scenarios {

/// The files that each entry names: itself, a folder's files of bars, or the matches of *, ? and [...]. A file that two
/// entries name comes once. Throws InputError for a folder or a pattern that gives none.
std::vector<std::filesystem::path> expand_paths(std::span<const std::filesystem::path> entries);

/// The symbols of all files, sorted by name. Throws InputError for the first bad file, and for a name that comes twice.
std::vector<env::SymbolFile> read_symbol_files(std::span<const std::filesystem::path> files,
                                               const env::ReadOptions& options);

/// The files' warnings, each kind once.
std::vector<Warning> merged_warnings(const std::vector<env::SymbolFile>& symbols);

/// Sorts by name, and throws InputError for a name that comes twice.
void sort_symbols(std::vector<env::SymbolFile>& symbols);

}  // namespace barq::scenarios
