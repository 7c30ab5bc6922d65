#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "reader/stamp.hpp"

namespace barq::env::reader {

/// Reads times by a pattern in strptime's notation, whatever the machine's zone and locale.
class TimePattern {
 public:
  explicit TimePattern(std::string pattern);

  const std::string& text() const { return given_; }

  std::optional<Stamp> read(std::string_view text) const;

 private:
  std::string given_;
  std::string fields_;                          ///< in the date library's notation, without %S, %f and a closing %z
  std::size_t seconds_at_ = std::string::npos;  ///< where in it the %S stood
  bool ends_in_offset_ = false;
};

}  // namespace barq::env::reader
