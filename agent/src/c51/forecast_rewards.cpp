#include "c51/forecast_rewards.hpp"

#include <cmath>

#include "barq/kernels/plan.hpp"

namespace barq::agent {

void require_forecast_input(const History& history, const AgentSpec& spec) {
  if (spec.agent.algorithm != Algorithm::c51 || spec.reward.kind == env::RewardKind::candle) {
    throw InputError("only a c51 agent that is paid its profit can learn from a forecast. Unset learns_forecast");
  }
  if (history.expected_moves == nullptr || history.expected_moves->size() != history.bars->size()) {
    throw InputError("an agent learns from a forecast, but its history lacks an expected move for each bar. Give them");
  }
}

float mean_error_unit(std::span<const History> histories, const AgentSpec& spec, std::span<const env::MarketSlot> slots,
                      const Support& support) {
  constexpr std::size_t most_bars = 1000;
  double squares = 0;
  double costs = 0;
  double count = 0;
  const env::MarketSlot* slot = slots.data();
  for (const PoolMember& member : members_of(spec)) {
    if (member.train.size() < 2) continue;
    const env::Market& market = *(slot++)->market;
    const std::vector<float>& moves = *histories[member.history].expected_moves;
    const std::size_t stride = kernels::ceil_div(member.train.size(), most_bars) | 1;  // odd, so as to meet every hour
    for (std::size_t bar = member.train.begin; bar < member.train.end; bar += stride) {
      squares += std::pow(moves[bar] * market.bars().close[bar] * market.reward_scale(bar), 2);
      costs += market.side_cost(bar);
      count += 1;
    }
  }
  const double unit = std::sqrt(squares / count) + costs / count / 2 + 0.002 * support.output_unit();
  return static_cast<float>(unit / support.step());
}

}  // namespace barq::agent
