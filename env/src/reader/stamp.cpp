#include "reader/stamp.hpp"

#include <array>
#include <chrono>
#include <cmath>

#include "reader/numbers.hpp"
#include "reader/text.hpp"
#include "reader/zone.hpp"

namespace barq::env::reader {
namespace {

constexpr int first_year = 1600;
constexpr int last_year = 2999;

struct Digits {
  std::int64_t value = 0;
  std::size_t count = 0;

  int small() const { return static_cast<int>(value); }
};

Digits take_digits(std::string_view& text, std::size_t most) {
  Digits digits;
  for (; digits.count < most && !text.empty() && is_digit(text.front()); ++digits.count, text.remove_prefix(1)) {
    digits.value = digits.value * 10 + (text.front() - '0');
  }
  return digits;
}

std::size_t leading_digits(std::string_view text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  return count;
}

void skip_marks(std::string_view& text, std::string_view marks) {
  while (!text.empty() && !is_digit(text.front())) {
    if (marks.find(text.front()) != std::string_view::npos) {
      text.remove_prefix(1);
    } else if (!take(text, "\u00A0") && !take(text, "\u202F")) {
      return;
    }
  }
}

/// Removes a word and gives its place, from 1, among `names`; 0 and no change when it starts like none of them.
template <std::size_t count>
int take_name(std::string_view& text, const std::array<std::string_view, count>& names) {
  std::size_t length = 0;
  while (length < text.size() && (is_letter(text[length]) || (text[length] & 0x80) != 0)) ++length;
  const std::string word = folded(text.substr(0, length));
  for (const std::size_t letters : {std::size_t{4}, std::size_t{3}}) {
    if (word.size() < letters) continue;
    const std::string key = ' ' + word.substr(0, letters) + ' ';
    for (std::size_t name = 0; name < count; ++name) {
      if (names[name].find(key) == std::string_view::npos) continue;
      text.remove_prefix(length);
      return static_cast<int>(name) + 1;
    }
  }
  return 0;
}

// The first letters in English, German, French, Spanish, Portuguese and Italian.
constexpr std::array<std::string_view, 12> month_names{
    " jan ene gen ",  " feb fev ",     " mar mrz ", " apr avr abr ",     " may mai mag ", " jun juin giu ",
    " jul juil lug ", " aug aou ago ", " sep set ", " oct okt out ott ", " nov ",         " dec dez dic "};
constexpr std::array<std::string_view, 1> weekday_names{" mon tue wed thu fri sat sun "};

std::optional<Stamp> fixed_date(int year, int month, int day) {
  const auto midnight = checked_date(year, month, day);
  return midnight ? std::optional(Stamp{.seconds = *midnight}) : std::nullopt;
}

Stamp open_date(int first, int second, int third) {
  return {.order_open = true,
          .first = static_cast<std::uint8_t>(first),
          .second = static_cast<std::uint8_t>(second),
          .third = static_cast<std::uint16_t>(third)};
}

/// YYYYMMDD, perhaps with the time of day attached, or six digits in an open order.
std::optional<Stamp> take_compact_date(std::string_view& text, std::size_t length) {
  if (length != 6 && length != 8 && length != 12 && length != 14) return std::nullopt;
  const int first = take_digits(text, length == 6 ? 2 : 4).small();
  const int second = take_digits(text, 2).small();
  const int third = take_digits(text, 2).small();
  if (length == 6) return open_date(first, second, third);
  return first < first_year ? std::nullopt : fixed_date(first, second, third);
}

std::optional<Stamp> take_date(std::string_view& text) {
  if (const std::size_t length = leading_digits(text); length > 4) return take_compact_date(text, length);
  if (!text.empty() && is_letter(text.front())) take_name(text, weekday_names);

  std::array<Digits, 3> numbers;
  std::size_t count = 0;
  int month = 0;
  for (int part = 0; part < 3; ++part) {
    skip_marks(text, part == 0 ? " ,'" : "-./ ,");
    if (const Digits digits = take_digits(text, 4); digits.count > 0) {
      const bool taiwan_year = part == 0 && digits.value >= 100 && digits.value < 200;
      if ((digits.count == 3 && !taiwan_year) || (digits.count == 4 && digits.value < first_year)) return std::nullopt;
      numbers[count++] = digits;
      if (!text.empty() && (text.front() & 0x80) != 0) take(text, std::array{"年", "月", "日"}[part]);
    } else if (month != 0 || (month = take_name(text, month_names)) == 0) {
      return std::nullopt;
    }
  }
  const auto [a, b, c] = numbers;
  if (a.count == 3)
    return month == 0 && b.count < 3 && c.count < 3 ? std::optional(open_date(a.small(), b.small(), c.small()))
                                                    : std::nullopt;
  if (month != 0)
    return a.count == 4 ? fixed_date(a.small(), month, b.small()) : fixed_date(b.small(), month, a.small());
  if (a.count == 4) return fixed_date(a.small(), b.small(), c.small());
  if (b.count == 4 || c.count < 2) return std::nullopt;
  return open_date(a.small(), b.small(), c.small());
}

/// Applies a following AM or PM to `hour`. False when there is none.
bool take_half_day(std::string_view& text, int& hour) {
  std::string_view rest = text;
  skip_marks(rest, " -");
  if (hour > 12 || rest.empty()) return false;
  const bool after_noon = take(rest, "PM") || take(rest, "pm") || take(rest, "p.m.");
  if (!after_noon && !take(rest, "AM") && !take(rest, "am") && !take(rest, "a.m.")) return false;
  hour = hour % 12 + (after_noon ? 12 : 0);
  text = rest;
  return true;
}

/// Adds all of `text`, a time of day and perhaps an offset, to a date. A zone's name needs the date to be known.
std::optional<Stamp> with_clock(Stamp stamp, std::string_view text, bool dated = false) {
  const std::size_t length = leading_digits(text);
  if (length == 0 || length == 3 || length == 5 || length > 6) return std::nullopt;
  std::array<int, 3> parts{take_digits(text, 2).small(), 0, 0};
  std::size_t count = 1;
  for (; count < 3; ++count) {
    if (length > 2 ? count * 2 == length : !take(text, ":") && !take(text, ".")) break;
    const Digits digits = take_digits(text, 2);
    if (digits.count == 0) return std::nullopt;
    parts[count] = digits.small();
  }
  if (count == 3 && (take(text, ".") || take(text, ","))) take_digits(text, 9);
  auto& [hour, minute, second] = parts;
  if (!take_half_day(text, hour) && count == 1) return std::nullopt;
  const int seconds = hour * 3600 + minute * 60 + second;
  if (minute > 59 || second > 59 || seconds > seconds_per_day) return std::nullopt;
  stamp.seconds += seconds;
  if (text.empty()) return stamp;

  auto offset = parse_offset(text);
  if (!offset && dated) offset = offset_in_zone(trim(text), stamp.seconds);
  if (!offset) return std::nullopt;
  stamp.has_offset = true;
  stamp.offset_minutes = static_cast<std::int16_t>(*offset);
  return stamp;
}

/// Digits that went through a column of floats, as 20111031.0 did.
std::string_view without_zero_fraction(std::string_view text, std::size_t fewest_digits) {
  if (!text.ends_with(".0") && !text.ends_with(",0") && !text.ends_with(".00") && !text.ends_with(",00")) return text;
  const std::size_t length = leading_digits(text);
  return length >= fewest_digits && length == text.find_last_of(".,") ? text.substr(0, length) : text;
}

std::optional<double> plain_decimal(std::string_view text) {
  if (text.find_first_not_of("0123456789.,") != std::string_view::npos) return std::nullopt;
  return parse_number(text, text.find(',') == std::string_view::npos ? '.' : ',');
}

}  // namespace

bool is_supported_time(Time at) {
  static const Time earliest = make_time({first_year});
  static const Time end = make_time({last_year + 1});
  return at >= earliest && at < end;
}

std::optional<Time> checked_date(int year, int month, int day) {
  if (year < 100) year += year < 50 ? 2000 : 1900;
  if (year < first_year || year > last_year || month > 12 || day > 31) return std::nullopt;
  if (!(std::chrono::year{year} / month / day).ok()) return std::nullopt;
  return make_time({year, month, day});
}

std::optional<int> parse_offset(std::string_view text) {
  skip_marks(text, " ");
  if ((take(text, "Z") || take(text, "z") || take(text, "UTC") || take(text, "GMT")) && text.empty()) return 0;
  skip_marks(text, " ");
  const bool behind = take(text, "-") || take(text, "\u2212");
  if (!behind && !take(text, "+")) return std::nullopt;
  const Digits hours = take_digits(text, leading_digits(text) == 3 ? 1 : 2);
  take(text, ":");
  const Digits minutes = take_digits(text, 2);
  if (hours.count == 0 || hours.value > 14 || minutes.value > 59 || !(text.empty() || text == " UTC"))
    return std::nullopt;
  return (behind ? -1 : 1) * (hours.small() * 60 + minutes.small());
}

std::optional<Stamp> parse_stamp(std::string_view text) {
  if (const auto narrow = narrowed(text)) return parse_stamp(*narrow);
  text = without_zero_fraction(text, 8);
  const auto day = take_date(text);
  if (!day) return std::nullopt;
  skip_marks(text, " Tt,_-.");
  return text.empty() ? day : with_clock(*day, text, !day->order_open);
}

std::optional<Stamp> parse_unix_stamp(std::string_view text, std::int64_t per_second) {
  const bool negative = take(text, "-");
  const std::size_t length = leading_digits(text);
  if (length == 0 || length > 19) return std::nullopt;
  if (per_second == 0) per_second = length < 12 ? 1 : length < 15 ? 1'000 : length < 18 ? 1'000'000 : 1'000'000'000;
  const std::int64_t count = take_digits(text, 18).value;
  // A 19th digit could overflow, so it is left out.
  if (take_digits(text, 1).count == 1) per_second = std::max<std::int64_t>(per_second / 10, 1);
  if (take(text, ".") || take(text, ",")) take_digits(text, 9);
  const Time seconds = (negative ? -count : count) / per_second;
  if (!text.empty() || !is_supported_time(seconds)) return std::nullopt;
  return Stamp{.seconds = seconds, .has_offset = true};
}

std::optional<Stamp> parse_serial_stamp(std::string_view text) {
  constexpr double days_to_1970 = 25569;
  const auto days = plain_decimal(text);
  if (!days || *days < 10'000 || *days >= 80'000) return std::nullopt;
  return Stamp{.seconds = std::llround((*days - days_to_1970) * seconds_per_day)};
}

std::optional<Stamp> parse_clock(std::string_view text, std::size_t digits) {
  if (text.starts_with("0.") || text.starts_with("0,")) {  // a spreadsheet's share of the day
    const auto share = plain_decimal(text);
    if (share) return Stamp{.seconds = std::llround(*share * seconds_per_day)};
  }
  text = without_zero_fraction(text, 3);
  if (text.empty() || leading_digits(text) < text.size()) return with_clock({}, text);
  if (text.size() > digits) return std::nullopt;
  return with_clock({}, std::string(digits - text.size(), '0').append(text).append(6 - digits, '0'));
}

}  // namespace barq::env::reader
