#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "barq/env/bars.hpp"
#include "barq/env/rules.hpp"
#include "barq/kernels/error.hpp"

namespace barq::env {

/// The bars that one symbol's decisions must fall on.
struct SymbolBars {
  std::string symbol;
  const Bars* bars = nullptr;
};

struct DecisionFile {
  /// For each symbol, in the order given, and each of its bars. Empty where the file has no row.
  std::vector<std::vector<std::optional<Action>>> by_symbol;
  Time first_time = 0;  ///< of the earliest decision, on the bars' clock
  std::vector<Warning> warnings;
};

/// Reads buy or long, sell or short, and flat, in any case, and 1, -1 and 0.
std::optional<Action> parse_position(std::string_view text);

/// Reads rows of a time, an action and, with several symbols, a symbol, in any order and in any form that bars are read
/// in. `time_format` is ReadOptions::time_format, and is asked only where the file leaves its times open. Throws
/// InputError naming the line of a row that fits no bar, and for a file without decisions.
DecisionFile read_decisions(const std::filesystem::path& file, std::span<const SymbolBars> symbols,
                            const std::string& time_format = {});

/// As read_decisions, from memory. `name` stands for the file in messages.
DecisionFile parse_decisions(std::string_view content, std::span<const SymbolBars> symbols,
                             const std::string& time_format = {}, const std::string& name = "decisions");

}  // namespace barq::env
