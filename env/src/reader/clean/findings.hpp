#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "barq/env/reader.hpp"

namespace barq::env::reader {

enum class Fault : std::uint8_t {
  unreadable_row,
  null_row,
  out_of_order,
  nonpositive_price,
  duplicate_time,
  weekend_filler,
  lost_decimal_point,
  stray_price,
  price_outside_range,
  missing_volume,
  missing_spread,
  missing_extra,
  long_gap,
  suspect_jump,
  stray_last_row,
  count
};

/// Counts faults by kind, with their lines.
class Findings {
 public:
  Findings() = default;

  /// `place` is what the source calls the things that it counts, in messages.
  explicit Findings(std::string_view place) : place_(place) {}

  std::string_view place() const { return place_; }

  /// `describe()` is called for a kind's first fault only, and gives the example in its message.
  template <class Describe>
  void add(Fault fault, std::size_t line, Describe describe) {
    if (count(fault) == 0) entry(fault).example = describe();
    add(fault, line);
  }
  void add(Fault fault, std::size_t line);

  /// Adds to the example.
  void remark(Fault fault, const std::string& text) { entry(fault).example += "; " + text; }

  std::size_t count(Fault fault) const { return entries_[static_cast<std::size_t>(fault)].count; }

  /// The count, the first lines and an example.
  std::string describe(Fault fault) const;

  /// Adds the findings and their warnings to `file`. When `strict`, throws InputError if any changed the bars.
  void report(bool strict, BarFile& file) const;

 private:
  struct Entry {
    std::size_t count = 0;
    std::vector<std::size_t> lines;
    std::string example;
    std::size_t example_line = 0;
  };

  Entry& entry(Fault fault) { return entries_[static_cast<std::size_t>(fault)]; }

  std::array<Entry, static_cast<std::size_t>(Fault::count)> entries_;
  std::string_view place_ = "line";
};

}  // namespace barq::env::reader
