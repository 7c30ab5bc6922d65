#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "reader/text.hpp"
#include "verdict/parts.hpp"

// The conditions of an edge, as docs/verdict.md lists them.
namespace barq::env {
namespace {

using TestKind = VerdictTest::Kind;

constexpr double thinnest_margin_bp = 1;
constexpr double least_cost_bp = 0.01;
constexpr Time stress_delay = 15 * 60;

VerdictTest at_least(const char* name, TestKind kind, std::optional<double> value, double needed, std::string summary,
                     std::string reason) {
  return {name, kind, value && *value >= needed, value, needed, std::move(summary), std::move(reason)};
}

VerdictTest above_zero(const char* name, TestKind kind, std::optional<double> value, std::string summary,
                       std::string reason) {
  return {name, kind, value && *value > 0, value, 0, std::move(summary), std::move(reason)};
}

VerdictTest none_found(const char* name, std::size_t count, std::string summary, std::string reason) {
  return {name, TestKind::soundness, count == 0, static_cast<double>(count), 0, std::move(summary), std::move(reason)};
}

/// `claim` completes "The confidence that". By Šidák's correction, all of the tries must be beyond luck together.
VerdictTest confident(const char* name, TestKind kind, double for_one_try, std::size_t trials, std::string_view claim) {
  const double confidence = std::pow(for_one_try, static_cast<double>(trials));
  // Rounded down, so that a miss never reads as 99.0%.
  const double percent = std::min(std::floor(1000 * confidence), 999.0) / 10;
  const std::string tries = trials == 1 ? "" : fmt::format(" after {} trials", trials);
  VerdictTest test =
      at_least(name, kind, confidence, edge_confidence, fmt::format("{:.1f}% confidence{}; needs 99%", percent, tries),
               fmt::format("The confidence that {} is {:.1f}%{}; an edge needs 99%.", claim, percent, tries));
  test.is_confidence = true;
  return test;
}

std::string kept_text(double share) { return share > 0 ? fmt::format("{:.0f}%", std::floor(100 * share)) : "none"; }

VerdictTest profit_test(const Performance& figures) {
  std::string reason =
      fmt::format("The policy lost {:.2f}, with costs of {:.2f}.", -figures.net_profit, figures.costs.total());
  if (figures.net_profit == 0)
    reason = figures.trades == 0 ? "The policy made no trade." : "The policy made no profit.";
  if (figures.ruined) reason = "The account was ruined.";
  VerdictTest test = above_zero(
      "profit", TestKind::luck, figures.net_profit,
      fmt::format("{:.2f} after costs{}; needs over 0", figures.net_profit, figures.ruined ? ", and ruin" : ""),
      reason);
  test.passed = test.passed && !figures.ruined;
  return test;
}

VerdictTest interval_test(const std::optional<Interval>& interval) {
  if (!interval) {
    return above_zero("sharpe_interval", TestKind::luck, std::nullopt, "too few returns",
                      "There are too few bars for an interval of the Sharpe ratio.");
  }
  const std::string ends = fmt::format("{:.2f} to {:.2f}", interval->low, interval->high);
  return above_zero("sharpe_interval", TestKind::luck, interval->low, ends + " at 95%; needs to lie above 0",
                    fmt::format("The 95% interval of the annual Sharpe ratio, {}, does not lie above 0.", ends));
}

void add_luck_tests(const Findings& findings, const Significance& significance, std::vector<VerdictTest>& tests) {
  tests.push_back(at_least("trades", TestKind::luck, findings.entries, fewest_trades_for_edge,
                           fmt::format("{}; needs {}", findings.entries, fewest_trades_for_edge),
                           fmt::format("An edge needs at least {} trades, opened at different times, not {}.",
                                       fewest_trades_for_edge, findings.entries)));
  tests.push_back(confident("sharpe", TestKind::luck, significance.probabilistic_sharpe.value_or(0),
                            significance.trials, "the Sharpe ratio is above luck"));
  tests.push_back(interval_test(significance.sharpe_interval));
  tests.push_back(confident("timing", TestKind::luck, 1 - significance.timing_p_value.value_or(1), significance.trials,
                            "the timing beat holding the average position"));
  // A near target trades many small gains for a rare large loss, and a sample that lacks the loss looks riskless.
  if (const auto losses = findings.real_losses) {
    tests.push_back(at_least("losses_seen", TestKind::luck, *losses, fewest_real_losses,
                             fmt::format("{} losing bars; needs {}", *losses, fewest_real_losses),
                             fmt::format("A take-profit caps the gains and not the losses, so an edge needs {} losing "
                                         "bars to show its risk; this has {}.",
                                         fewest_real_losses, *losses)));
  }
}

VerdictTest look_ahead_test(const std::optional<LookAhead>& found) {
  if (!found) return none_found("look_ahead", 0, "no sign that decisions read later bars", "");
  if (found->sign == LookAhead::Sign::hindsight) {
    return none_found("look_ahead", found->bars_later, "decisions seem to know where prices went",
                      fmt::format("Orders that start badly make up for it within {} bars (a correlation of {:.2f}), "
                                  "which this market does not do by itself, so they were probably picked with "
                                  "hindsight. Look for a centred average, or an indicator that repaints.",
                                  found->bars_later, found->strength));
  }
  if (found->sign == LookAhead::Sign::final_level) {
    const std::string period = format_duration(found->period);
    return none_found("look_ahead", found->bars_later, "decisions seem to read the unfinished bar of " + period,
                      fmt::format("{:.0f}% of the entries head for the close, middle, pivot or mean of the unfinished "
                                  "bar of {}, which was not yet known. Take such a level from the bar before.",
                                  100 * found->strength, period));
  }
  std::string bar = found->bars_later == 1 ? "the next bar" : fmt::format("the bar {} later", found->bars_later);
  if (found->sign == LookAhead::Sign::longer_bar)
    bar = fmt::format("the unfinished bar of {}", format_duration(found->period));
  return none_found("look_ahead", found->bars_later, "decisions seem to read " + bar,
                    fmt::format("{:.0f}% of the orders agree with the move of {}, and far fewer with the "
                                "one after it, so the decisions probably read that bar. Give each decision the time of "
                                "the last bar that it saw, on the bars' clock.",
                                100 * found->strength, bar));
}

void add_soundness_tests(const Findings& findings, const Significance& significance, std::vector<VerdictTest>& tests) {
  if (findings.averaged_bars) {
    tests.push_back(
        none_found("traded_prices", 1, "the bars seem to be Heikin-Ashi averages",
                   "Each bar opens in the middle of the last one's body, as Heikin-Ashi bars do, and nobody "
                   "can trade at those prices. Export ordinary bars."));
  }
  if (const auto& columns = findings.leaking_columns) {
    const std::string first = columns->empty() ? "" : reader::printable(columns->front());
    tests.push_back(none_found(
        "leaks", columns->size(), fmt::format("{} of the extra columns foretell prices; needs 0", columns->size()),
        fmt::format("No profit counts while the extra column '{}' seems to know later prices.", first)));
  }
  if (const auto& dropped = findings.dropped) {
    tests.push_back(none_found(
        "dropped_prices", dropped->trades, fmt::format("met by {} of the trades; needs 0", dropped->trades),
        fmt::format("A position was open at {}, whose row was dropped for an impossible price, so its loss is unknown. "
                    "Mend that row, or judge other bars.",
                    format_time(dropped->first))));
  }
  if (const auto kept = findings.kept_without_exits) {
    tests.push_back(at_least(
        "exits", TestKind::soundness, kept, 0.5,
        fmt::format("{} of the return left with exits at the next open; needs 50%", kept_text(*kept)),
        fmt::format("The profit comes from stops or targets that fill at their level, although prices jump: with those "
                    "exits at the next open, {} of the return is left. Shorter bars would show the real fills.",
                    kept_text(*kept))));
  }
  if (const auto confidence = findings.adjusted_confidence) {
    tests.push_back(confident("adjusted_prices", TestKind::soundness, *confidence, significance.trials,
                              "the profit is above luck once dividends and splits are counted"));
    tests.back().reason += " Set data.adjusted to true.";
  }
  if (const auto confidence = findings.without_stale_fills) {
    tests.push_back(confident("stale_fills", TestKind::soundness, *confidence, significance.trials,
                              "the profit is above luck without fills on bars that have no range"));
    tests.back().reason += " Such a bar may be halted, or locked at its limit.";
  }
  tests.push_back(look_ahead_test(findings.look_ahead));
}

/// Within a bar the price is taken to move evenly, so a part of a bar's delay costs that part of a whole bar's.
VerdictTest delay_test(const Findings& findings, const Assessment& assessment) {
  const bool implausible = is_implausible(assessment.significance);
  const bool whole_bar = implausible || findings.bar_seconds <= stress_delay;
  const double part = whole_bar ? 1 : static_cast<double>(stress_delay) / static_cast<double>(findings.bar_seconds);
  const double kept = 1 - part * (1 - assessment.stress.late_share.value_or(0));
  const std::string_view delay = whole_bar ? "one bar late" : "15 minutes late";
  return at_least(
      "delay", TestKind::stress, kept, 0.25,
      fmt::format("{} of the return left with fills {}; needs 25%", kept_text(kept), delay),
      fmt::format("With every fill {}, {} of the return is left; an edge must keep 25%.", delay, kept_text(kept)));
}

VerdictTest rollover_test(const std::optional<Concentration>& hours, std::size_t trials) {
  if (!hours) return at_least("rollover", TestKind::stress, 1, edge_confidence, "no quiet hours stand out", "");
  const std::string window = fmt::format("{:02}:00 to {:02}:00", hours->first_hour, hours->end_hour);
  VerdictTest test = confident("rollover", TestKind::stress, hours->confidence_without, trials, "");
  test.summary = fmt::format("without {}, {}", window, test.summary);
  test.reason =
      fmt::format("Without the hours around {}, where a rollover may fall, luck could explain the profit.", window);
  return test;
}

void add_stress_tests(const Findings& findings, const Assessment& assessment, std::vector<VerdictTest>& tests) {
  const Stress& stress = assessment.stress;
  if (findings.hours_searched) tests.push_back(rollover_test(findings.concentration, assessment.significance.trials));
  if (const auto confidence = findings.without_bounces) {
    tests.push_back(confident("opens", TestKind::stress, *confidence, assessment.significance.trials,
                              "the profit is above luck with fills at the last close"));
    tests.back().reason += " The orders gain from opens that jump and turn back, as wide spreads make them do.";
  }
  if (const auto confidence = findings.without_sundays) {
    tests.push_back(confident("sundays", TestKind::stress, *confidence, assessment.significance.trials,
                              "the profit is above luck without Sundays"));
    tests.back().reason += " The bid rises in the week's first hours because spreads narrow.";
  }
  const double margin = stress.break_even_bp.value_or(0);
  const double paid = stress.paid_bp.value_or(0);
  const double needed = std::max(thinnest_margin_bp, paid / 2);
  tests.push_back(at_least(
      "extra_cost", TestKind::stress, margin, needed,
      fmt::format("bears {:.2f} bp a trade; needs {:.2f}", margin, needed),
      fmt::format("An extra cost of {:.2f} basis points a trade would erase the profit; an edge must bear {:.2f}.",
                  margin, needed)));
  if (const auto steps = stress.break_even_steps) {
    tests.push_back(at_least(
        "price_step", TestKind::stress, steps, 1, fmt::format("bears {:.2f} price steps a trade; needs 1", *steps),
        fmt::format("A trade earns only {:.2f} of one step of the price, so rounding or the bounce "
                    "between bid and ask could explain the profit.",
                    *steps)));
  }
  tests.push_back(delay_test(findings, assessment));
  tests.push_back(at_least("costs", TestKind::stress, paid, least_cost_bp,
                           fmt::format("paid {:.2f} bp a trade; needs {}", paid, least_cost_bp),
                           "The trades paid next to no costs, and an edge must be shown after them."));
}

}  // namespace

std::vector<VerdictTest> run_tests(const Findings& findings, const Assessment& assessment) {
  std::vector<VerdictTest> tests{profit_test(assessment.figures)};
  add_luck_tests(findings, assessment.significance, tests);
  if (!tests.front().passed) return tests;
  add_soundness_tests(findings, assessment.significance, tests);
  add_stress_tests(findings, assessment, tests);
  return tests;
}

}  // namespace barq::env
