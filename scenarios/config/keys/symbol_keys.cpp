#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "barq/agent/spec.hpp"
#include "barq/env/currency.hpp"
#include "barq/kernels/error.hpp"
#include "config/key_table.hpp"

namespace barq::scenarios {
namespace {

void add_currency_key(KeyTable& keys, const std::string& path, std::string env::MarketRules::*field, std::string help) {
  keys.add(
      path, rules::text("a currency code").or_null(), std::move(help),
      [field](Scenario& scenario, const Value& value) {
        std::string code = value.text;
        for (char& letter : code) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
        const auto is_letter = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
        if (!value.is_null() && (code.size() != 3 || !std::all_of(code.begin(), code.end(), is_letter))) {
          throw InputError(fmt::format("'{}' is not a code of three letters, such as USD.", excerpt(value.text)));
        }
        scenario.market.*field = code;
      },
      [field](const Scenario& scenario) {
        return (scenario.market.*field).empty() ? Value{} : Value::word(scenario.market.*field);
      });
}

/// Sets the keys that `given` names under the section at `path`, and keeps the others.
void merge_keys(Value& known, const Value& given, const std::string& path) {
  for (const Value& entry : given.items) {
    const std::string key = join_path(path, entry.name);
    const auto old =
        std::find_if(known.items.begin(), known.items.end(), [&](const Value& one) { return one.name == entry.name; });
    if (old == known.items.end()) {
      known.items.push_back(entry);
    } else if (key_table().is_section(key)) {
      merge_keys(*old, entry, key);
    } else {
      *old = entry;
    }
  }
}

void read_symbol_keys(Scenario& scenario, const Value& symbols) {
  if (symbols.items.empty()) scenario.symbols.clear();
  for (const Value& entry : symbols.items) {
    merge_keys(scenario.symbols.try_emplace(entry.name, Value::mapping()).first->second, entry, "market");
    if (entry.items.empty()) scenario.symbols.erase(entry.name);
    scenario.rules_of(entry.name);  // for the refusals of the keys' own readers
  }
}

Value write_symbol_keys(const Scenario& scenario) {
  Value symbols = Value::mapping();
  for (const auto& [name, own] : scenario.symbols) symbols.add(name, own);
  return symbols;
}

void check_symbol_keys(const Scenario& scenario) {
  for (const auto& [name, own] : scenario.symbols) {
    try {
      const env::MarketRules rules = scenario.rules_of(name);
      env::validate(rules);
      agent::validate(scenario.agent, scenario.training, rules);
    } catch (const InputError& error) {
      throw InputError(fmt::format("market.symbols.{}: {}", excerpt(name), error.what()));
    }
  }
}

}  // namespace

env::MarketRules Scenario::rules_of(const std::string& symbol, bool alone) const {
  Scenario own{.market = market};
  const std::optional<env::CurrencyPair> pair = env::currency_pair(symbol);
  if (pair && (market.quote.empty() || !alone)) own.market.quote = pair->quote;
  if (const auto keys = symbols.find(symbol); keys != symbols.end()) {
    key_table().apply(own, Value::mapping("market", keys->second), {excerpt(symbol)});
  }
  return own.market;
}

void add_symbol_keys(KeyTable& keys) {
  using namespace rules;
  add_currency_key(keys, "market.quote", &env::MarketRules::quote,
                   "The prices' currency, where the symbol's name does not start with a pair such as EURJPY.");
  Rule own = record(keys.root().field("market")->parts);
  std::erase_if(own.parts, [](const Rule& key) { return key.name == "cash"; });
  for (Rule& key : own.parts) key.help.clear();

  add_currency_key(keys, "market.currency", &env::MarketRules::currency,
                   "Of the account: its cash, per-lot commission and money swaps. Without it, the quote currency.");
  keys.add("market.rates", BARQ_FIELD(rates), one_or_list(path(), max_symbols),
           "Files of currency pairs, named like USDJPY.csv, for conversion. Traded pairs serve too.");
  keys.add("market.symbols", by_name("a mapping from symbols to market keys", own),
           "Any of the keys above but cash, currency and rates, for one symbol.", read_symbol_keys, write_symbol_keys);
  keys.require(check_symbol_keys);
}

}  // namespace barq::scenarios
