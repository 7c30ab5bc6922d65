#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "barq/env/basket.hpp"
#include "barq/env/performance.hpp"
#include "barq/env/statistics.hpp"
#include "barq/kernels/error.hpp"

namespace barq::env {

/// The scenario's `verdict` section.
struct VerdictSettings {
  std::size_t prior_trials = 0;  ///< other decisions that were judged on the same bars

  bool operator==(const VerdictSettings&) const = default;
};

/// What is known about the decisions besides themselves.
struct Evidence {
  std::size_t trials = 1;  ///< the decisions that were judged on these bars, these included
  /// The statistics start at this bar. Set it where the first decision comes after the start of the ledger.
  std::optional<std::size_t> first_bar;
  /// These two are reported and warned of, but leave the label alone, so that the same decisions get the same label.
  std::vector<Performance> seeds;
  std::optional<double> overfit_probability;
  Duration trend_lookback{.months = 12};  ///< of the `trend` baseline
};

enum class Label { edge, fragile, inconclusive, no_edge };

std::string_view to_string(Label label);

struct Baseline {
  std::string name;  ///< flat, buy_and_hold, short, random or trend
  Performance figures;
  std::vector<double> equity;
};

struct Spread {
  double lowest = 0;
  double median = 0;
  double highest = 0;
};

struct SeedSpread {
  std::size_t seeds = 0;
  std::size_t profitable = 0;
  Spread net_profit;
  std::optional<Spread> sharpe;  ///< of the seeds that have one
};

/// Sharpe ratios are annualised.
struct Significance {
  std::size_t bars = 0;  ///< returns that the statistics rest on
  std::size_t trials = 1;
  std::optional<double> sharpe;
  std::optional<Interval> sharpe_interval;  ///< 95%
  std::optional<double> probabilistic_sharpe;
  std::optional<double> deflated_sharpe;
  double deflation_threshold = 0;  ///< the Sharpe ratio that the luckiest of `trials` tries would show
  double timing_gain = 0;          ///< basis points a bar, before costs, over holding the average position throughout
  std::optional<double> timing_p_value;
  std::optional<double> detectable_sharpe;  ///< the least true ratio that would pass the tests of luck 4 times in 5
};

struct Stress {
  /// The extra cost of a round trip that would erase the profit, in basis points of the traded value and in money.
  std::optional<double> break_even_bp;
  std::optional<double> break_even_per_trade;
  std::optional<double> paid_bp;     ///< what a round trip did cost
  double late_net_profit = 0;        ///< with every fill one bar late
  std::optional<double> late_share;  ///< the share of the mean bar return that is then left, where that was positive
  std::optional<double> break_even_steps;  ///< the extra cost that would erase the profit, in price steps a trade
};

struct MonthProfit {
  int year = 0;
  int month = 0;
  double profit = 0;
};

/// The change in equity, by the time at which each bar opens.
struct ProfitCalendar {
  std::array<double, 24> by_hour{};
  std::array<double, 7> by_weekday{};  ///< Monday first
  std::vector<MonthProfit> by_month;
};

/// One condition of an edge.
struct VerdictTest {
  /// A failure of `luck` or `soundness` leaves the label inconclusive at best, and one of `stress` fragile. Only luck
  /// is mended by more bars.
  enum class Kind { luck, soundness, stress };

  std::string name;
  Kind kind = Kind::luck;
  bool passed = false;
  std::optional<double> value;
  double needed = 0;
  std::string summary;         ///< the value and what is needed, in a few words
  std::string reason;          ///< a sentence for when it fails
  bool is_confidence = false;  ///< the value is a confidence to the power of the trials
};

/// All that can be said about one ledger.
struct Assessment {
  Label label = Label::no_edge;
  std::vector<std::string> reasons;  ///< plain sentences, the deciding ones first
  double bars_per_year = 0;
  Performance figures;
  std::vector<Baseline> baselines;
  Significance significance;
  std::optional<SeedSpread> seeds;  ///< with two seeds or more
  Stress stress;
  ProfitCalendar calendar;
  /// Those of Market::warnings(), and constant_policy, rollover_profit, ruin, size_capped, ambiguous_bars,
  /// seeds_disagree, overfit_search
  std::vector<Warning> warnings;
  std::vector<VerdictTest> tests;    ///< those that apply; the label is `edge` when all have passed
  std::optional<double> more_years;  ///< of bars that would settle an `inconclusive`, if the result kept its strength
};

/// Judges a ledger that simulate() made in `market`.
Assessment judge(const Market& market, const Ledger& ledger, const Evidence& evidence = {});

/// Judges the account of several symbols as a whole. `evidence.first_bar` is not read.
Assessment judge(const Basket& basket, const BasketLedger& ledger, const Evidence& evidence = {});

/// The label that judge() would have given with that `Evidence::trials`.
Label label_after(const Assessment& assessment, std::size_t trials);

}  // namespace barq::env
