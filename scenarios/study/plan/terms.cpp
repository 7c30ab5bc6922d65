#include "study/plan/terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "config/spelling.hpp"
#include "study/plan/bar_files.hpp"

namespace barq::scenarios {
namespace {

/// Says which symbol an InputError is about, where there are several.
template <typename Make>
auto for_symbol(const BarSource& source, std::size_t symbol, const Make& make) {
  try {
    return make();
  } catch (const InputError& error) {
    if (source.symbols.size() == 1) throw;
    throw InputError(fmt::format("{}: {}", excerpt(source.symbols[symbol].name), error.what()));
  }
}

void read_rates(const Scenario& scenario, Terms& terms) {
  const env::ReadOptions& traded = scenario.data.options;
  const env::ReadOptions options{.time_format = traded.time_format,
                                 .time_zone = traded.time_zone,
                                 .to_time_zone = traded.to_time_zone,
                                 .strict = traded.strict};
  terms.rate_files = expand_paths(scenario.rates);
  for (env::SymbolFile& one : read_symbol_files(terms.rate_files, options)) {
    const std::optional<env::CurrencyPair> pair = env::currency_pair(one.symbol);
    if (!pair) {
      throw InputError(
          fmt::format("market.rates holds {}, whose name does not say which currencies it joins. Name "
                      "the file like USDJPY.csv.",
                      excerpt(one.symbol)));
    }
    terms.rates.push_back({*pair, std::make_shared<const env::Bars>(std::move(one.file.bars))});
  }
}

void add_conversion(Terms& terms) {
  const BarSource& source = *terms.source;
  std::vector<env::PairHistory> pairs = terms.rates;
  for (std::size_t symbol = 0; symbol < source.symbols.size(); ++symbol) {
    const auto pair = env::currency_pair(source.symbols[symbol].name);
    if (pair) pairs.push_back({{pair->base, terms.rules[symbol].quote}, source.symbols[symbol].bars});
  }
  for (std::size_t symbol = 0; symbol < source.symbols.size(); ++symbol) {
    env::MarketRules& rules = terms.rules[symbol];
    if (rules.quote.empty() || rules.quote == rules.currency) continue;
    try {
      rules.rate =
          std::make_shared<env::ExchangeRate>(rules.quote, rules.currency, pairs, *source.symbols[symbol].bars);
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{} is quoted in {}, and {}", excerpt(source.symbols[symbol].name), rules.quote, error.what()));
    }
  }
}

bool has_fixed_size(const env::MarketRules& rules) {
  return rules.size.kind == env::Sizing::Kind::units || rules.size.kind == env::Sizing::Kind::lots;
}

/// Sizes that are shares of the equity need no conversion to add up; amounts of money do.
void settle_without_currency(Terms& terms) {
  std::set<std::string> quotes;
  bool counts_money = false;
  for (const env::MarketRules& rules : terms.rules) {
    if (!rules.quote.empty()) quotes.insert(rules.quote);
    const bool money_swap =
        rules.swap.unit == env::SwapUnit::money && (rules.swap.long_rate != 0 || rules.swap.short_rate != 0);
    counts_money = counts_money || has_fixed_size(rules) || rules.commission.per_lot > 0 || money_swap;
  }
  if (quotes.size() == 1) terms.currency = *quotes.begin();
  if (quotes.size() < 2) return;
  const std::string cause = fmt::format("The symbols are quoted in {}", fmt::join(quotes, ", "));
  if (counts_money) throw InputError(cause + ", and such money cannot be added up. Set market.currency.");
  terms.warnings.push_back({"no_currency", cause + ", and profits are added without conversion. Set market.currency."});
}

void warn_of_large_positions(Terms& terms) {
  constexpr double most_leverage = 30;
  for (std::size_t symbol = 0; symbol < terms.rules.size(); ++symbol) {
    const env::MarketRules& rules = terms.rules[symbol];
    const env::Bars& bars = *terms.source->symbols[symbol].bars;
    if (!has_fixed_size(rules) || bars.empty()) continue;
    const double units = rules.size.amount * (rules.size.kind == env::Sizing::Kind::lots ? rules.contract_size : 1);
    const double times =
        units * bars.open.front() * (rules.rate ? rules.rate->at_open(bars.time.front()) : 1) / rules.cash;
    const bool currency_is_clear = !rules.currency.empty() || rules.quote == "USD";
    if (times <= most_leverage || (currency_is_clear && times <= rules.leverage.value_or(0))) continue;
    const std::string advice =
        rules.currency.empty()
            ? fmt::format("Without market.currency the cash is counted in {}: set it, or check market.size.",
                          rules.quote.empty() ? "the prices' currency" : rules.quote)
            : "Check market.size and market.contract_size.";
    terms.warnings.push_back({"suspect_size", fmt::format("A position in {} is worth {:.0f} times market.cash. {}",
                                                          terms.source->symbols[symbol].name, times, advice)});
    return;
  }
}

/// Units that the rules leave to a guess, where a wrong one changes the money many times over. Each is told once.
void warn_of_guessed_units(Terms& terms) {
  const auto warn = [&](const char* code, std::string message) {
    if (std::ranges::count(terms.warnings, code, &Warning::code) == 0)
      terms.warnings.push_back({code, std::move(message)});
  };
  for (std::size_t index = 0; index < terms.rules.size(); ++index) {
    const env::MarketRules& rules = terms.rules[index];
    const Symbol& symbol = terms.source->symbols[index];
    if (!rules.currency.empty() && rules.quote.empty()) {
      warn("assumed_quote", fmt::format("The name {} gives no currency, so its prices are taken to be in {}. Set "
                                        "market.quote, or name it like USDJPY.",
                                        excerpt(symbol.name), rules.currency));
    }
    if (rules.swap.unit == env::SwapUnit::points && !rules.point && symbol.bars->point < 1e-7) {
      warn("point_uncertain", fmt::format("The prices of {} have so many decimals that a point of its swap is taken to "
                                          "be {:g}. Set market.point.",
                                          excerpt(symbol.name), symbol.bars->point));
    }
    const bool in_units = rules.size.kind == env::Sizing::Kind::lots && rules.contract_size == 1;
    if (in_units && env::currency_pair(symbol.name) && !symbol.bars->empty() &&
        rules.size.amount * symbol.bars->open.front() < rules.cash / 100) {
      warn("suspect_size", fmt::format("A lot of {} is one unit here. Set market.contract_size, which is 100000 in FX.",
                                       excerpt(symbol.name)));
    }
  }
}

}  // namespace

env::Market Terms::market(std::size_t symbol) const {
  return for_symbol(*source, symbol, [&] { return env::Market(*source->symbols[symbol].bars, rules[symbol], reward); });
}

env::Basket Terms::basket() const {
  std::vector<env::Market> markets;
  std::vector<std::string> names;
  for (std::size_t symbol = 0; symbol < rules.size(); ++symbol) {
    markets.push_back(market(symbol));
    names.push_back(source->symbols[symbol].name);
  }
  return {std::move(markets), std::move(names), *source->bars};
}

env::MarketRules Terms::agent_rules(std::size_t symbol) const {
  env::MarketRules own = rules[symbol];
  if (rules.size() == 1 && own.size.kind != env::Sizing::Kind::volatility) return own;
  own.size = {env::Sizing::Kind::fraction, 1e-3};
  own.lot_step = 0;
  own.leverage.reset();
  own.stop_out = env::MarketRules{}.stop_out;
  return own;
}

env::Market Terms::agent_market(std::size_t symbol) const {
  return for_symbol(*source, symbol,
                    [&] { return env::Market(*source->symbols[symbol].bars, agent_rules(symbol), reward); });
}

Terms make_terms(const Scenario& scenario, std::shared_ptr<const BarSource> source) {
  Terms terms{.source = std::move(source), .reward = scenario.reward, .currency = scenario.market.currency};
  const std::vector<Symbol>& symbols = terms.source->symbols;
  for (const Symbol& symbol : symbols) terms.rules.push_back(scenario.rules_of(symbol.name, symbols.size() == 1));
  if (terms.currency.empty()) {
    settle_without_currency(terms);
  } else {
    read_rates(scenario, terms);
    add_conversion(terms);
  }
  warn_of_large_positions(terms);
  warn_of_guessed_units(terms);
  return terms;
}

void require_known_symbols(const Scenario& scenario, const BarSource& source) {
  std::vector<std::string> names;
  names.reserve(source.symbols.size());
  for (const Symbol& symbol : source.symbols) names.push_back(symbol.name);
  for (const auto& [name, keys] : scenario.symbols) {
    if (std::binary_search(names.begin(), names.end(), name)) continue;
    throw InputError(fmt::format("market.symbols names {}, which is not among the data. The nearest symbol is {}.",
                                 excerpt(name), excerpt(nearest(name, names))));
  }
}

}  // namespace barq::scenarios
