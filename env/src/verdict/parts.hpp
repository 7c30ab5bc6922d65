#pragma once

#include <bitset>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "barq/env/verdict.hpp"

// The pieces of judge(). All but the baselines need a ledger of at least two bars.
namespace barq::env {

inline constexpr std::size_t fewest_trades_for_edge = 20;
inline constexpr std::size_t fewest_real_losses = 10;
inline constexpr double edge_confidence = 0.99;

std::vector<Baseline> play_baselines(const Basket& basket, const BasketLedger& ledger, const Evidence& evidence);

Stress stress_test(const Basket& basket, const BasketLedger& ledger);

ProfitCalendar profit_calendar(const Bars& bars, const Ledger& ledger);

/// A value for each bar of the account after its first.
struct Gains {
  std::vector<double> returns;
  /// What a unit of each position made before costs, minus what a constant position of the same average would have
  /// made, in basis points. Riding a drift leaves a mean of 0. Symbols count by the usual size of their positions.
  std::vector<double> timing;
};

struct GainOptions {
  bool adjusted = false;           ///< positions also earn or owe what Bars::adjustment holds: dividends and splits
  std::bitset<24> hours_left_out;  ///< bars that open in these gain 0, and have no say in the average position

  bool counts(Time time) const { return !hours_left_out[second_of_day(time) / 3600]; }
};

Gains gains_of(const Basket& basket, const BasketLedger& ledger, const GainOptions& options = {});

/// The sum of the returns that stops and targets earned over leaving at the next open. Unset where none filled.
std::optional<double> exit_credit(const Basket& basket, const BasketLedger& ledger);

// Each gives the confidence, for one try, that the returns are above luck without a doubtful part of them. It is unset
// unless that part is itself a clear gain.

/// An open can be a bid that has sunk for a moment. A gap that lasts is real.
std::optional<double> confidence_without_bounces(const Basket& basket, const BasketLedger& ledger,
                                                 std::span<const double> returns);

/// A bar without a range may be halted, or locked at its limit.
std::optional<double> confidence_without_stale_fills(const Basket& basket, const BasketLedger& ledger,
                                                     std::span<const double> returns);

/// In a market that rests on Saturdays, a daily bar on Sunday is the first hours of the week, while spreads narrow.
std::optional<double> confidence_without_sundays(const Bars& bars, Range range, std::span<const double> returns);

Significance test_significance(const Gains& gains, std::size_t trials, double bars_per_year);

/// The lower of the two confidences, for one try, that the returns and the timing are above luck.
double least_confidence(const Significance& significance);
double least_confidence(const Gains& gains);

/// How many times as many bars would pass the tests of luck four times in five, if the result kept its strength.
double bars_factor_to_settle(const Significance& significance);

/// Adjoining hours that may hold a rollover, and have more than their share of the gain.
struct Concentration {
  int first_hour = 0;
  int end_hour = 0;  ///< the first hour after them
  double share = 0;
  double confidence_without = 0;  ///< least_confidence() in the other hours
};

std::optional<Concentration> find_concentration(const Basket& basket, const BasketLedger& ledger, const Gains& gains,
                                                Time bar_seconds);

struct LookAhead {
  enum class Sign {
    later_bar,    ///< orders agree with the move of one later bar, and not with that of the bar after it
    longer_bar,   ///< they come as a period begins and agree with its move, and not with the next period's
    final_level,  ///< they head for the close, middle or mean of a period that has not ended
    hindsight,    ///< those that start badly make up for it
  };

  Sign sign = Sign::later_bar;
  std::size_t bars_later = 0;
  double strength = 0;  ///< the share that agree; for hindsight, the correlation of the start with the rest
  Duration period;
};

std::optional<LookAhead> find_look_ahead(const Basket& basket, const BasketLedger& ledger, std::size_t entries);

/// Trades that were open, or ordered, when a row of the source was dropped.
struct DroppedPrices {
  std::size_t trades = 0;
  Time first = 0;
};

/// Unset where no row was dropped.
std::optional<DroppedPrices> find_dropped_prices(const Basket& basket, const BasketLedger& ledger);

/// Whether a traded symbol's opens are the middle of the last bar's body, as those of Heikin-Ashi bars are.
bool trades_averaged_bars(const Basket& basket, const BasketLedger& ledger);

/// The extra columns that foretell prices. Unset where there is no extra column.
std::optional<std::vector<std::string>> find_leaking_columns(const Basket& basket, const BasketLedger& ledger);

/// What the label rests on besides the assessment's own numbers. An unset one does not apply, or was not found.
struct Findings {
  std::size_t entries = 0;  ///< bars on which a trade opened, so that symbols that trade together count once
  Time bar_seconds = 0;
  std::optional<Action> stuck_on;
  double stuck_share = 0;
  bool only_holds = false;                 ///< no symbol's decision changed once it had taken a side
  std::optional<std::size_t> real_losses;  ///< bars that lost half an average gain; counted where a target capped gains
  std::optional<double> kept_without_exits;   ///< the share of a gain that is not exit_credit()
  std::optional<double> adjusted_confidence;  ///< least_confidence() on adjusted prices
  bool averaged_bars = false;
  std::optional<double> without_bounces;
  std::optional<double> without_stale_fills;
  std::optional<double> without_sundays;
  bool hours_searched = false;
  std::optional<Concentration> concentration;
  std::optional<LookAhead> look_ahead;
  std::optional<DroppedPrices> dropped;
  std::optional<std::vector<std::string>> leaking_columns;
};

/// No real market pays that well for long.
bool is_implausible(const Significance& significance);

std::vector<VerdictTest> run_tests(const Findings& findings, const Assessment& assessment);

/// Sets the tests, the label and the reasons, and adds the warnings that go with them.
void conclude(const Findings& findings, const Evidence& evidence, Assessment& assessment);

}  // namespace barq::env
