#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Numbers and truth values as YAML spells them.
namespace barq::scenarios {

/// Also yes, no, on and off, in any letter case.
std::optional<bool> truth_from_text(std::string_view text);

/// A finite decimal number; underscores may group its digits.
std::optional<double> number_from_text(std::string_view text);

/// Exact up to 2^64 - 1 in digits; 1e5 and 32.0 count as whole too.
std::optional<std::uint64_t> whole_from_text(std::string_view text);

/// The shortest text that reads back as the same number, in YAML 1.1 too.
std::string number_text(double number);
std::string number_text(float number);

}  // namespace barq::scenarios
