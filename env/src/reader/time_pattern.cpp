#include "reader/time_pattern.hpp"

#include <date/date.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

bool pattern_has(const std::string& pattern, std::string_view field) {
  return pattern.find(field) != std::string::npos;
}

/// Without strptime's padding flags and its other names for a field.
std::string in_standard_fields(const std::string& pattern) {
  const bool half_days = pattern_has(pattern, "%p") || pattern_has(pattern, "%P");
  std::string result;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    result += pattern[at];
    if (pattern[at] != '%' || (at = pattern.find_first_not_of("-_0^#", at + 1)) == std::string::npos) {
      if (at == std::string::npos) break;
      continue;
    }
    const char field = pattern[at];
    const bool hour = field == 'k' || field == 'l' || field == 'I';
    result += hour ? (field != 'k' && half_days ? 'I' : 'H') : field == 'P' ? 'p' : field;
  }
  return result;
}

}  // namespace

TimePattern::TimePattern(std::string pattern) : given_(std::move(pattern)), fields_(in_standard_fields(given_)) {
  const auto drop_ending = [&](std::string_view ending) {
    const bool found = fields_.ends_with(ending);
    if (found) fields_.resize(fields_.size() - ending.size());
    return found;
  };
  ends_in_offset_ = drop_ending("%z");
  drop_ending(".%f");
}

std::optional<Stamp> TimePattern::read(std::string_view text) const {
  if (const std::size_t at = fields_.find("%s"); at != std::string::npos) {
    const std::string_view after = std::string_view(fields_).substr(at + 2);
    if (!take(text, std::string_view(fields_).substr(0, at)) || !text.ends_with(after)) return std::nullopt;
    return parse_unix_stamp(text.substr(0, text.size() - after.size()), 1);
  }
  std::istringstream in{std::string(text)};
  ::date::fields<std::chrono::seconds> parts;
  std::string zone_name;
  std::chrono::minutes offset{0};
  if (!::date::from_stream(in, fields_.c_str(), parts, &zone_name, &offset) || !parts.ymd.year().ok())
    return std::nullopt;
  text.remove_prefix(in.eof() ? text.size() : static_cast<std::size_t>(in.tellg()));
  if (take(text, ".")) text.remove_prefix(std::min(text.find_first_not_of("0123456789"), text.size()));

  int year = static_cast<int>(parts.ymd.year());
  // As everywhere else, two digits mean 1950 to 2049.
  if ((pattern_has(fields_, "%y") || pattern_has(fields_, "%D")) && !pattern_has(fields_, "%C")) year %= 100;
  const auto or_first = [](unsigned number) { return static_cast<int>(std::max(number, 1U)); };
  const auto midnight = year < 0 ? std::nullopt
                                 : checked_date(year, or_first(static_cast<unsigned>(parts.ymd.month())),
                                                or_first(static_cast<unsigned>(parts.ymd.day())));
  const auto minutes = ends_in_offset_ ? parse_offset(text) : std::optional(static_cast<int>(offset.count()));
  if (!midnight || !minutes || (!ends_in_offset_ && !text.empty())) return std::nullopt;
  return Stamp{.seconds = *midnight + (parts.has_tod ? parts.tod.to_duration().count() : 0),
               .offset_minutes = static_cast<std::int16_t>(*minutes),
               .has_offset = pattern_has(given_, "%z")};
}

}  // namespace barq::env::reader
