#include "reader/clean/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

namespace barq::env::reader {
namespace {

using enum Finding::Action;

struct Treatment {
  std::string_view code;
  Finding::Action action;
  std::string_view fault;  ///< follows "3 rows"
  std::string_view outcome;
};

/// In the order of Fault.
constexpr std::array<Treatment, static_cast<std::size_t>(Fault::count)> treatments{{
    {"unreadable_row", dropped, "that cannot be read", "Dropped: correct or remove such rows"},
    {"null_row", dropped, "with a null or empty price", "Dropped"},
    {"out_of_order", repaired, "out of time order", "Sorted by time"},
    {"nonpositive_price", dropped, "with a price of 0 or less, or beyond 1e-15 to 1e15", "Dropped"},
    {"duplicate_time", dropped, "with a duplicate time",
     "Dropped: of each time the fullest row is kept, else the earliest"},
    {"weekend_filler", dropped, "of weekend filler, flat and without volume", "Dropped"},
    {"lost_decimal_point", repaired, "with a price that lost its decimal point", "The point was put back"},
    {"stray_price", dropped, "with a price far outside the high-low range", "Dropped"},
    {"price_outside_range", repaired, "with a price outside the high-low range", "The range was widened to hold it"},
    {"missing_volume", repaired, "without a usable volume", "Taken as 0"},
    {"missing_spread", repaired, "without a usable spread", "Taken from the bar before"},
    {"missing_extra", kept, "without a number in an extra column", "The agent sees the training mean there"},
    {"long_gap", kept, "after a long gap", "Kept, and nothing is filled in"},
    {"suspect_jump", kept, "with a suspect jump in price",
     "Kept: check for a bad price, which data.from or data.to can cut off, or a split, which data.adjusted mends"},
    {"stray_last_row", kept, "off the period of the bars before it",
     "Kept: if it is a live quote and not a bar, cut it off with data.to"},
}};

constexpr std::size_t lines_kept = 100;
constexpr std::size_t lines_shown = 20;

}  // namespace

void Findings::add(Fault fault, std::size_t line) {
  Entry& found = entry(fault);
  if (found.count++ == 0) found.example_line = line;
  // A file that runs newest first reports its lines from the bottom up.
  if (found.lines.size() == lines_kept) {
    if (line > found.lines.back()) return;
    found.lines.pop_back();
  }
  found.lines.insert(std::upper_bound(found.lines.begin(), found.lines.end(), line), line);
}

std::string Findings::describe(Fault fault) const {
  const Entry& found = entries_[static_cast<std::size_t>(fault)];
  const std::size_t shown = std::min(found.lines.size(), lines_shown);
  const std::string_view plural = found.count == 1 ? "" : "s";
  std::string text =
      fmt::format("{} row{} {}, at {}{} {}", found.count, plural, treatments[static_cast<std::size_t>(fault)].fault,
                  place_, plural, fmt::join(found.lines.data(), found.lines.data() + shown, ", "));
  if (found.count > shown) text += fmt::format(" and {} more", found.count - shown);
  if (found.example.empty()) return text;
  return found.count == 1 ? fmt::format("{} ({})", text, found.example)
                          : fmt::format("{} ({} {}: {})", text, place_, found.example_line, found.example);
}

void Findings::report(bool strict, BarFile& file) const {
  std::vector<std::string> refusals;
  for (std::size_t kind = 0; kind < entries_.size(); ++kind) {
    if (entries_[kind].count == 0) continue;
    const Treatment& treatment = treatments[kind];
    const std::string description = describe(static_cast<Fault>(kind));
    if (strict && treatment.action != kept) refusals.push_back(description);
    file.findings.push_back(
        {std::string(treatment.code), treatment.action, entries_[kind].count, entries_[kind].lines});
    file.warnings.push_back({std::string(treatment.code), fmt::format("{}. {}", description, treatment.outcome)});
  }
  if (!refusals.empty()) {
    throw InputError(
        fmt::format("data.strict refuses {}. Correct the file, or turn data.strict off", fmt::join(refusals, "; ")));
  }
}

}  // namespace barq::env::reader
