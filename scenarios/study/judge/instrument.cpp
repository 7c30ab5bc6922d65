#include "study/judge/instrument.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "barq/env/currency.hpp"

namespace barq::scenarios {
namespace {

constexpr const char* instrument_note = "instrument";
constexpr std::size_t noted_moves = 16;

/// The root mean square of the bars' log returns.
double bar_volatility(const env::Bars& bars, env::Range range) {
  double squares = 0;
  for (std::size_t bar = range.begin + 1; bar < range.end; ++bar) {
    squares += std::pow(std::log(bars.close[bar] / bars.close[bar - 1]), 2);
  }
  return std::sqrt(squares / static_cast<double>(std::max<std::size_t>(range.size(), 2) - 1));
}

/// A name in capitals, without a date at its end. Empty for such as "latest".
std::string ticker_in(const std::string& name) {
  if (std::ranges::any_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; })) return {};
  return name.substr(0, name.find_last_not_of("0123456789_-. ") + 1);
}

bool names_differ(const std::string& one, const std::string& other) {
  if (env::currency_pair(one) && env::currency_pair(other)) return env::currency_pair(one) != env::currency_pair(other);
  return !ticker_in(one).starts_with(ticker_in(other)) && !ticker_in(other).starts_with(ticker_in(one));
}

double move_at(const env::Bars& bars, std::size_t bar) { return std::log(bars.close[bar] / bars.close[bar - 1]); }

/// Dividends and rolls rewrite the prices in a file, so under its old name the old close may have moved a little.
bool prices_differ(const std::string& note, const env::Bars& bars, bool same_name) {
  std::istringstream noted(note);
  env::Time time = 0;
  double close = 0;
  double volatility = 0;
  if (!(noted >> time >> close >> volatility) || bars.size() < 2) return false;
  const std::size_t nearest = std::min(bars.index_at(time), bars.size() - 1);
  const double bars_apart =
      std::abs(static_cast<double>(bars.time[nearest] - time)) / static_cast<double>(env::bar_period(bars));
  const double allowed = (same_name ? 0.25 : 0.01) + 5 * volatility * std::sqrt(bars_apart);
  if (std::abs(std::log(bars.close[nearest] / close)) > allowed) return true;
  if (same_name) return false;

  double moved = 0;
  double missed = 0;
  std::size_t bar = bars.time[nearest] == time ? nearest : 0;
  for (double move = 0; bar > 0 && noted >> move; --bar) {
    moved += std::abs(move);
    missed += std::abs(move - move_at(bars, bar));
  }
  const double now = bar_volatility(bars, {0, bars.size()});
  return missed > moved / 2 || now > 4 * volatility || volatility > 4 * now;
}

}  // namespace

void note_instrument(agent::Model& model, const env::Bars& bars, env::Range train) {
  model.notes[instrument_note] =
      fmt::format("{} {} {:.4g}", bars.time[train.end - 1], bars.close[train.end - 1], bar_volatility(bars, train));
  for (std::size_t bar = train.end - 1; bar > train.begin && bar + noted_moves >= train.end; --bar) {
    model.notes[instrument_note] += fmt::format(" {:.3g}", move_at(bars, bar));
  }
}

std::optional<Warning> instrument_warning(const agent::Model& model, const std::string& trained_name,
                                          const Symbol& symbol) {
  const auto note = model.notes.find(instrument_note);
  const bool by_price =
      note != model.notes.end() && prices_differ(note->second, *symbol.bars, trained_name == symbol.name);
  if (!by_price && !names_differ(trained_name, symbol.name)) return std::nullopt;
  return Warning{
      "other_instrument",
      fmt::format("The model was trained on {} alone, and by its {} {} is another instrument. Train on it, "
                  "or on a basket with data.files.",
                  trained_name.empty() ? "one symbol" : trained_name, by_price ? "prices" : "name", symbol.name)};
}

}  // namespace barq::scenarios
