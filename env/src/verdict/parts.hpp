#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "barq/env/verdict.hpp"

// The pieces of judge(). All but the baselines need a ledger of at least two bars.
namespace barq::env {

inline constexpr std::size_t fewest_trades_for_edge = 20;

std::vector<Baseline> play_baselines(const Basket& basket, const BasketLedger& ledger, const Evidence& evidence);

Stress stress_test(const Market& market, const Ledger& ledger);

ProfitCalendar profit_calendar(const Bars& bars, const Ledger& ledger);

/// For each bar after the first: what a unit of the position made before costs, minus what a constant position of the
/// same average would have made, in basis points. Riding a drift leaves a mean of 0.
std::vector<double> timing_gains(const Bars& bars, const Ledger& ledger);

/// A few adjoining hours of the day that hold the profit.
struct Concentration {
  int first_hour = 0;
  int end_hour = 0;  ///< the first hour after them
  double share = 0;
};

/// `gains` has a value for each bar from `first_bar` on. Unless the gains are `significant` as a whole, the hours must
/// be so by themselves, since a small total is always concentrated somewhere.
std::optional<Concentration> find_concentration(const Bars& bars, std::size_t first_bar, std::span<const double> gains,
                                                bool significant);

/// What the label rests on besides the assessment's own numbers.
struct Findings {
  std::optional<Action> stuck_on;
  double stuck_share = 0;
  std::optional<Concentration> concentration;
  std::optional<std::size_t> real_losses;  ///< bars that lost half an average gain; counted where a target capped gains
};

/// Whether the profit is beyond luck and beyond riding a drift.
bool is_significant(const Assessment& assessment);

/// Sets the label and the reasons, and adds the warnings that go with them.
void conclude(const Findings& findings, const Evidence& evidence, Assessment& assessment);

}  // namespace barq::env
