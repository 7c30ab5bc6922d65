#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "verdict/parts.hpp"

// From the tests to the label and its reasons.
namespace barq::env {
namespace {

bool any_failed(std::span<const VerdictTest> tests, VerdictTest::Kind kind) {
  return std::any_of(tests.begin(), tests.end(),
                     [&](const VerdictTest& test) { return test.kind == kind && !test.passed; });
}

const VerdictTest* failed_test(std::span<const VerdictTest> tests, std::string_view name) {
  const auto found =
      std::find_if(tests.begin(), tests.end(), [&](const VerdictTest& test) { return test.name == name; });
  return found == tests.end() || found->passed ? nullptr : &*found;
}

Label label_of_profit(std::span<const VerdictTest> tests) {
  using enum VerdictTest::Kind;
  if (any_failed(tests, luck) || any_failed(tests, soundness)) return Label::inconclusive;
  return any_failed(tests, stress) ? Label::fragile : Label::edge;
}

/// Why there is no edge at all, if that is so.
std::optional<std::string> dismissal(const Findings& findings, const Assessment& assessment) {
  if (const VerdictTest* profit = failed_test(assessment.tests, "profit")) return profit->reason;
  const Significance& significance = assessment.significance;
  const bool timed = significance.timing_p_value.value_or(1) <= 1 - edge_confidence;
  if (significance.timing_gain > 0 && (timed || !findings.only_holds)) return std::nullopt;
  if (const VerdictTest* exits = failed_test(assessment.tests, "exits")) return exits->reason;
  if (const double swap = -assessment.figures.costs.swap; swap > assessment.figures.net_profit / 2) {
    return fmt::format("The profit of {:.2f} comes from swap ({:.2f}), and not from timing.",
                       assessment.figures.net_profit, swap);
  }
  return fmt::format(
      "The profit of {:.2f} comes from the market's drift: holding the average position throughout would have done as "
      "well.",
      assessment.figures.net_profit);
}

double years_to_settle(const Findings& findings, const Assessment& assessment) {
  const auto shortfall = [](std::size_t needed, std::size_t seen) {
    return static_cast<double>(needed) / static_cast<double>(std::max<std::size_t>(seen, 1));
  };
  const std::size_t bars = assessment.significance.bars;
  const double factor =
      std::max({bars_factor_to_settle(assessment.significance), shortfall(fewest_resampled, bars),
                shortfall(fewest_trades_for_edge, findings.entries),
                shortfall(fewest_real_losses, findings.real_losses.value_or(fewest_real_losses)), 1.1});
  return (factor - 1) * static_cast<double>(bars) / assessment.bars_per_year;
}

std::string history_sentence(std::optional<double> years) {
  if (!years) return "More history alone would not settle it.";
  if (*years > 100) return "At this strength, it would take over 100 more years of history to settle it.";
  const double days = std::max(*years * 365.25, 2.0);
  std::string length = fmt::format("{:.0f} more days", days);
  if (days > 60) length = fmt::format("{:.0f} more months", 12 * *years);
  if (*years > 1) length = fmt::format("{:.{}f} more years", *years, *years < 10 ? 1 : 0);
  return fmt::format("At this strength, about {} of history would settle it.", length);
}

/// Unsound bars or decisions come first, since they make the other figures void.
void give_reasons(const Findings& findings, Assessment& assessment) {
  using enum VerdictTest::Kind;
  std::vector<std::string>& reasons = assessment.reasons;
  const auto add_failures = [&](VerdictTest::Kind kind) {
    for (const VerdictTest& test : assessment.tests) {
      if (test.kind == kind && !test.passed) reasons.push_back(test.reason);
    }
  };
  add_failures(soundness);
  add_failures(luck);
  if (assessment.label == Label::inconclusive) {
    if (!any_failed(assessment.tests, soundness)) assessment.more_years = years_to_settle(findings, assessment);
    reasons.push_back(history_sentence(assessment.more_years));
  }
  add_failures(stress);
  if (assessment.label == Label::edge) {
    reasons.push_back(fmt::format("The profit passed all {} tests.", assessment.tests.size()));
  }
  if (assessment.label != Label::inconclusive && is_implausible(assessment.significance)) {
    reasons.push_back(
        fmt::format("A Sharpe ratio of {:.1f} is rare in real markets: if these bars are real, check that nothing "
                    "behind the decisions reads a later bar.",
                    assessment.significance.sharpe.value_or(0)));
  }
}

Warning concentration_warning(const Concentration& hours) {
  const std::string share = hours.share >= 0.995 ? "All" : fmt::format("{:.0f}%", 100 * hours.share);
  return {
      "rollover_profit",
      fmt::format("{} of the gain comes between {:02}:00 and {:02}:00 on the bars' clock. If the daily rollover falls "
                  "there, it cannot be traded: the bid sinks while spreads widen beyond what a bar file records. Set "
                  "market.min_spread to your broker's spread in those hours and run again.",
                  share, hours.first_hour, hours.end_hour)};
}

/// Doubts about the way to the decisions. They leave the label alone.
void add_process_doubts(const Evidence& evidence, Assessment& assessment) {
  const auto doubt = [&](const char* code, const std::string& sentence) {
    assessment.warnings.push_back({code, sentence});
  };
  const std::optional<SeedSpread>& seeds = assessment.seeds;
  if (seeds && assessment.figures.net_profit > 0 && 4 * seeds->profitable < 3 * seeds->seeds) {
    doubt("seeds_disagree",
          fmt::format("Only {} of {} seeds made a profit by themselves, so another training run may not.",
                      seeds->profitable, seeds->seeds));
  }
  if (evidence.overfit_probability.value_or(0) > 0.5) {
    doubt("overfit_search", fmt::format("The search's ranking did not hold across the validation bars (probability of "
                                        "overfitting {:.0f}%), so the winning settings may be no better than the rest.",
                                        100 * evidence.overfit_probability.value_or(0)));
  }
}

}  // namespace

std::string_view to_string(Label label) {
  constexpr std::array<std::string_view, 4> names{"edge", "fragile", "inconclusive", "no_edge"};
  return names.at(static_cast<std::size_t>(label));
}

Label label_after(const Assessment& assessment, std::size_t trials) {
  if (assessment.label == Label::no_edge) return Label::no_edge;
  const double power = static_cast<double>(trials) / static_cast<double>(assessment.significance.trials);
  std::vector<VerdictTest> tests = assessment.tests;
  for (VerdictTest& test : tests) {
    if (test.is_confidence) test.passed = std::pow(test.value.value_or(0), power) >= test.needed;
  }
  return label_of_profit(tests);
}

void conclude(const Findings& findings, const Evidence& evidence, Assessment& assessment) {
  assessment.tests = run_tests(findings, assessment);
  if (const std::optional<std::string> reason = dismissal(findings, assessment)) {
    assessment.label = Label::no_edge;
    assessment.reasons = {*reason};
  } else {
    assessment.label = label_of_profit(assessment.tests);
    give_reasons(findings, assessment);
  }

  if (findings.stuck_on) {
    assessment.warnings.push_back(
        {"constant_policy", fmt::format("The policy chose {} on {:.1f}% of the bars: it hardly reacts to what it sees.",
                                        to_string(*findings.stuck_on), 100 * findings.stuck_share)});
  }
  if (findings.concentration && failed_test(assessment.tests, "rollover") != nullptr) {
    assessment.warnings.push_back(concentration_warning(*findings.concentration));
  }
  add_process_doubts(evidence, assessment);
}

}  // namespace barq::env
