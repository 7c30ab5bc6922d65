#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reader/csv/sample.hpp"
#include "reader/time_pattern.hpp"

namespace barq::env::reader {

/// Where a row's time stands and how it is spelled.
struct TimeColumns {
  enum class Style : std::uint8_t { text, unix_time, serial, pattern };

  std::size_t date = 0;              ///< perhaps with the time of day
  std::optional<std::size_t> clock;  ///< a time of day that has a column of its own
  Style style = Style::text;
  std::size_t clock_digits = 6;  ///< see parse_clock
  std::int64_t per_second = 0;   ///< see parse_unix_stamp
  TimePattern pattern{""};

  std::optional<Stamp> read(const Cells& cells) const;

  /// For FileFormat::time_format.
  std::string name() const;

  /// The cells that `read` reads, joined by a space.
  std::string text(const Cells& cells) const;
};

/// Throws InputError when no column holds times.
TimeColumns detect_time_columns(const Sample& sample, const ReadOptions& options);

/// The share of the sample's rows in which the four columns from `first` make a bar as open, high, low, close.
double share_of_consistent_bars(const Sample& sample, std::size_t first);

}  // namespace barq::env::reader
