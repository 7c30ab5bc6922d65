#include "report/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <ostream>

#include "report/text.hpp"
#include "study/judge/forecast_words.hpp"

namespace barq::scenarios {
namespace {

double or_undefined(std::optional<double> value) { return value.value_or(std::numeric_limits<double>::quiet_NaN()); }

std::string two_places(std::optional<double> value) { return grouped(or_undefined(value), 2); }

std::string with_spaces(std::string name) {
  std::replace(name.begin(), name.end(), '_', ' ');
  return name;
}

void print_topic(std::ostream& out, std::string_view topic, std::string_view text) {
  print_wrapped(out, fmt::format("{:<10}", topic), text);
}

void print_period(std::ostream& out, const Result& result) {
  const env::Range range = result.ledger.range;
  const bool held_out = result.command == "run" || result.command == "tune";
  std::string text = fmt::format("{} bars of {}", grouped(static_cast<double>(range.size())), result.data_name);
  if (!range.empty()) {
    const auto day = [&](std::size_t bar) { return env::format_time(result.bars->time[bar]).substr(0, 10); };
    text += fmt::format(", {} to {}", day(range.begin), day(range.end - 1));
  }
  if (result.splits.size() > 1) text += fmt::format(", in {} folds", result.splits.size());
  if (!result.currency.empty()) text += "; money in " + result.currency;
  print_topic(out, held_out ? "Held out" : "Scored", text);
}

void print_winner(std::ostream& out, const Search& search) {
  std::string counts = fmt::format("{} trials by {} search", search.trials, search.method);
  if (search.skipped > 0) counts += fmt::format(", {} more skipped", search.skipped);
  if (search.diverged > 0) counts += fmt::format(", {} diverged", search.diverged);
  if (search.overfit_probability) counts += "; chance of overfitting " + as_percent(*search.overfit_probability, 0);
  print_topic(out, "Search", counts);
  if (search.winners.empty()) return;
  const TrialRow& winner = search.rows.at(search.winners.back());
  std::vector<std::string> settings;
  for (std::size_t key = 0; key < search.keys.size(); ++key) {
    settings.push_back(search.keys[key] + "=" + winner.values.at(key));
  }
  print_topic(out, "Best",
              fmt::format("{}{}", fmt::join(settings, " "), search.winners.size() > 1 ? " (in the last fold)" : ""));
}

void print_figures(std::ostream& out, const Result& result) {
  std::vector<std::vector<std::string>> rows{
      {"", "profit", "return", "Sharpe", "drawdown", "trades", "won", "factor", "exposure", "costs"}};
  const auto add = [&](const std::string& name, const env::Performance& figures) {
    rows.push_back({name, two_places(figures.net_profit), as_percent(figures.total_return), two_places(figures.sharpe),
                    as_percent(figures.max_drawdown), grouped(static_cast<double>(figures.trades)),
                    as_percent(or_undefined(figures.win_rate), 0), two_places(figures.profit_factor),
                    as_percent(figures.exposure, 0), two_places(figures.costs.total())});
  };
  add(result.command == "replay" ? "decisions" : "agent", result.assessment.figures);
  if (result.informed) add("informed", result.informed->figures);
  for (const env::Baseline& baseline : result.assessment.baselines) add(with_spaces(baseline.name), baseline.figures);
  print_table(out, rows);
}

void print_symbols(std::ostream& out, const Result& result) {
  const auto profit = [](const SymbolResult& symbol) { return symbol.figures.net_profit; };
  const auto [worst, best] = std::ranges::minmax_element(result.symbols, {}, profit);
  const auto gainers = std::ranges::count_if(
      result.symbols, [](double made) { return made > 0; }, profit);
  print_topic(out, "Symbols",
              fmt::format("{} of {} in profit; best {} ({}), worst {} ({})", gainers, result.symbols.size(), best->name,
                          two_places(profit(*best)), worst->name, two_places(profit(*worst))));
}

void print_statistics(std::ostream& out, const env::Assessment& assessment) {
  if (const auto& seeds = assessment.seeds) {
    print_topic(out, "Seeds",
                fmt::format("{} of {} in profit; lowest {}, median {}, highest {}", seeds->profitable, seeds->seeds,
                            two_places(seeds->net_profit.lowest), two_places(seeds->net_profit.median),
                            two_places(seeds->net_profit.highest)));
  }
  const env::Performance& figures = assessment.figures;
  if (figures.trades == 0) return;
  const env::Significance& tests = assessment.significance;
  if (tests.sharpe_interval) {
    print_topic(out, "Sharpe",
                fmt::format("95% interval {} to {}, at {} bars a year", two_places(tests.sharpe_interval->low),
                            two_places(tests.sharpe_interval->high), grouped(assessment.bars_per_year)));
  }
  print_topic(out, "Risk",
              fmt::format("Sortino {}, Calmar {}, tail loss {} bp a bar", two_places(figures.sortino),
                          two_places(figures.calmar), two_places(1e4 * figures.tail_loss)));
}

/// Such as "best Mon (12.00), worst Fri (-3.10)", among the entries that have a profit or loss.
template <typename Name>
std::string best_and_worst(std::span<const double> profits, const Name& name) {
  std::vector<std::size_t> active;
  for (std::size_t index = 0; index < profits.size(); ++index) {
    if (profits[index] != 0) active.push_back(index);
  }
  if (active.size() < 2) return "";
  const auto [worst, best] = std::minmax_element(active.begin(), active.end(),
                                                 [&](std::size_t a, std::size_t b) { return profits[a] < profits[b]; });
  return fmt::format("best {} ({}), worst {} ({})", name(*best), two_places(profits[*best]), name(*worst),
                     two_places(profits[*worst]));
}

void print_stress(std::ostream& out, const env::Assessment& assessment) {
  if (assessment.figures.trades == 0) return;
  const env::Stress& stress = assessment.stress;
  std::string text = fmt::format("{} with fills one bar late", two_places(stress.late_net_profit));
  if (stress.break_even_bp && assessment.figures.net_profit > 0) {
    text += fmt::format("; {} bp more a round trip erases the profit", two_places(stress.break_even_bp));
  }
  print_topic(out, "Stress", text);

  static constexpr std::array day_names{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
  const std::string hours =
      best_and_worst(assessment.calendar.by_hour, [](std::size_t hour) { return fmt::format("{:02}:00", hour); });
  const std::string days =
      best_and_worst(assessment.calendar.by_weekday, [](std::size_t day) { return day_names.at(day); });
  if (!hours.empty()) print_topic(out, "Hours", hours);
  if (!days.empty()) print_topic(out, "Weekdays", days);
}

void print_tests(std::ostream& out, const env::Assessment& assessment) {
  for (const env::VerdictTest& test : assessment.tests) {
    const std::string_view topic = &test == &assessment.tests.front() ? "Tests" : "";
    print_wrapped(out,
                  fmt::format("{:<10}{}  {:<17}", topic, test.passed ? "passed" : "failed", with_spaces(test.name)),
                  test.summary);
  }
  if (const auto sharpe = assessment.significance.detectable_sharpe) {
    print_topic(out, "Power",
                fmt::format("these bars would show a true Sharpe ratio of {} four times in five", two_places(sharpe)));
  }
}

}  // namespace

void print_summary(std::ostream& out, const Result& result) {
  const env::Assessment& assessment = result.assessment;
  print_period(out, result);
  if (result.search) print_winner(out, *result.search);
  out << '\n';
  print_figures(out, result);
  out << '\n';
  if (result.informed && result.informed->figures.net_profit > 0) {
    const double share = assessment.figures.net_profit / result.informed->figures.net_profit;
    print_topic(out, "Earned", as_percent(share, 0) + " of the informed trader's profit");
  }
  if (result.is_basket()) print_symbols(out, result);
  if (result.policy && result.policy->forecast)
    print_topic(out, "Forecast", printable(forecast_words(*result.policy->forecast)));
  print_statistics(out, assessment);
  print_stress(out, assessment);
  if (!result.warnings.empty()) {
    std::vector<std::string> codes;
    for (const Warning& warning : result.warnings) {
      if (std::find(codes.begin(), codes.end(), warning.code) == codes.end()) codes.push_back(warning.code);
    }
    print_topic(out, "Warnings", fmt::format("{}", fmt::join(codes, ", ")));
  }
  out << '\n';
  print_tests(out, assessment);
  out << '\n';
  print_topic(out, "Verdict", env::to_string(assessment.label));
  for (const std::string& reason : assessment.reasons) print_wrapped(out, "        - ", reason);
}

}  // namespace barq::scenarios
