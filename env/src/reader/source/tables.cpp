#include "reader/source/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "reader/json/json_tables.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

struct FileName {
  std::string stem;
  std::string extension;  ///< folded, and without that of the compression
};

FileName split_file_name(std::string_view path) {
  FileName name{std::string(path.substr(path.find_last_of("/\\") + 1))};
  do {
    const std::size_t dot = name.stem.rfind('.');
    if (dot == std::string::npos || dot == 0) return {name.stem};
    name.extension = folded(name.stem.substr(dot));
    name.stem.resize(dot);
  } while (is_among(name.extension, " gz bz2 xz zst zip "));
  return name;
}

/// What archives hold beside their data.
bool is_accessory(const FileName& name) {
  const std::string stem = folded(name.stem);
  return name.stem.starts_with('.') || stem.starts_with("readme") || stem.starts_with("licen") ||
         is_among(name.extension, " md rst pdf htm html url png jpg ini db ");
}

class TableWalk {
 public:
  TableWalk(const std::string& encoding, const std::function<void(const TableText&)>& visit)
      : encoding_(encoding), visit_(visit) {}

  void take_entry(const Entry& entry, const Input& input) {
    const bool archived = !entry.name.empty();
    const FileName name = split_file_name(archived ? entry.name : input.file.string());
    if (entry.name == "[Content_Types].xml" || entry.name == "mimetype") {
      throw InputError("the file is an Excel workbook or another spreadsheet: save the sheet as CSV");
    }
    if (archived && is_accessory(name)) return;
    const std::string place = archived ? printable(entry.name, 200) + ": " : "";
    try {
      take_text(entry, name.stem, place);
    } catch (const NotATable& error) {
      if (!archived || is_among(name.extension, " csv tsv ")) throw InputError(place + error.what());
      skipped_.push_back(place + error.what());
    } catch (const InputError& error) {
      throw InputError(place + error.what());
    }
  }

  std::vector<Warning> finish() const {
    if (tables_ == 0) {
      throw InputError(skipped_.empty() ? "the archive holds no table: pack a CSV or JSON file" : skipped_.front());
    }
    if (skipped_.empty()) return {};
    return {
        {"skipped_table", fmt::format("skipped {} of the file's parts, first {}", skipped_.size(), skipped_.front())}};
  }

 private:
  void take_text(const Entry& entry, const std::string& stem, const std::string& place) {
    TableText text{stem, std::string(entry.bytes()), false, entry.bytes, entry.size};
    text.whole = text.start.size() < piece_bytes;
    if (!is_json(text, encoding_)) return take(text);

    const JsonTree tree(text, encoding_);
    const std::vector<JsonTable> tables = find_json_tables(tree);
    if (tables.empty()) {
      throw NotATable("this JSON holds no table: give an array of rows, or an object of columns or of rows by time");
    }
    if (tables.size() == 1) return take(as_text(tables.front(), stem));
    for (const JsonTable& table : tables) {
      try {
        take(as_text(table, table.name));
      } catch (const NotATable& error) {
        skipped_.push_back(fmt::format("{}{}: {}", place, printable(table.name), error.what()));
      }
    }
  }

  void take(const TableText& text) {
    visit_(text);
    ++tables_;
  }

  const std::string& encoding_;
  const std::function<void(const TableText&)>& visit_;
  std::size_t tables_ = 0;
  std::vector<std::string> skipped_;
};

}  // namespace

std::vector<Warning> for_each_table(const Input& input, const std::string& encoding,
                                    const std::function<void(const TableText&)>& visit) {
  TableWalk walk(encoding, visit);
  for_each_entry(input, [&](const Entry& entry) { walk.take_entry(entry, input); });
  return walk.finish();
}

void check_readable(const std::filesystem::path& file, std::string_view what, std::string_view mend) {
  std::error_code cause;
  const auto status = std::filesystem::status(file, cause);
  if (is_directory(status)) throw InputError(fmt::format("{} is a folder, not a {}. {}", file.string(), what, mend));
  // Opening a pipe to try it would end its writer.
  if (is_regular_file(status) && !std::ifstream(file)) cause = {errno, std::generic_category()};
  if (cause) throw InputError(fmt::format("cannot open the {} {}: {}. {}", what, file.string(), cause.message(), mend));
}

}  // namespace barq::env::reader
