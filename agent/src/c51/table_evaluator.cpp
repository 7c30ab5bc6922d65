#include <algorithm>
#include <utility>

#include "c51/action_table.hpp"
#include "c51/evaluator.hpp"

namespace barq::agent {
namespace {

class TableEvaluator final : public Evaluator {
 public:
  TableEvaluator(const kernels::Device& device, EvaluatorSetup setup)
      : setup_(std::move(setup)),
        batch_(make_batch(device, setup_.network.head, setup_.rules.size(),
                          {.inferred = setup_.rows, .variants = env::action_count}, setup_.series.values)),
        table_(device, setup_.head, setup_.rules, batch_, setup_.averaged),
        engine_(nn::make_engine(device, setup_.network, batch_, {.online = setup_.weights}, setup_.precision)),
        plan_(device) {
    engine_->record_forward(plan_);
    table_.record(plan_, batch_);
  }

  Decisions decide(std::span<const Route> routes) const override {
    const std::size_t bars = longest(routes);
    const std::vector<std::int32_t> final_windows = route_windows(setup_, routes, bars);
    std::vector<std::int32_t> last_ends(routes.size());
    for (std::size_t agent = 0; agent < routes.size(); ++agent) last_ends[agent] = final_windows[agent * setup_.rows];
    table_.last_ends.write(last_ends);
    batch_.window_ends.write(route_windows(setup_, routes, 0));
    engine_->weights_changed();

    Decisions decisions{.seeds = std::vector<std::vector<env::Action>>(routes.size())};
    for (std::size_t first = 0; first < bars; first += ActionTable::chunks * setup_.rows) {
      const std::vector<env::Action> actions =
          run(std::min(kernels::ceil_div(bars - first, setup_.rows), ActionTable::chunks));
      for (std::size_t agent = 0; agent < routes.size(); ++agent) {
        follow(actions, agent, routes[agent].range.size(), decisions.seeds[agent]);
      }
      if (setup_.averaged) follow(actions, routes.size(), bars, decisions.policy);
    }
    return decisions;
  }

  std::vector<Outlook> outlooks(std::span<const Situation> situations) const override {
    engine_->weights_changed();
    const std::size_t size = env::action_count * setup_.head.atoms;
    std::vector<Outlook> found;
    while (found.size() < situations.size()) {
      const auto part = situations.subspan(found.size(), std::min(setup_.rows, situations.size() - found.size()));
      batch_.window_ends.write(situation_windows(setup_, part));
      const std::vector<env::Action> actions = run(1);
      const std::vector<float> averages = table_.averages.read(0, part.size() * env::action_count * size);
      for (std::size_t row = 0; row < part.size(); ++row) {
        const std::size_t state = row * env::action_count + static_cast<std::size_t>(part[row].position);
        found.push_back(make_outlook(actions[batch_.agents * table_.states + state],
                                     std::span(averages).subspan(state * size, size)));
      }
    }
    return found;
  }

 private:
  std::vector<env::Action> run(std::size_t chunks) const {
    table_.chunk.zero();
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) plan_.run();
    return table_.actions.read(0, chunks * table_.choosers * table_.states);
  }

  // Extends one chooser's decisions through `actions`, to at most `bars`. Without stops, a decision is the next
  // position.
  void follow(std::span<const env::Action> actions, std::size_t chooser, std::size_t bars,
              std::vector<env::Action>& decisions) const {
    env::Action position = decisions.empty() ? env::Action::flat : decisions.back();
    decisions.reserve(bars);
    for (std::size_t at = chooser * table_.states; at < actions.size(); at += table_.choosers * table_.states) {
      for (std::size_t row = 0; row < setup_.rows && decisions.size() < bars; ++row) {
        position = actions[at + row * env::action_count + static_cast<std::size_t>(position)];
        decisions.push_back(position);
      }
    }
  }

  EvaluatorSetup setup_;
  nn::Batch batch_;
  ActionTable table_;
  std::unique_ptr<nn::Engine> engine_;
  kernels::Plan plan_;
};

}  // namespace

std::unique_ptr<Evaluator> make_table_evaluator(const kernels::Device& device, EvaluatorSetup setup) {
  return std::make_unique<TableEvaluator>(device, std::move(setup));
}

}  // namespace barq::agent
