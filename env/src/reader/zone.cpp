#include "reader/zone.hpp"

#include <date/tz.h>
#include <fmt/format.h>

#include <array>
#include <utility>

#include "barq/kernels/error.hpp"
#include "base/platform.hpp"
#include "reader/stamp.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

const ::date::time_zone* find_zone_rules(const std::string& name) {
#if !USE_OS_TZDB
  // Windows has no zone data, so it lies beside the program.
  [[maybe_unused]] static const bool placed = [] {
    ::date::set_install((base::program_path().parent_path() / "tzdata").string());
    return true;
  }();
#endif
  // Brokers still write these old names, which newer systems install only on request.
  constexpr std::array<std::pair<std::string_view, const char*>, 4> renamed{{{"US/Eastern", "America/New_York"},
                                                                             {"US/Central", "America/Chicago"},
                                                                             {"US/Mountain", "America/Denver"},
                                                                             {"US/Pacific", "America/Los_Angeles"}}};
  try {
    for (const auto& [old_name, new_name] : renamed) {
      if (name == old_name) return ::date::locate_zone(new_name);
    }
    return ::date::locate_zone(name);
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

}  // namespace

Zone::Zone(const std::string& name, std::string_view key) {
  if (const auto offset = name.empty() ? 0 : parse_offset(name)) {
    shift_ = Time{*offset} * 60;
    return;
  }
  rules_ = find_zone_rules(name);
  if (const std::size_t sign = name.find_last_of("+-"); rules_ == nullptr && sign != std::string::npos) {
    if (const auto shift = parse_offset(std::string_view(name).substr(sign))) {
      rules_ = find_zone_rules(name.substr(0, sign));
      shift_ = Time{*shift} * 60;
    }
  }
  if (rules_ == nullptr) {
    throw InputError(fmt::format(
        "{} is '{}', which is no known time zone: give UTC, an offset such as +02:00, or a name such as Europe/Athens "
        "(names need the tzdata package)",
        key, printable(name)));
  }
}

Time Zone::from_utc(Time utc) {
  if (rules_ != nullptr && (utc < stretch_begin_ || utc >= stretch_end_)) {
    const ::date::sys_info stretch = rules_->get_info(::date::sys_seconds{std::chrono::seconds{utc}});
    stretch_begin_ = stretch.begin.time_since_epoch().count();
    stretch_end_ = stretch.end.time_since_epoch().count();
    stretch_offset_ = stretch.offset.count();
  }
  return utc + stretch_offset_ + shift_;
}

Time Zone::to_utc(Time local, Time previous_utc) {
  if (rules_ == nullptr) return local - shift_;
  // The offsets a day before and a day after cover both sides of a clock change.
  const auto under_offset_at = [&](Time utc) { return local - (from_utc(utc) - utc); };
  const Time earlier = under_offset_at(local - shift_ - seconds_per_day);
  const Time later = under_offset_at(local - shift_ + seconds_per_day);
  if (earlier == later || from_utc(later) != local) return earlier;
  return from_utc(earlier) == local && earlier > previous_utc ? earlier : later;
}

std::optional<int> offset_in_zone(std::string_view name, Time local) {
  const auto* const rules = name.find('/') == std::string_view::npos ? nullptr : find_zone_rules(std::string(name));
  if (rules == nullptr) return std::nullopt;
  return static_cast<int>(rules->get_info(::date::local_seconds{std::chrono::seconds{local}}).first.offset.count() /
                          60);
}

}  // namespace barq::env::reader
