#include "barq/env/currency.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "barq/kernels/error.hpp"

namespace barq::env {
namespace {

/// In the order in which dealers name pairs: the earlier code is the base.
constexpr std::string_view currency_codes =
    "BTC ETH XRP LTC BCH BNB SOL ADA DOT ETC TRX XLM XAU XAG XPT XPD EUR GBP AUD NZD USD CAD CHF SGD NOK SEK DKK PLN "
    "CZK HUF RON BGN ISK TRY ILS AED SAR QAR KWD BHD OMR JOD EGP MAD ZAR NGN KES RUB UAH KZT MXN BRL ARS CLP COP PEN "
    "CNH CNY HKD TWD THB MYR PHP INR PKR JPY KRW IDR VND ";

constexpr Time longest_unquoted_time = 31 * seconds_per_day;

std::size_t code_rank(const std::string& code) {
  return code.size() == 3 ? currency_codes.find(code + ' ') : std::string_view::npos;
}

bool covers(const Bars& rates, const Bars& needed) {
  return !rates.empty() && (needed.empty() || (rates.time.front() <= needed.time.front() + longest_unquoted_time &&
                                               rates.time.back() >= needed.time.back() - longest_unquoted_time));
}

bool joins(const CurrencyPair& pair, const std::string& one, const std::string& other) {
  return (pair.base == one && pair.quote == other) || (pair.base == other && pair.quote == one);
}

/// The needed bars themselves come first, then those with the most bars.
const PairHistory* best_pair(const std::string& one, const std::string& other, std::span<const PairHistory> pairs,
                             const Bars& needed) {
  const PairHistory* best = nullptr;
  for (const PairHistory& history : pairs) {
    if (!joins(history.pair, one, other) || !covers(*history.bars, needed)) continue;
    if (history.bars.get() == &needed) return &history;
    if (best == nullptr || history.bars->size() > best->bars->size()) best = &history;
  }
  return best;
}

[[noreturn]] void refuse_missing_rate(const std::string& from, const std::string& to,
                                      std::span<const PairHistory> pairs, const Bars& needed) {
  const std::string name = code_rank(from) < code_rank(to) ? from + to : to + from;
  for (const auto& [pair, bars] : pairs) {
    if (!joins(pair, from, to) || bars->empty()) continue;
    throw InputError(
        fmt::format("{} converts {} to {} only from {} to {}, and the bars run from {} to {}. Add a longer history of "
                    "{} to market.rates, or set data.from and data.to.",
                    name, from, to, format_time(bars->time.front()), format_time(bars->time.back()),
                    format_time(needed.time.front()), format_time(needed.time.back()), name));
  }
  throw InputError(fmt::format("nothing converts {} to {}. Add a file of {} to market.rates.", from, to, name));
}

}  // namespace

std::optional<CurrencyPair> currency_pair(std::string_view name) {
  std::string letters(name.substr(0, 7));
  for (char& letter : letters) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (letters.size() == 7 && std::string_view("/_-. ").find(letters[3]) != std::string_view::npos) letters.erase(3, 1);
  if (letters.size() < 6) return std::nullopt;
  CurrencyPair pair{letters.substr(0, 3), letters.substr(3, 3)};
  const bool known = std::max(code_rank(pair.base), code_rank(pair.quote)) != std::string_view::npos;
  return known && pair.base != pair.quote ? std::optional(pair) : std::nullopt;
}

Time close_time(const Bars& bars, std::size_t bar, Time period) {
  const Time end = bars.time[bar] + std::max<Time>(period, 1);
  return bar + 1 < bars.size() ? std::min(end, bars.time[bar + 1]) : end;
}

ExchangeRate::ExchangeRate(const std::string& from, const std::string& to, std::span<const PairHistory> pairs,
                           const Bars& needed) {
  const auto leg = [](const PairHistory& history, const std::string& paid_in) {
    return Leg{history.bars, bar_period(*history.bars), history.pair.quote == paid_in};
  };
  if (const PairHistory* direct = best_pair(from, to, pairs, needed)) {
    legs_ = {leg(*direct, from)};
    return;
  }
  for (const PairHistory& history : pairs) {
    const std::string& third = history.pair.base == from ? history.pair.quote : history.pair.base;
    const PairHistory* first = best_pair(from, third, pairs, needed);
    const PairHistory* second = best_pair(third, to, pairs, needed);
    if (first == nullptr || second == nullptr) continue;
    legs_ = {leg(*first, from), leg(*second, third)};
    return;
  }
  refuse_missing_rate(from, to, pairs, needed);
}

bool ExchangeRate::is_inverse_of(const Bars& bars) const {
  return legs_.size() == 1 && legs_.front().inverse && legs_.front().bars.get() == &bars;
}

double ExchangeRate::at(Time time, bool opens_count) const {
  double rate = 1;
  for (const Leg& leg : legs_) {
    const Bars& bars = *leg.bars;
    const std::size_t bar = std::max<std::size_t>(bars.index_at(time + (opens_count ? 1 : 0)), 1) - 1;
    const double price = close_time(bars, bar, leg.period) <= time ? bars.close[bar] : bars.open[bar];
    rate = leg.inverse ? rate / price : rate * price;
  }
  return rate;
}

}  // namespace barq::env
