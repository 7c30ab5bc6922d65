#include "study/judge/deciding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "study/judge/provenance.hpp"
#include "study/train/inputs.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t most_glimpses = 400;

PolicyView view_policy(const agent::Policy& policy, const env::Market& market, env::Range range,
                       std::span<const env::Action> decisions) {
  const agent::Model& model = policy.model();
  PolicyView view{.support = model.support,
                  .choice = model.choice,
                  .gamma = model.gamma,
                  .seeds = model.weights.size(),
                  .calibration = policy.calibration(market, range, decisions),
                  .forecast_coverage = policy.forecast_coverage(range)};
  if (model.forecast) view.forecast = model.forecast->findings;

  const std::vector<agent::Situation> all = policy.situations(market, range, decisions);
  const std::size_t count = std::min(most_glimpses, all.size());
  std::vector<agent::Situation> situations;
  std::vector<std::size_t> bars;
  for (std::size_t index = 0; index < count; ++index) {
    bars.push_back(situations.emplace_back(all[index * (all.size() - 1) / std::max<std::size_t>(count - 1, 1)]).bar);
  }
  std::vector<agent::Outlook> outlooks = policy.outlooks(situations);
  const nn::AttentionWeights attention = policy.attention(bars);
  view.attention_heads = attention.heads;
  const std::size_t shares = attention.heads * attention.steps;
  for (std::size_t index = 0; index < count; ++index) {
    const auto own = std::span(attention.shares).subspan(index * shares, shares);
    view.glimpses.push_back({bars[index], situations[index].position, outlooks[index].action,
                             std::move(outlooks[index].probabilities), std::vector(own.begin(), own.end())});
  }
  return view;
}

/// Fills the end of `all`, whose start lies before the first decision.
void place_decisions(std::vector<env::Action>& all, const std::vector<env::Action>& decided) {
  std::ranges::copy(decided, std::span(all).last(decided.size()).begin());
}

}  // namespace

std::optional<agent::Model> model_for(const agent::Model& model, const std::string& symbol,
                                      const env::MarketRules& rules) {
  const agent::Model* found = agent_of_symbol(model, symbol);
  if (found == nullptr) return std::nullopt;
  agent::Model own = *found;
  own.others.clear();
  own.choice = model.choice;
  own.long_only = own.long_only || rules.long_only;
  return own;
}

ModelDecisions decide(const kernels::Device& device, const agent::Model& model, const Terms& terms, env::Range range,
                      bool with_view) {
  const BarSource& source = *terms.source;
  const std::size_t first_bar = env::bars_needed(model.features) - 1;
  ModelDecisions all;
  std::vector<env::Range> decided;
  for (const Symbol& symbol : source.symbols) {
    const env::Range own = env::range_within(*symbol.bars, *source.bars, range);
    all.policy.emplace_back(own.size(), env::Action::flat);
    const bool has_model = agent_of_symbol(model, symbol.name) != nullptr;
    decided.push_back({has_model ? std::clamp(first_bar, own.begin, own.end) : own.end, own.end});
  }
  const auto same_seeds = [&](const agent::Model& other) { return other.weights.size() == model.weights.size(); };
  if (std::ranges::all_of(model.others, same_seeds)) all.seeds.assign(model.weights.size(), all.policy);
  const auto viewed =
      static_cast<std::size_t>(std::ranges::max_element(decided, {}, &env::Range::size) - decided.begin());

  std::vector<std::string> idle;
  for (std::size_t symbol = 0; symbol < decided.size(); ++symbol) {
    const std::string& name = source.symbols[symbol].name;
    std::optional<agent::Model> own = model_for(model, name, terms.rules[symbol]);
    if (!own || decided[symbol].empty()) {
      idle.push_back(name);
      continue;
    }
    const env::Market market = terms.agent_market(symbol);
    const env::Features features = features_for(*own, market);
    const agent::Policy policy(device, *std::move(own), {&market.bars(), &features});
    const agent::Decisions decisions = policy.decide(market, decided[symbol]);
    place_decisions(all.policy[symbol], decisions.policy);
    for (std::size_t seed = 0; seed < all.seeds.size(); ++seed) {
      place_decisions(all.seeds[seed][symbol], decisions.seeds[seed]);
    }
    if (!with_view || symbol != viewed) continue;
    PolicyView& view = all.view.emplace(view_policy(policy, market, decided[symbol], decisions.policy));
    if (decided.size() > 1) view.symbol = name;
    for (Glimpse& glimpse : view.glimpses) glimpse.bar = source.bars->index_at(market.bars().time[glimpse.bar]);
  }
  if (!idle.empty()) {
    all.warnings.push_back(
        {"idle_symbols",
         fmt::format("{} of {} symbols, such as {}, were not traded from {}: they have too few bars "
                     "there, or none to train their own agent on.",
                     idle.size(), decided.size(), idle.front(), env::format_time(source.bars->time[range.begin]))});
  }
  return all;
}

}  // namespace barq::scenarios
