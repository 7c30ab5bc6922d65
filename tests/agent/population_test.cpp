#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/agent/policy.hpp"
#include "barq/env/account.hpp"
#include "barq/kernels/check.hpp"
#include "c51/evaluator.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"
#include "support/files.hpp"
#include "world.hpp"

namespace barq::agent {
namespace {

using env::Action;
using test::has;
using test::World;

double share_of_bars(const std::vector<Action>& decisions, Action action) {
  return static_cast<double>(std::count(decisions.begin(), decisions.end(), action)) / double(decisions.size());
}

Policy trained_policy(const World& world, const AgentSpec& spec, std::size_t updates, std::size_t seeds = 2) {
  std::vector<AgentSpec> specs(seeds, spec);
  for (std::size_t i = 0; i < seeds; ++i) specs[i].seed += i;
  const Population population = world.population(test::device(), specs);
  population.train(updates);
  return {test::device(), world.model(spec, population), world.history()};
}

// Of the informed trader's held-out profit.
double earned_share(const World& world, const AgentSpec& spec, std::size_t updates) {
  const env::Market market(world.bars(), spec.rules);
  const env::Range range = world.split.test;
  const std::vector<Action> decisions = trained_policy(world, spec, updates, 1).decide(market, range).policy;
  const auto informed = std::span<const Action>(world.synthetic.informed).subspan(range.begin, range.size());
  return env::simulate(market, range, decisions).net_profit() / env::simulate(market, range, informed).net_profit();
}

TEST_CASE("An agent's results depend on its own spec alone", "[population]") {
  const World world;
  const World other({.kind = env::SyntheticKind::echo, .bars = 900});
  Population alone = world.population(test::device(), {world.spec(7)});

  std::vector<AgentSpec> specs{other.spec(1), world.spec(8), world.spec(7)};
  specs[0].agent.gamma = 0.5;
  specs[1].history = specs[2].history = 1;
  specs[1].agent.choice = Choice::cvar;
  Population together(test::device(), std::vector{other.history(), world.history()}, specs);
  alone.train(100);
  together.train(100);
  CHECK(together.weights(2) == alone.weights(0));
  CHECK(together.weights(1) != alone.weights(0));
  CHECK(together.save(2) == alone.save(0));

  const auto decisions = together.validate();
  CHECK(decisions[2] == alone.validate().front());
  CHECK(decisions[0].size() == other.split.validation.size());
  CHECK(decisions[2].size() == world.split.validation.size());
}

TEST_CASE("A population in two queues keeps its agents apart", "[population]") {
  const kernels::Device device = test::device(kernels::KernelStyle::portable);
  const World world;
  const World other({.bars = 900});
  std::vector<AgentSpec> specs;
  for (std::uint64_t seed = 0; seed < 33; ++seed) {
    specs.push_back(seed < 18 ? other.spec(seed) : world.spec(seed));
    specs.back().history = seed < 18 ? 0 : 1;
    specs.back().training.batch = 8;
  }
  const std::vector histories{other.history(), world.history()};
  Population together(device, histories, specs);
  Population alone(device, histories, std::span(specs).subspan(21, 1));
  CHECK(together.plan().launches() == 2 * alone.plan().launches());

  const auto train = [](Population& population, std::size_t agent) {
    population.train(3);
    population.keep_best(agent);
    population.reset_statistics();
    population.train(2);
    population.stop(agent);
    population.train(1);
  };
  train(together, 21);
  train(alone, 0);
  CHECK(together.save(21) == alone.save(0));
  CHECK(together.best_weights(21) == alone.best_weights(0));
  CHECK(together.statistics()[21].loss == alone.statistics()[0].loss);
  CHECK(together.validate()[21] == alone.validate()[0]);
  for (std::size_t i = 0; i < specs.size(); ++i) CHECK(together.statistics()[i].updates == (i == 21 ? 5 : 6));

  const AgentState saved = together.save(32);
  const std::vector<float> weights = together.weights(32);
  together.train(1);
  CHECK(together.weights(32) != weights);
  together.restore(32, saved);
  CHECK(together.weights(32) == weights);
}

TEST_CASE("Held-out bars change no weight and no earlier decision", "[population]") {
  World world({.kind = env::SyntheticKind::echo, .bars = 1500, .lag = 2});
  const env::Market market(world.bars(), world.spec().rules);
  const env::Range range = world.split.test;
  const Policy before = trained_policy(world, world.spec(), 100);
  const std::vector<Action> decided = before.decide(market, range).policy;

  const std::size_t kept = 100;
  env::Bars& bars = world.synthetic.bars;
  for (std::size_t bar = range.begin + kept; bar < range.end; ++bar) {
    for (auto* column : {&bars.open, &bars.high, &bars.low, &bars.close}) (*column)[bar] = 1000 / (*column)[bar];
    std::swap(bars.high[bar], bars.low[bar]);
  }
  world.refit();
  const Policy after = trained_policy(world, world.spec(), 100);
  const std::vector<Action> again = after.decide(market, range).policy;
  CHECK(after.model() == before.model());
  CHECK(std::equal(decided.begin(), decided.begin() + kept, again.begin()));
  CHECK(decided != again);
}

TEST_CASE("A restored agent goes on bit for bit, in any population", "[population]") {
  const World world;
  const World other({.bars = 900});
  AgentSpec spec = world.spec(3);
  spec.agent.replay.prioritised = GENERATE(false, true);
  spec.agent.n_step = 3;
  spec.training.optimizer_settings.schedule.kind = nn::ScheduleKind::plateau;
  spec.training.optimizer_settings.schedule.patience = 0;
  const std::size_t half = spec.agent.replay.prioritised ? 30 : 1000;  // before and after the replay is full

  Population unbroken = world.population(test::device(), {spec});
  unbroken.train(10);
  unbroken.keep_best(0);
  const std::vector<float> best = unbroken.weights(0);
  unbroken.observe_score(0, 2);
  unbroken.observe_score(0, 1);
  unbroken.train(half - 10);
  const test::TempDir folder;
  save_checkpoint({{unbroken.save(0)}}, folder.path() / "state");
  unbroken.train(half);

  std::vector<AgentSpec> specs{other.spec(), spec};
  specs[0].agent = spec.agent;
  specs[1].history = 1;
  Population resumed(test::device(), std::vector{other.history(), world.history()}, specs);
  AgentState state = load_checkpoint(folder.path() / "state").agents.at(0);
  resumed.restore(1, state);
  resumed.train(half);
  CHECK(resumed.statistics()[1].updates == 2 * half);
  CHECK(resumed.weights(1) == unbroken.weights(0));
  CHECK(resumed.save(1) == unbroken.save(0));
  CHECK(resumed.best_weights(1) == best);
  CHECK(resumed.best_weights(0) == resumed.weights(0));

  state.pop_back();
  CHECK_THROWS_WITH(resumed.restore(1, state), has("does not fit"));
}

TEST_CASE("A diverged or stopped agent rests while the others go on", "[population]") {
  const World world;
  std::vector<AgentSpec> specs(3, world.spec());
  specs[0].training.optimizer_settings.learning_rate = 1e30F;
  Population population = world.population(test::device(), specs);
  population.train(20);
  population.stop(1);
  const std::vector<float> stopped = population.weights(1);
  population.reset_statistics();
  population.train(20);

  const std::vector<Statistics> statistics = population.statistics();
  CHECK(statistics[0].diverged);
  CHECK(statistics[1].stopped);
  CHECK(population.weights(1) == stopped);
  CHECK_FALSE(statistics[2].diverged);
  CHECK(statistics[2].updates == 40);
  CHECK(statistics[2].loss > 1);
  CHECK(statistics[2].loss < std::log(51.0) + 0.1);
  CHECK(population.validate()[0].size() == world.split.validation.size());
}

TEST_CASE("The memory estimate is what a population then takes", "[population]") {
  const World world;
  const std::vector<AgentSpec> specs(3, world.spec());
  const kernels::Device unused = kernels::Device::open(std::to_string(test::device().info().index));
  const MemoryNeed need = Population::memory_need(unused, std::vector{world.history()}, specs);
  CHECK(unused.peak_bytes() == 0);

  Population population = world.population(unused, specs);
  population.train(64);
  population.validate();
  CHECK(unused.peak_bytes() == need.device_bytes);
  CHECK(3 * population.save(0).size() == need.state_bytes);
}

TEST_CASE("Specs that cannot train together are refused", "[population]") {
  const World world;
  std::vector<AgentSpec> specs(2, world.spec());
  const auto make = [&] { return world.population(test::device(), specs); };
  specs[1].agent.atoms = 21;
  CHECK_THROWS_WITH(make(), has("agent 1") && has("shape"));
  specs[1] = world.spec();
  specs[1].train.begin = 1;
  CHECK_THROWS_WITH(make(), has("training bars 1 to") && has("windows of 4"));
  specs[1] = world.spec();
  specs[1].initial_weights = {1, 2};
  CHECK_THROWS_WITH(make(), has("2 weights"));
}

TEST_CASE("A policy decides as its outlooks say, as its seeds did in validation", "[policy]") {
  const World world;
  AgentSpec spec = world.spec();
  spec.validation = {spec.validation.begin, world.bars().size()};
  const bool stops = GENERATE(false, true);
  if (stops) spec.rules.stop_loss = env::Distance{1, true};
  std::vector<AgentSpec> specs(2, spec);
  specs[1].seed = 2;
  Population population = world.population(test::device(), specs);
  population.train(200);

  const env::Market market(world.bars(), spec.rules);
  const Policy policy(test::device(), world.model(spec, population), world.history());
  const Decisions decisions = policy.decide(market, spec.validation);
  CHECK(decisions.seeds == population.validate());
  CHECK(decisions.seeds[0] != decisions.seeds[1]);

  const std::vector<Situation> situations = policy.situations(market, spec.validation, decisions.policy);
  std::vector<Action> foreseen;
  for (const Outlook& outlook : policy.outlooks(situations)) foreseen.push_back(outlook.action);
  CHECK(foreseen == decisions.policy);
  CHECK(std::any_of(situations.begin(), situations.end(), [](auto& now) { return now.open_profit != 0; }) == stops);

  // One bar alone gives the same, and that is the mean of the seeds.
  const std::vector<Situation> one{situations[77]};
  const Outlook outlook = policy.outlooks(one).front();
  CHECK(outlook.probabilities == policy.outlooks(situations)[77].probabilities);
  std::vector<float> average(spec.agent.atoms);
  for (const std::vector<float>& weights : policy.model().weights) {
    Model single = policy.model();
    single.weights = {weights};
    const auto own = Policy(test::device(), single, world.history()).outlooks(one).front().probabilities[1];
    for (std::size_t i = 0; i < own.size(); ++i) average[i] += own[i] / 2;
  }
  CHECK(kernels::relative_error(outlook.probabilities[1], average) < 1e-6);
  CHECK_THROWS_AS(policy.outlooks(std::vector{Situation{2}}), InputError);
}

TEST_CASE("The table of all positions and the bar-by-bar head agree over many chunks", "[policy]") {
  const World world;
  const Model model = trained_policy(world, world.spec(), 200).model();
  EvaluatorSetup setup{.network = model.network,
                       .head = model.head,
                       .weights = {test::device(), model.weights.front()},
                       .series = {{test::device(), world.features.values}, {0}},
                       .rules = {{model.support}},
                       .rows = 5,
                       .averaged = true};
  const env::Market market(world.bars(), world.spec().rules);
  const std::vector<Route> routes{{&market, world.split.train}};
  const Decisions table = make_table_evaluator(test::device(), setup)->decide(routes);
  CHECK(table.policy == make_stepping_evaluator(test::device(), setup)->decide(routes).policy);
  CHECK(table.policy == table.seeds.front());
  CHECK(share_of_bars(table.policy, Action::buy) > 0.1);
  CHECK(share_of_bars(table.policy, Action::sell) > 0.1);
}

TEST_CASE("Bootstrapping pays the toll that gamma 0 will not", "[learning][slow]") {
  const World world({.bars = 20000});
  AgentSpec spec = world.spec();
  spec.agent.replay.capacity = 20000;
  const std::string option = GENERATE("none", "gamma 0", "n-step", "all actions", "dqn");
  INFO(option);
  if (option == "gamma 0") spec.agent.gamma = 0;
  if (option == "n-step") spec.agent.n_step = 3;
  if (option == "all actions") spec.agent.all_actions = spec.agent.dueling = true;
  if (option == "dqn") spec.agent.algorithm = Algorithm::dqn;
  const double share = earned_share(world, spec, 1500);
  CHECK((option == "gamma 0" ? share < 0.3 : share > 0.7));
}

TEST_CASE("The learned tail keeps cvar out of a market that mean buys", "[learning][slow]") {
  const World world({.kind = env::SyntheticKind::crash, .bars = 20000});
  AgentSpec spec = world.spec();
  spec.agent.replay.capacity = 20000;
  spec.agent.gamma = 0;
  const env::Market market(world.bars(), spec.rules);
  const env::Range range = world.split.test;
  const Policy by_mean = trained_policy(world, spec, 1000);
  const std::vector<Action> decisions = by_mean.decide(market, range).policy;
  CHECK(share_of_bars(decisions, Action::buy) > 0.9);

  Model careful = by_mean.model();
  careful.choice.kind = Choice::cvar;
  const Policy by_cvar(test::device(), careful, world.history());
  CHECK(share_of_bars(by_cvar.decide(market, range).policy, Action::flat) > 0.9);

  const Calibration calibration = by_mean.calibration(market, range, decisions);
  double crash = 0;
  for (std::size_t i = 0; careful.support.atom(i) < -20; ++i) crash += calibration.atom_mass[i];
  CHECK(crash > 0.02);
  CHECK(crash < 0.07);
  CHECK(kernels::relative_error(calibration.coverage, calibration.levels) < 0.05);
}

}  // namespace
}  // namespace barq::agent
