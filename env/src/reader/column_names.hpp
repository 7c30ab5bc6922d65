#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace barq::env::reader {

/// What a column is for. In a header, `date` and `time` are only candidates: their content decides.
enum Role : std::uint8_t { date, time, open, high, low, close, adjusted_close, volume, spread, symbol };

inline constexpr std::array<std::string_view, 10> role_names{"date",  "time",           "open",   "high",   "low",
                                                             "close", "adjusted_close", "volume", "spread", "symbol"};
inline constexpr std::array<Role, 4> price_roles{open, high, low, close};

struct NameMatch {
  Role role;
  int rank;  ///< of several columns for one role, the lowest is taken
};

/// The role that a header cell names, in any case and punctuation and in the languages that exports come in.
/// Every name of a date or a time gives `date`.
std::optional<NameMatch> match_column_name(std::string_view name);

bool names_symbol(std::string_view name);

/// As `Name` or `Code`: such a column may tell symbols apart, or may change when one company is renamed.
bool may_name_symbol(std::string_view name);

/// As `close_time`.
bool names_close_time(std::string_view name);

}  // namespace barq::env::reader
