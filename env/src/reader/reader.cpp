#include "barq/env/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "reader/clean/bar_file.hpp"
#include "reader/clean/symbols.hpp"
#include "reader/csv/row_parser.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

enum class Wanted : std::uint8_t { one_symbol, any_symbols };

void sort_by_symbol(std::vector<SymbolFile>& files) {
  std::sort(files.begin(), files.end(), [](const SymbolFile& a, const SymbolFile& b) { return a.symbol < b.symbol; });
  const auto twice = std::adjacent_find(files.begin(), files.end(),
                                        [](const SymbolFile& a, const SymbolFile& b) { return a.symbol == b.symbol; });
  if (twice != files.end()) {
    throw InputError(
        fmt::format("two tables name the symbol '{}': join them, or rename one", printable(twice->symbol)));
  }
}

std::vector<SymbolFile> read_tables(const Input& input, const ReadOptions& options, Wanted wanted) {
  std::vector<SymbolFile> files;
  std::vector<std::string> tables;
  std::vector<Warning> left_out;
  const auto take_table = [&](const TableText& text) {
    ParsedRows parsed = parse_rows(text, options);
    tables.push_back(text.name);
    join_symbol_spellings(parsed);
    if (wanted == Wanted::one_symbol) check_one_symbol(parsed);
    try {
      std::vector<SymbolFile> found = make_symbol_files(std::move(parsed), options, text.name);
      std::move(found.begin(), found.end(), std::back_inserter(files));
    } catch (const NoBarsInRange& error) {
      left_out.push_back({"symbol_left_out", fmt::format("{}: {}", printable(text.name), error.what())});
    }
  };
  const std::vector<Warning> skipped = for_each_table(input, options.encoding, take_table);
  if (wanted == Wanted::one_symbol && tables.size() > 1) {
    throw InputError(fmt::format("it holds {} tables, {}, where one is needed. Unpack one, or trade them as a basket",
                                 tables.size(), list_names(tables)));
  }
  if (files.empty()) throw InputError(left_out.front().message);
  sort_by_symbol(files);
  std::vector<Warning>& warnings = files.front().file.warnings;
  warnings.insert(warnings.end(), skipped.begin(), skipped.end());
  warnings.insert(warnings.end(), left_out.begin(), left_out.end());
  return files;
}

std::vector<SymbolFile> read_input(const Input& input, const ReadOptions& options, Wanted wanted) {
  if (!input.content) check_readable(input.file, "bar file", "Check the path; data.file is relative to the scenario");
  try {
    return read_tables(input, options, wanted);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", input.file.string(), error.what()));
  }
}

}  // namespace
}  // namespace barq::env::reader

namespace barq::env {

BarFile read_bars(const std::filesystem::path& file, const ReadOptions& options) {
  return std::move(reader::read_input({file}, options, reader::Wanted::one_symbol).front().file);
}

BarFile parse_bars(std::string_view content, const ReadOptions& options, const std::string& name) {
  return std::move(reader::read_input({name, content}, options, reader::Wanted::one_symbol).front().file);
}

std::vector<SymbolFile> read_symbols(const std::filesystem::path& file, const ReadOptions& options) {
  return reader::read_input({file}, options, reader::Wanted::any_symbols);
}

std::vector<SymbolFile> parse_symbols(std::string_view content, const ReadOptions& options, const std::string& name) {
  return reader::read_input({name, content}, options, reader::Wanted::any_symbols);
}

}  // namespace barq::env
