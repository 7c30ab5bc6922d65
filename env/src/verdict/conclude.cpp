#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "verdict/parts.hpp"

// The rules of the label, as docs/verdict.md states them.
namespace barq::env {
namespace {

constexpr double edge_level = 0.01;
constexpr double thinnest_margin_bp = 1;
constexpr std::size_t fewest_real_losses = 10;

/// One condition of an edge, and the sentence that reports it.
struct Criterion {
  bool met = false;
  std::string sentence;
};

using Criteria = std::vector<Criterion>;

bool all_met(const Criteria& criteria) {
  return std::all_of(criteria.begin(), criteria.end(), [](const Criterion& criterion) { return criterion.met; });
}

bool timing_passes(const Significance& tests) { return tests.timing_p_value.value_or(1) <= edge_level; }

Criterion deflation_criterion(const Significance& tests) {
  if (!tests.deflated_sharpe) return {false, "The returns have no Sharpe ratio to test."};
  const double confidence = *tests.deflated_sharpe;
  const std::string tries = tests.trials == 1 ? "" : fmt::format(", after counting {} trials,", tests.trials);
  // Rounded down, so that a miss never reads as 99.0%.
  const double percent = std::min(std::floor(1000 * confidence), 999.0) / 10;
  return {confidence >= 1 - edge_level,
          fmt::format("The confidence that the Sharpe ratio is above luck{} is {}{:.1f}%; an edge needs 99%.", tries,
                      percent == 99.9 ? "at least " : "", percent)};
}

Criterion interval_criterion(const Significance& tests) {
  if (!tests.sharpe_interval) return {false, "There are too few bars for an interval of the Sharpe ratio."};
  const auto [low, high] = *tests.sharpe_interval;
  return {low > 0, fmt::format("The 95% interval of the annual Sharpe ratio, {:.2f} to {:.2f}, {}.", low, high,
                               low > 0 ? "lies above 0" : "does not lie above 0")};
}

Criterion timing_criterion(const Significance& tests) {
  const bool met = timing_passes(tests);
  return {met, fmt::format("The timing {} holding the average position throughout (p = {:.4f}; an edge needs 0.01).",
                           met ? "beat" : "did not clearly beat", tests.timing_p_value.value_or(1))};
}

Criteria significance_criteria(const Assessment& assessment) {
  const Significance& tests = assessment.significance;
  Criteria criteria{deflation_criterion(tests), interval_criterion(tests), timing_criterion(tests)};
  if (assessment.figures.trades < fewest_trades_for_edge) {
    criteria.insert(criteria.begin(), {false, fmt::format("An edge needs at least {} trades, not {}.",
                                                          fewest_trades_for_edge, assessment.figures.trades)});
  }
  return criteria;
}

/// A near target trades many small gains for a rare large loss, and a sample that lacks the loss looks riskless.
Criterion risk_criterion(std::size_t real_losses) {
  return {real_losses >= fewest_real_losses,
          fmt::format("A take-profit caps the gains and not the losses, so an edge needs {} losing bars to show its "
                      "risk; this has {}.",
                      fewest_real_losses, real_losses)};
}

Criteria stress_criteria(const Stress& stress) {
  const double margin = stress.break_even_bp.value_or(0);
  const double needed = std::max(thinnest_margin_bp, stress.paid_bp.value_or(0) / 2);
  const double kept = stress.late_share.value_or(0);
  const std::string late = kept > 0 ? fmt::format("{:.0f}%", std::floor(100 * kept)) : "none";
  return {{margin >= needed,
           fmt::format("An extra cost of {:.2f} basis points a trade would erase the profit; an edge must bear {:.2f}.",
                       margin, needed)},
          {kept >= 0.25,
           fmt::format("With every fill one bar late, {} of the return is left; an edge must keep 25%.", late)}};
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

/// Why there is no edge at all, if that is so.
std::optional<std::string> dismissal(const Findings& findings, const Assessment& assessment) {
  const Performance& figures = assessment.figures;
  if (figures.trades == 0) return "The policy made no trade.";
  if (figures.ruined) return "The account was ruined.";
  if (figures.net_profit == 0) return "The policy made no profit.";
  if (figures.net_profit < 0) {
    return fmt::format("The policy lost {:.2f}, with costs of {:.2f}.", -figures.net_profit, figures.costs.total());
  }
  const Significance& tests = assessment.significance;
  if (tests.timing_gain <= 0 || (findings.stuck_on && !timing_passes(tests))) {
    return fmt::format(
        "The profit of {:.2f} comes from the market's drift: holding the average position throughout "
        "would have done as well.",
        figures.net_profit);
  }
  return std::nullopt;
}

/// Doubts about the way to the decisions. They leave the label alone.
void add_process_doubts(const Evidence& evidence, Assessment& assessment) {
  const auto doubt = [&](const char* code, const std::string& sentence) {
    assessment.warnings.push_back({code, sentence});
    assessment.reasons.push_back(sentence);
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

bool is_significant(const Assessment& assessment) { return all_met(significance_criteria(assessment)); }

void conclude(const Findings& findings, const Evidence& evidence, Assessment& assessment) {
  if (findings.stuck_on) {
    assessment.warnings.push_back(
        {"constant_policy", fmt::format("The policy chose {} on {:.1f}% of the bars: it hardly reacts to what it sees.",
                                        to_string(*findings.stuck_on), 100 * findings.stuck_share)});
  }

  if (const std::optional<std::string> reason = dismissal(findings, assessment)) {
    assessment.label = Label::no_edge;
    assessment.reasons = {*reason};
  } else {
    Criteria criteria = significance_criteria(assessment);
    if (findings.real_losses) criteria.push_back(risk_criterion(*findings.real_losses));
    const Criteria stress = stress_criteria(assessment.stress);
    assessment.label = !all_met(criteria) ? Label::inconclusive : (all_met(stress) ? Label::edge : Label::fragile);
    criteria.insert(criteria.end(), stress.begin(), stress.end());
    if (findings.concentration) {
      assessment.label = Label::fragile;
      assessment.warnings.push_back(concentration_warning(*findings.concentration));
      criteria.insert(criteria.begin(), {false, assessment.warnings.back().message});
    }
    std::stable_partition(criteria.begin(), criteria.end(), [](const Criterion& criterion) { return !criterion.met; });
    for (Criterion& criterion : criteria) assessment.reasons.push_back(std::move(criterion.sentence));
  }
  add_process_doubts(evidence, assessment);
}

}  // namespace barq::env
