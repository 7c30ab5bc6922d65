#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "barq/env/basket.hpp"
#include "barq/env/currency.hpp"
#include "study/plan/source.hpp"

namespace barq::scenarios {

/// A scenario's `market` and `reward` sections, worked out for each symbol of a source.
struct Terms {
  std::shared_ptr<const BarSource> source;
  std::vector<env::MarketRules> rules;  ///< For each symbol, with its conversion.
  env::RewardRules reward;
  std::string currency;                 ///< The account's, else the quote that all symbols share, else empty.
  std::vector<env::PairHistory> rates;  ///< Those of market.rates.
  std::vector<std::filesystem::path> rate_files;
  std::vector<Warning> warnings;

  /// These three refer to the source's bars. They throw InputError for rules that do not suit the prices.
  env::Market market(std::size_t symbol) const;
  env::Basket basket() const;

  /// As an agent learns and decides in it. No reward depends on the size, and one symbol alone cannot tell when a
  /// shared account is ruined, so there the position is too small for ruin.
  env::Market agent_market(std::size_t symbol) const;
  env::MarketRules agent_rules(std::size_t symbol) const;
};

/// Reads market.rates. Throws InputError for a quote that nothing converts, and for sums in different currencies.
Terms make_terms(const Scenario& scenario, std::shared_ptr<const BarSource> source);

/// Throws InputError where market.symbols names a symbol that the source lacks.
void require_known_symbols(const Scenario& scenario, const BarSource& source);

}  // namespace barq::scenarios
