#include "study/plan/bar_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <regex>
#include <set>
#include <string>
#include <string_view>

#include "barq/env/basket.hpp"
#include "base/parallel.hpp"
#include "config/spelling.hpp"
#include "config/value.hpp"

namespace barq::scenarios {
namespace {

using Paths = std::vector<std::filesystem::path>;

/// Without the hidden ones.
Paths folder_entries(const std::filesystem::path& folder) {
  Paths entries;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(folder / entry.path().filename());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

bool has_wildcard(const std::filesystem::path& path) { return path.string().find_first_of("*?[") != std::string::npos; }

std::regex wildcard_regex(const std::string& pattern) {
  std::string text;
  for (const char letter : pattern) {
    if (letter == '*' || letter == '?') {
      text += letter == '*' ? ".*" : ".";
    } else if (letter == '!' && text.ends_with('[')) {
      text += '^';
    } else {
      text += std::string_view("\\^$.|+(){}").find(letter) == std::string_view::npos ? "" : "\\";
      text += letter;
    }
  }
  try {
    return std::regex(text);
  } catch (const std::regex_error&) {
    throw InputError(fmt::format("'{}' is neither a file nor a pattern. Close each [ with a ].", excerpt(pattern)));
  }
}

/// A part that exists as it is written is no pattern, so folders may have brackets in their names.
Paths wildcard_matches(const std::filesystem::path& pattern) {
  std::error_code missing;
  Paths found{pattern.root_path()};
  for (const std::filesystem::path& part : pattern.relative_path()) {
    Paths longer;
    for (const std::filesystem::path& start : found) {
      if (std::filesystem::exists(start / part, missing)) {
        longer.push_back(start / part);
      } else if (has_wildcard(part)) {
        const std::regex wanted = wildcard_regex(part.string());
        std::ranges::copy_if(folder_entries(start), std::back_inserter(longer),
                             [&](const auto& entry) { return std::regex_match(entry.filename().string(), wanted); });
      }
    }
    found = std::move(longer);
  }
  return found;
}

/// Notes, scripts and scenarios may lie beside the bars.
bool is_named_like_bars(const std::filesystem::path& file) {
  constexpr std::array<std::string_view, 16> endings{".csv",   ".tsv", ".txt",  ".dat",    ".prn", ".json",
                                                     ".jsonl", ".gz",  ".zip",  ".xz",     ".bz2", ".zst",
                                                     ".tar",   ".7z",  ".xlsx", ".parquet"};
  const std::string stem = lower_case(file.stem().string());
  return std::ranges::find(endings, lower_case(file.extension().string())) != endings.end() && stem != "readme" &&
         stem != "license";
}

Paths files_of_entry(const std::filesystem::path& entry) {
  std::error_code missing;
  const bool is_folder = std::filesystem::is_directory(entry, missing);
  if (!is_folder && (std::filesystem::exists(entry, missing) || !has_wildcard(entry))) return {entry};
  Paths files = is_folder ? folder_entries(entry) : wildcard_matches(entry);
  std::erase_if(files, [&](const std::filesystem::path& file) {
    return std::filesystem::is_directory(file, missing) || (is_folder && !is_named_like_bars(file));
  });
  if (!files.empty()) return files;
  throw InputError(is_folder ? fmt::format("{} is a folder without bar files. Name a file, or a pattern such as {}.",
                                           entry.string(), (entry / "*.csv").string())
                             : fmt::format("No file matches {}. Check the folder and the pattern.", entry.string()));
}

}  // namespace

Paths expand_paths(std::span<const std::filesystem::path> entries) {
  Paths files;
  std::set<std::filesystem::path> seen;
  for (const std::filesystem::path& entry : entries) {
    for (const std::filesystem::path& file : files_of_entry(entry)) {
      if (seen.insert(file).second) files.push_back(file);
    }
  }
  return files;
}

std::vector<env::SymbolFile> read_symbol_files(std::span<const std::filesystem::path> files,
                                               const env::ReadOptions& options) {
  std::vector<std::vector<env::SymbolFile>> read(files.size());
  base::parallel_for(files.size(), [&](std::size_t file) { read[file] = env::read_symbols(files[file], options); });
  std::vector<env::SymbolFile> symbols;
  for (auto& some : read) std::move(some.begin(), some.end(), std::back_inserter(symbols));
  sort_symbols(symbols);
  return symbols;
}

std::vector<Warning> merged_warnings(const std::vector<env::SymbolFile>& symbols) {
  std::vector<std::string> names;
  std::vector<std::vector<Warning>> warnings;
  for (const env::SymbolFile& one : symbols) {
    names.push_back(one.symbol);
    warnings.push_back(one.file.warnings);
  }
  return env::merge_warnings(names, warnings);
}

void sort_symbols(std::vector<env::SymbolFile>& symbols) {
  std::ranges::sort(symbols, {}, &env::SymbolFile::symbol);
  const auto twice = std::ranges::adjacent_find(symbols, {}, &env::SymbolFile::symbol);
  if (twice == symbols.end()) return;
  throw InputError(
      fmt::format("Two files hold a symbol named {}. Leave one out, or rename it.", excerpt(twice->symbol)));
}

}  // namespace barq::scenarios
