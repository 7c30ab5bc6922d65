#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "barq/env/bars.hpp"
#include "barq/kernels/error.hpp"

namespace barq::env {

inline constexpr std::uintmax_t max_bar_file_bytes = std::uintmax_t{8} << 30;
inline constexpr std::uintmax_t max_json_bytes = std::uintmax_t{512} << 20;
inline constexpr std::size_t max_bar_line_bytes = 65536;
inline constexpr std::size_t max_bar_rows = 100'000'000;

/// How to read a bar file: the scenario's `data` section. What is left empty is detected.
struct ReadOptions {
  /// A header name or a position from 1, by role: date, time, open, high, low, close, adjusted_close, volume, spread,
  /// symbol. "none" leaves a role out.
  std::map<std::string, std::string> columns;
  std::string time_format;   ///< day_first, month_first, year_first, or a pattern such as "%d.%m.%Y %H:%M"
  std::string time_zone;     ///< of times that carry no offset: an IANA name or an offset such as +02:00
  std::string to_time_zone;  ///< the clock that the bars are put on
  std::string encoding;      ///< a name that iconv knows
  char separator = 0;
  char decimal = 0;       ///< '.' or ','
  bool strict = false;    ///< refuse a file that needs a row dropped or repaired
  bool adjusted = false;  ///< scale prices by the adjusted close, for splits and dividends
  std::optional<Duration> resample;
  std::optional<Time> from;        ///< inclusive
  std::optional<Time> to;          ///< inclusive
  std::vector<std::string> extra;  ///< further numeric columns to keep: pass FeatureSettings::extra
  std::optional<int> from_offset;  ///< as GivenTime::offset, for `from`
  std::optional<int> to_offset;
  std::optional<Duration> resample_offset;  ///< moves the start of every period: 15min for hours from 09:15

  bool operator==(const ReadOptions&) const = default;
};

/// The rows that have a time and four prices, in time order, before cleaning.
struct RowsRead {
  std::size_t rows = 0;
  Time first_time = 0;
  Time last_time = 0;
  double first_open = 0;
  double last_close = 0;
};

/// What the reader detected, in words for the user.
struct FileFormat {
  std::string encoding;
  char separator = ',';
  char decimal = '.';
  std::size_t header_line = 0;  ///< 0 without a header
  std::string time_format;
  std::string clock;  ///< the time zone that the bars are in; empty when the file does not say
  bool newest_first = false;
  std::vector<std::pair<std::string, std::string>> columns;  ///< role, then the header name or the position
  std::vector<std::string> unused_columns;
  bool json = false;                        ///< then rows are counted instead of lines
  std::vector<std::string> unused_numbers;  ///< those of the unused columns that features.extra could take
};

/// One kind of fault in a file's rows, and what was done about it.
struct Finding {
  enum class Action : std::uint8_t { dropped, repaired, kept };

  std::string code;
  Action action = Action::kept;
  std::size_t count = 0;
  std::vector<std::size_t> lines;  ///< the first 100, counted from 1
};

struct BarFile {
  Bars bars;
  RowsRead read;
  FileFormat format;
  std::vector<Finding> findings;
  std::vector<Warning> warnings;  ///< one for each finding, then zero_spread, suspect_leak and the like
};

/// Unpacks, reads, cleans, adjusts, resamples and cuts CSV or JSON. Throws InputError naming the file, the line and the
/// mend, also for a file of several symbols.
BarFile read_bars(const std::filesystem::path& file, const ReadOptions& options = {});

/// As read_bars, from memory. `name` stands for the file in messages.
BarFile parse_bars(std::string_view content, const ReadOptions& options = {}, const std::string& name = "bars");

struct SymbolFile {
  std::string symbol;  ///< from the symbol column if it names several, else the stem of the file or archive entry
  BarFile file;
};

/// As read_bars, for any number of symbols: by a symbol column, or by an archive's tables. They come sorted by name.
std::vector<SymbolFile> read_symbols(const std::filesystem::path& file, const ReadOptions& options = {});
std::vector<SymbolFile> parse_symbols(std::string_view content, const ReadOptions& options = {},
                                      const std::string& name = "bars");

/// Writes CSV that read_bars reads back exactly.
void write_bars(std::ostream& out, const Bars& bars);
void write_bars(const std::filesystem::path& file, const Bars& bars);

}  // namespace barq::env
