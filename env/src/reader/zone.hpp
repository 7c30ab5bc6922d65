#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "barq/env/time.hpp"

namespace date {
class time_zone;
}

namespace barq::env::reader {

/// Converts between a wall clock and UTC. It remembers the last stretch without a clock change, so times in order
/// are cheap.
class Zone {
 public:
  /// UTC, an offset, an IANA name, or a name and a shift in hours: "America/New_York+7". Empty is UTC.
  /// Throws InputError naming `key`.
  Zone(const std::string& name, std::string_view key);

  Time from_utc(Time utc);

  /// An hour that the clock shows twice is taken as its first pass, unless that would not be after `previous_utc`.
  Time to_utc(Time local, Time previous_utc);

 private:
  const ::date::time_zone* rules_ = nullptr;
  Time shift_ = 0;
  Time stretch_begin_ = 0;  ///< in UTC
  Time stretch_end_ = 0;
  Time stretch_offset_ = 0;
};

/// The minutes that a wall-clock time is ahead of UTC in a zone such as Asia/Tokyo; nothing for any other text.
std::optional<int> offset_in_zone(std::string_view name, Time local);

}  // namespace barq::env::reader
