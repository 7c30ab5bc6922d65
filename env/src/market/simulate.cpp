#include <fmt/core.h>

#include "barq/env/account.hpp"
#include "market/fills.hpp"

namespace barq::env {
namespace {

template <typename Choose>
Ledger play_range(const Market& market, Range range, const Choose& choose) {
  if (range.empty()) return {.range = range};
  Account account(market, range);
  Ledger ledger = blank_ledger(range, account.equity());

  std::size_t row = 0;
  while (!account.ruined()) {
    const Action action = allowed_action(market.rules(), choose(account));
    ledger.decisions[row] = action;
    if (account.done()) break;
    const Step step = account.step(action);
    ledger.rewards[row] = step.reward;
    ledger.unfilled_orders += step.unfilled ? 1 : 0;
    ++row;
    ledger.positions[row] = step.unfilled ? Action::flat : action;
    ledger.equity[row] = account.equity();
  }
  if (account.ruined()) {
    ledger.ruin_bar = account.bar();
    // Ruin at the open comes before the order.
    const Trade& last = account.trades().back();
    if (last.side != ledger.positions[row]) ledger.positions[row] = Action::flat;
  }
  account.finish();
  std::fill(ledger.equity.begin() + static_cast<std::ptrdiff_t>(row), ledger.equity.end(), account.equity());
  ledger.trades = std::move(account).trades();
  return ledger;
}

void require_decision_count(std::size_t count, Range range) {
  if (count != range.size()) {
    throw InputError(fmt::format("there are {} decisions for {} bars: give one for each bar", count, range.size()));
  }
}

}  // namespace

Ledger simulate(const Market& market, Range range, const Strategy& strategy) {
  return play_range(market, range,
                    [&](const Account& now) { return strategy(now.bar(), now.position(), now.open_profit()); });
}

Ledger simulate(const Market& market, Range range, std::span<const Action> decisions) {
  require_decision_count(decisions.size(), range);
  return play_range(market, range, [&](const Account& now) { return decisions[now.bar() - range.begin]; });
}

Ledger simulate(const Market& market, Range range, std::span<const std::optional<Action>> decisions) {
  require_decision_count(decisions.size(), range);
  return play_range(market, range,
                    [&](const Account& now) { return decisions[now.bar() - range.begin].value_or(now.position()); });
}

}  // namespace barq::env
