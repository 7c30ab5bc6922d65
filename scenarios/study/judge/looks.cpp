#include "study/judge/looks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "base/platform.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t sampled_bars = 32;
constexpr std::size_t look_line_bytes = 17 * (1 + sampled_bars);

/// One line of the record. Bars are known by their times and prices, whatever file or range they come in.
struct Look {
  std::uint64_t decisions = 0;
  std::array<std::uint64_t, sampled_bars> bars{};  ///< Evenly spaced.
};

std::optional<std::filesystem::path> looks_file() {
  const char* given = std::getenv("XDG_STATE_HOME");
  if (given != nullptr && std::filesystem::path(given).is_absolute()) {
    return std::filesystem::path(given) / "barq" / "looks";
  }
  const auto home = base::home_folder();
  if (!home || !home->is_absolute()) return std::nullopt;
  return *home / ".local" / "state" / "barq" / "looks";
}

std::vector<std::uint64_t> judged_bar_hashes(const Result& result) {
  std::vector<std::uint64_t> hashes;
  for (const SymbolResult& symbol : result.symbols) {
    const env::Bars& bars = *symbol.bars;
    const env::Range range = symbol.ledger.range;
    for (std::size_t bar = range.begin; bar < range.end; ++bar) {
      const std::array prices{bars.open[bar], bars.high[bar], bars.low[bar], bars.close[bar]};
      hashes.push_back(XXH64(prices.data(), sizeof prices, static_cast<std::uint64_t>(bars.time[bar])));
    }
  }
  return hashes;
}

/// Stops and targets are decisions too, but costs and sizes are not. The symbols may come in any order.
std::uint64_t hash_decisions(const env::Basket& basket, const Result& result, std::span<const std::uint64_t> bars) {
  const auto signed_amount = [](const std::optional<env::Distance>& level) {
    return level ? (level->in_atr ? -level->amount : level->amount) : 0;
  };
  std::uint64_t sum = 0;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const std::vector<env::Action>& decisions = result.symbols[symbol].ledger.decisions;
    if (decisions.empty()) continue;
    const env::MarketRules& rules = basket.market(symbol).rules();
    const std::array exits{signed_amount(rules.stop_loss), signed_amount(rules.take_profit)};
    const std::uint64_t setting = XXH64(exits.data(), sizeof exits, bars.front());
    // The last decision is never filled.
    sum += XXH64(decisions.data(), decisions.size() - 1, setting);
    bars = bars.subspan(decisions.size());
  }
  return sum;
}

/// Passes over damaged lines.
std::vector<Look> read_looks(const std::filesystem::path& file) {
  std::vector<Look> looks;
  std::ifstream in(file, std::ios::binary);
  std::array<char, look_line_bytes + 1> line{};
  while (in.good()) {
    if (!in.getline(line.data(), line.size()) && !in.eof() && !in.bad()) {
      in.clear();
      in.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
      continue;
    }
    Look look;
    std::istringstream words(line.data());
    words >> std::hex >> look.decisions;
    for (std::uint64_t& bar : look.bars) words >> bar;
    if (words) looks.push_back(look);
  }
  return looks;
}

/// One short write to the end, which runs side by side cannot tear. It starts a line even after a cut one.
void append_look(const std::filesystem::path& file, const Look& look) {
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  std::ofstream(file, std::ios::binary | std::ios::app)
      << fmt::format("\n{:016x} {:016x}", look.decisions, fmt::join(look.bars, " "));
}

/// The decisions of the looks that share about a sixteenth of their bars, or more, with `bars`; the oldest first.
std::vector<std::uint64_t> decisions_on(std::span<const std::uint64_t> bars, std::span<const Look> looks) {
  std::unordered_map<std::uint64_t, bool> shared;
  for (const Look& look : looks) {
    for (const std::uint64_t bar : look.bars) shared.emplace(bar, false);
  }
  for (const std::uint64_t bar : bars) {
    if (const auto found = shared.find(bar); found != shared.end()) found->second = true;
  }
  std::vector<std::uint64_t> decisions;
  std::unordered_set<std::uint64_t> seen;
  for (const Look& look : looks) {
    const auto count =
        std::count_if(look.bars.begin(), look.bars.end(), [&](std::uint64_t bar) { return shared.at(bar); });
    if (count >= 2 && seen.insert(look.decisions).second) decisions.push_back(look.decisions);
  }
  return decisions;
}

void warn_of_looks(Result& result, std::size_t looks) {
  if (looks <= result.assessment.significance.trials) return;
  std::erase_if(result.warnings, [](const Warning& warning) { return warning.code == "repeated_looks"; });
  result.warnings.push_back(
      {"repeated_looks",
       fmt::format("{} different sets of decisions have been judged on these bars, and the luckiest of many looks good "
                   "by chance. With verdict.prior_trials={}, which counts the others, the label is {}.",
                   looks, looks - 1, to_string(env::label_after(result.assessment, looks)))});
}

}  // namespace

void add_look(Result& result, const env::Basket& basket) {
  const std::optional<std::filesystem::path> file = looks_file();
  const std::vector<std::uint64_t> bars = judged_bar_hashes(result);
  if (!file || bars.empty()) return;
  // Opening a pipe would wait for ever.
  std::error_code ignored;
  if (std::filesystem::is_other(*file, ignored)) return;

  Look own{hash_decisions(basket, result, bars)};
  for (std::size_t index = 0; index < sampled_bars; ++index) {
    own.bars.at(index) = bars[(2 * index + 1) * bars.size() / (2 * sampled_bars)];
  }
  const std::vector<std::uint64_t> earlier = decisions_on(bars, read_looks(*file));
  const auto before =
      static_cast<std::size_t>(std::find(earlier.begin(), earlier.end(), own.decisions) - earlier.begin());
  if (before == earlier.size()) append_look(*file, own);
  result.looks = std::max(before + 1, earlier.size());
  warn_of_looks(result, before + 1);
}

void count_later_looks(Result& result) { warn_of_looks(result, result.looks); }

}  // namespace barq::scenarios
