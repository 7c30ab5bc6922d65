#include <algorithm>

#include "barq/kernels/random.hpp"
#include "verdict/parts.hpp"

namespace barq::env {
namespace {

constexpr std::uint32_t baseline_purpose = 0x42415345;

/// Uniform actions that change about as often as the ledger's did, so that they pay like costs.
std::vector<Action> random_decisions(const Ledger& ledger) {
  double changes = 0;
  for (std::size_t row = 1; row < ledger.decisions.size(); ++row) {
    changes += ledger.decisions[row] != ledger.decisions[row - 1] ? 1 : 0;
  }
  // A third of the draws repeat the action.
  const double draw_chance = std::max(1.5 * changes / static_cast<double>(ledger.decisions.size()), 0.02);

  kernels::RandomStream random(0, baseline_purpose);
  std::vector<Action> decisions(ledger.decisions.size());
  Action action = Action::flat;
  for (std::size_t row = 0; row < decisions.size(); ++row) {
    if (row == 0 || random.uniform() < draw_chance) action = every_action.at(random.below(action_count));
    decisions[row] = action;
  }
  return decisions;
}

}  // namespace

std::vector<Baseline> play_baselines(const Market& market, const Ledger& ledger) {
  std::vector<Baseline> baselines;
  const auto play = [&](const char* name, const Market& in, const std::vector<Action>& decisions) {
    Ledger played = simulate(in, ledger.range, decisions);
    const Performance figures = measure(in, played);
    baselines.push_back({name, figures, std::move(played.equity)});
  };

  // To hold is to hold through everything, on either side.
  MarketRules holding_rules = market.rules();
  holding_rules.stop_loss.reset();
  holding_rules.take_profit.reset();
  holding_rules.long_only = false;
  const Market holding(market.bars(), holding_rules);

  play("flat", holding, std::vector(ledger.range.size(), Action::flat));
  play("buy_and_hold", holding, std::vector(ledger.range.size(), Action::buy));
  play("short", holding, std::vector(ledger.range.size(), Action::sell));
  play("random", market, random_decisions(ledger));
  return baselines;
}

}  // namespace barq::env
