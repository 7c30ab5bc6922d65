#include "reader/time_pattern.hpp"

#include <date/date.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>
#include <utility>

#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

bool pattern_has(const std::string& pattern, std::string_view field) {
  return pattern.find(field) != std::string::npos;
}

/// Without strptime's padding flags, its other names for a field, and its names for several.
std::string in_standard_fields(const std::string& pattern) {
  const std::string hour_of_half_day = pattern_has(pattern, "%p") || pattern_has(pattern, "%P") ? "%I" : "%H";
  const std::map<char, std::string> others{
      {'k', "%H"},       {'l', hour_of_half_day}, {'I', hour_of_half_day}, {'P', "%p"},
      {'T', "%H:%M:%S"}, {'X', "%H:%M:%S"},       {'r', "%I:%M:%S %p"},    {'c', "%a %b %e %H:%M:%S %Y"}};
  std::string result;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') {
      result += pattern[at];
      continue;
    }
    at = pattern.find_first_not_of("-_0^#EO", at + 1);
    if (at == std::string::npos) break;
    const auto other = others.find(pattern[at]);
    result += other != others.end() ? other->second : std::string{'%', pattern[at]};
  }
  return result;
}

struct PatternFields {
  ::date::fields<std::chrono::seconds> parts;
  std::chrono::minutes offset{0};
  std::size_t length = 0;  ///< of the text that was read
};

std::optional<PatternFields> read_fields(const std::string& text, const std::string& pattern) {
  std::istringstream in(text);
  PatternFields found;
  std::string zone_name;
  if (!::date::from_stream(in, pattern.c_str(), found.parts, &zone_name, &found.offset)) return std::nullopt;
  found.length = in.eof() ? text.size() : static_cast<std::size_t>(in.tellg());
  return found;
}

/// Cuts the seconds, with any fraction, out of `text` at `at`.
std::optional<int> cut_seconds(std::string& text, std::size_t at, bool fraction_allowed) {
  int seconds = 0;
  const char* const start = text.data() + at;
  const auto [end, error] = std::from_chars(start, text.data() + std::min(at + 2, text.size()), seconds);
  if (error != std::errc{} || seconds < 0 || seconds > 60) return std::nullopt;
  text.erase(at, static_cast<std::size_t>(end - start));
  if (fraction_allowed && text.compare(at, 1, ".") == 0)
    text.erase(at, text.find_first_not_of("0123456789", at + 1) - at);
  return seconds;
}

}  // namespace

TimePattern::TimePattern(std::string pattern) : given_(std::move(pattern)), fields_(in_standard_fields(given_)) {
  ends_in_offset_ = fields_.ends_with("%z");
  if (ends_in_offset_) fields_.resize(fields_.size() - 2);
  if (const std::size_t at = fields_.find(".%f"); at != std::string::npos) fields_.erase(at, 3);
  seconds_at_ = fields_.find("%S");
  if (seconds_at_ != std::string::npos) fields_.erase(seconds_at_, 2);
}

std::optional<Stamp> TimePattern::read(std::string_view text) const {
  if (const std::size_t at = fields_.find("%s"); at != std::string::npos) {
    const std::string_view after = std::string_view(fields_).substr(at + 2);
    if (!take(text, std::string_view(fields_).substr(0, at)) || !text.ends_with(after)) return std::nullopt;
    return parse_unix_stamp(text.substr(0, text.size() - after.size()), 1);
  }
  // Where it finds no seconds, the date library converts a number that it never set. So it is not asked for them.
  std::string rest(text);
  std::optional<int> seconds = 0;
  if (seconds_at_ != std::string::npos) {
    std::string leading = fields_.substr(0, seconds_at_);
    // The library refuses %I without the %p that follows the seconds.
    if (const std::size_t hour = leading.find("%I"); hour != std::string::npos) leading[hour + 1] = 'H';
    const auto before = read_fields(rest, leading);
    seconds = before ? cut_seconds(rest, before->length, fields_.compare(seconds_at_, 1, ".") != 0) : std::nullopt;
  }
  const auto found = seconds ? read_fields(rest, fields_) : std::nullopt;
  if (!found || !seconds || !found->parts.ymd.year().ok()) return std::nullopt;
  const auto& [parts, offset, length] = *found;
  text = std::string_view(rest).substr(length);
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
  return Stamp{.seconds = *midnight + (parts.has_tod ? parts.tod.to_duration().count() : 0) + *seconds,
               .offset_minutes = static_cast<std::int16_t>(*minutes),
               .has_offset = pattern_has(given_, "%z")};
}

}  // namespace barq::env::reader
