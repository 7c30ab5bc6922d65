#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "barq/env/account.hpp"
#include "base/parallel.hpp"
#include "c51/evaluator.hpp"

namespace barq::agent {
namespace {

// One trader on its route: an agent, or the average of the agents in `members`.
struct Walker {
  env::Range members;
  std::size_t bars = 0;
  std::optional<env::Account> account;
  std::vector<env::Action> decisions;
};

class SteppingEvaluator final : public Evaluator {
 public:
  SteppingEvaluator(const kernels::Device& device, EvaluatorSetup setup)
      : setup_(std::move(setup)),
        width_(nn::encoding_size(setup_.network)),
        batch_(make_batch(device, {.outputs = width_}, setup_.rules.size(), {.inferred = setup_.rows},
                          setup_.series.values)),
        engine_(nn::make_encoder_engine(device, setup_.network, batch_, {.online = setup_.weights})),
        plan_(device) {
    engine_->record_forward(plan_);
  }

  Decisions decide(std::span<const Route> routes) const override {
    std::vector<Walker> walkers;
    const auto add_walker = [&](env::Range members) {
      const Route& route = routes[members.begin];
      walkers.push_back({members, route.range.size()});
      if (!route.range.empty()) walkers.back().account.emplace(*route.market, route.range);
    };
    if (setup_.averaged) add_walker({0, routes.size()});  // first, as it takes longest
    for (std::size_t agent = 0; agent < routes.size(); ++agent) add_walker({agent, agent + 1});

    const std::vector<nn::HostHead> heads = read_weights();
    for (std::size_t first = 0; first < longest(routes); first += setup_.rows) {
      const std::vector<float> encodings = encode(route_windows(setup_, routes, first));
      base::parallel_for(walkers.size(), [&](std::size_t index) { walk(walkers[index], heads, encodings); });
    }

    Decisions decisions;
    for (Walker& walker : walkers) {
      const bool is_average = setup_.averaged && &walker == &walkers.front();
      (is_average ? decisions.policy : decisions.seeds.emplace_back()) = std::move(walker.decisions);
    }
    return decisions;
  }

  std::vector<Outlook> outlooks(std::span<const Situation> situations) const override {
    const std::vector<nn::HostHead> heads = read_weights();
    std::vector<Outlook> found;
    while (found.size() < situations.size()) {
      const auto part = situations.subspan(found.size(), std::min(setup_.rows, situations.size() - found.size()));
      const std::vector<float> encodings = encode(situation_windows(setup_, part));
      for (std::size_t row = 0; row < part.size(); ++row) {
        const std::vector<float> mass = average({0, heads.size()}, heads, encodings, row, part[row]);
        found.push_back(make_outlook(setup_.rules.front().best(mass), mass));
      }
    }
    return found;
  }

 private:
  std::vector<nn::HostHead> read_weights() const {
    engine_->weights_changed();
    const std::size_t size = setup_.weights.size() / batch_.agents;
    std::vector<nn::HostHead> heads;
    heads.reserve(batch_.agents);
    for (std::size_t agent = 0; agent < batch_.agents; ++agent) {
      heads.emplace_back(setup_.network, setup_.weights.read(agent * size, size));
    }
    return heads;
  }

  // [agents][rows][width]
  std::vector<float> encode(std::span<const std::int32_t> window_ends) const {
    batch_.window_ends.write(window_ends);
    plan_.run();
    return batch_.outputs.read();
  }

  // [actions][atoms]
  std::vector<float> average(env::Range members, std::span<const nn::HostHead> heads, std::span<const float> encodings,
                             std::size_t row, const Situation& situation) const {
    std::array<float, env::action_count + 1> side{0, 0, 0, situation.open_profit};
    side.at(static_cast<std::size_t>(situation.position)) = 1;
    std::vector<float> sum(env::action_count * setup_.head.atoms);
    const float share = 1 / static_cast<float>(members.size());
    for (std::size_t agent = members.begin; agent < members.end; ++agent) {
      const std::vector<float> own = setup_.head.probabilities(
          heads[agent].outputs(encodings.subspan((agent * setup_.rows + row) * width_, width_),
                               std::span(side).first(setup_.head.side_inputs())));
      for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += share * own[i];
    }
    return sum;
  }

  // Through one chunk.
  void walk(Walker& walker, std::span<const nn::HostHead> heads, std::span<const float> encodings) const {
    if (!walker.account) return;
    env::Account& account = *walker.account;
    for (std::size_t row = 0; row < setup_.rows && walker.decisions.size() < walker.bars; ++row) {
      env::Action action = env::Action::flat;
      if (!account.ruined()) {
        const Situation now{account.bar(), account.position(), static_cast<float>(account.open_profit())};
        action = setup_.rules[walker.members.begin].best(average(walker.members, heads, encodings, row, now));
      }
      walker.decisions.push_back(action);
      if (!account.done()) account.step(action);
    }
  }

  EvaluatorSetup setup_;
  std::size_t width_;
  nn::Batch batch_;
  std::unique_ptr<nn::Engine> engine_;
  kernels::Plan plan_;
};

}  // namespace

std::unique_ptr<Evaluator> make_stepping_evaluator(const kernels::Device& device, EvaluatorSetup setup) {
  return std::make_unique<SteppingEvaluator>(device, std::move(setup));
}

}  // namespace barq::agent
