#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "barq/agent/checks.hpp"
#include "barq/kernels/random.hpp"
#include "c51/actor.hpp"
#include "checks/kernel_checks.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"
#include "world.hpp"

namespace barq::agent {
namespace {

using kernels::KernelStyle;

void require_passed(const std::vector<kernels::Check>& checks) {
  REQUIRE_FALSE(checks.empty());
  for (const kernels::Check& check : checks) {
    INFO(check.name);
    CHECK(check.error <= check.tolerance);
  }
}

// The loss kernel on one sample whose actions all have the same logits.
class OneSample {
 public:
  OneSample(KernelStyle style, const Support& support)
      : atoms_(support.atoms),
        spec_{.agent = {.atoms = atoms_}, .training = {.batch = 1, .envs = 1}},
        plan_(test::device(style)),
        learner_(plan_.device(), shape_of(spec_), std::array{to_agent_data(spec_, support, 0)}),
        batch_(make_batch(plan_.device(), learner_.shape.network.head, 1, training_rows(learner_.shape), {})) {
    learner_.record(plan_, batch_);
  }

  // Of the trained logits.
  std::vector<float> gradient(const std::vector<float>& trained, const std::vector<float>& next, float reward,
                              float discount) const {
    for (std::size_t row = 0; row < 3 * batch_.rows.total(); ++row) {
      batch_.outputs.write(row < 3 ? trained : next, row * atoms_);
    }
    learner_.samples.write(std::array{Sample{.discount = discount, .weight = 1, .rewards = {reward}}});
    learner_.tallies.zero();
    plan_.run();
    return batch_.output_gradients.read(0, atoms_);
  }

  // With even trained logits, the gradient is 1 / atoms less the projection.
  std::vector<float> project(std::vector<float> next, float reward, float discount) const {
    for (float& mass : next) mass = std::log(std::max(mass, 1e-30F));
    std::vector<float> projected = gradient(std::vector<float>(atoms_), next, reward, discount);
    for (float& mass : projected) mass = 1 / static_cast<float>(atoms_) - mass;
    return projected;
  }

  Tally tally() const { return learner_.tallies.read().front(); }

 private:
  std::size_t atoms_;
  AgentSpec spec_;
  kernels::Plan plan_;
  Learner learner_;
  nn::Batch batch_;
};

TEST_CASE("The projection gives the known distributions", "[projection]") {
  const OneSample kernel(GENERATE(KernelStyle::cpu, KernelStyle::portable), {-2, 2, 5});
  const auto gives = [&](float reward, float discount, const std::vector<double>& expected) {
    return kernels::relative_error(kernel.project({.1F, .2F, .4F, .2F, .1F}, reward, discount), expected) < 1e-6;
  };
  CHECK(gives(0, 0.5F, {0, .2, .6, .2, 0}));
  CHECK(gives(0, 1, {.1, .2, .4, .2, .1}));
  CHECK(kernel.tally().clipped_high == 0);
  CHECK(gives(1, 1, {0, .1, .2, .4, .3}));
  CHECK(kernel.tally().clipped_high == Approx(0.1));
  CHECK(gives(0, 0, {0, 0, 1, 0, 0}));
  CHECK(gives(10, 0.9F, {0, 0, 0, 0, 1}));
  CHECK(gives(-10, 0.9F, {1, 0, 0, 0, 0}));
  CHECK(kernel.tally().clipped_low == Approx(1));

  const std::vector<float> extreme{10000, -10000, 10000, -10000, 0};
  CHECK(kernels::relative_error(kernel.gradient(extreme, extreme, 10, 0), std::vector{.5, 0., .5, 0., -1.}) < 1e-6);
  CHECK(kernel.tally().loss == Approx(10000 + std::log(2.0)));

  // The optimizer stops an agent whose gradient is not finite.
  const float infinity = std::numeric_limits<float>::infinity();
  CHECK(std::isnan(kernel.gradient({0, 0, -infinity, 0, 0}, extreme, 0, 0)[2]));
  CHECK(std::isnan(kernel.gradient(extreme, extreme, std::nanf(""), 0.9F)[0]));
  CHECK(std::isnan(kernel.gradient(extreme, {0, std::nanf(""), 0, 0, 0}, 0, 0.9F)[1]));
}

TEST_CASE("The projection conserves mass, and the mean when nothing is clipped", "[projection]") {
  const Support support{-10, 10, 51};
  CHECK(support.step() == Approx(0.4));
  const OneSample kernel(GENERATE(KernelStyle::cpu, KernelStyle::portable), support);

  std::vector<float> five(support.atoms);
  five[37] = five[38] = 0.5F;
  CHECK(mean(support, kernel.project(five, 1, 0.9F)) == Approx(5.5));  // truncated
  CHECK(mean(support, kernel.project(five, 1, 0)) == Approx(1));       // terminated

  kernels::RandomStream random(5);
  for (std::uint64_t round = 0; round < 300; ++round) {
    std::vector<float> next =
        ValueHead{.atoms = support.atoms}.probabilities(test::normal_values(3 * support.atoms, round, 2));
    next.resize(support.atoms);
    const std::array<double, 5> discounts{0, 1, 1e-6, 0.5, random.uniform()};
    const double discount = discounts[round % 5];
    const double reward = round % 3 == 0 ? 0.4 * (random.below(70) - 35.0) : 6 * random.normal();
    const auto projected = kernel.project(next, static_cast<float>(reward), static_cast<float>(discount));
    CHECK(std::accumulate(projected.begin(), projected.end(), 0.0) == Approx(1).margin(1e-5));
    if (std::abs(reward) + 10 * discount > 10) continue;
    CHECK(mean(support, projected) == Approx(reward + discount * mean(support, next)).margin(1e-4));
  }
}

TEST_CASE("The agent's kernels pass their own checks", "[checks]") {
  require_passed(check_kernels(test::device(GENERATE(KernelStyle::cpu, KernelStyle::portable))));
}

TEST_CASE("The loss agrees with double precision at awkward sizes", "[checks][slow]") {
  const kernels::Device device = test::device(GENERATE(KernelStyle::cpu, KernelStyle::portable));
  const TrainingSettings small{.batch = 3, .envs = 1};
  require_passed(check_learner(device, {.agent = {.algorithm = Algorithm::dqn, .double_q = false}, .training = small}));
  require_passed(
      check_learner(device, {.agent = {.atoms = 2, .all_actions = true, .dueling = true}, .training = small}));
  const AgentSpec every_pair{.agent = {.atoms = 19, .all_actions = true, .dueling = true, .replay = {.capacity = 8}},
                             .training = small,
                             .learns_forecast = true};
  require_passed(check_learner(device, every_pair));
  require_passed(check_actor(device, every_pair));
  require_passed(check_learner(device, {.agent = {.atoms = max_atoms}, .training = {.batch = 1}}));
}

TEST_CASE("The portable agent kernels have no races and read nothing undefined", "[oclgrind]") {
  const kernels::Device device = test::device(KernelStyle::portable);
  const AgentSpec spec{.agent = {.atoms = 5, .n_step = 2, .replay = {.capacity = 18, .warmup = 9, .prioritised = true}},
                       .training = {.batch = 3, .envs = 9, .episode = 4},
                       .rules = {.stop_loss = env::Distance{1, true}}};
  const AgentSpec quantile{.agent = {.algorithm = Algorithm::quantile,
                                     .atoms = 5,
                                     .all_actions = true,
                                     .dueling = true,
                                     .replay = {.capacity = 18, .warmup = 9}},
                           .training = spec.training};
  AgentSpec dqn = spec;
  dqn.agent.algorithm = Algorithm::dqn;
  AgentSpec forecasting = spec;
  forecasting.learns_forecast = true;
  require_passed(check_forecast(device));
  for (const AgentSpec& one : {spec, quantile, dqn, forecasting}) {
    require_passed(check_learner(device, one));
    require_passed(check_actor(device, one));
    require_passed(check_action_table(device, one));
  }
}

// The actor alone. The network's outputs are zeros, so the greedy action is to buy.
struct LoneActor {
  explicit LoneActor(const test::World& world, const AgentSpec& spec)
      : market(world.bars(), spec.rules),
        plan(test::device()),
        learner(plan.device(), shape_of(spec), std::array{to_agent_data(spec, {}, 0)}),
        actor(plan.device(), learner.shape, std::array{env::MarketSlot{&market, spec.train}}) {
    actor.record(plan, make_batch(plan.device(), learner.shape.network.head, 1, training_rows(learner.shape), {}),
                 learner);
  }

  void run(std::size_t steps) const {
    for (std::size_t step = 0; step < steps; ++step) plan.run();
  }

  env::Market market;
  kernels::Plan plan;
  Learner learner;
  Actor actor;
};

TEST_CASE("Replay is drawn evenly, and exploration and episodes follow their settings", "[replay]") {
  const test::World world;
  AgentSpec spec = world.spec();
  spec.agent.exploration = {.start = 1, .end = 0.3, .updates = 10};
  spec.agent.first_stage = 50;
  spec.training.episode = 8;
  const LoneActor lone(world, spec);

  lone.run(50);
  CHECK(lone.learner.samples.read().front().discount == 0);  // for update 50
  lone.run(1);
  CHECK(lone.learner.samples.read().front().discount == 0.9F);

  lone.run(30);
  std::array<double, 8> eighths{};
  for (int step = 0; step < 200; ++step) {
    lone.run(1);
    for (const Sample& sample : lone.learner.samples.read()) eighths.at(sample.slot / 128) += 1.0 / (200 * 64);
  }
  for (const double share : eighths) CHECK(share == Approx(0.125).margin(0.012));

  std::map<int, double> flagged;
  for (const Transition& step : lone.actor.replay.read()) {
    for (const int flag : {1, 2, 4}) flagged[flag] += (step.flags & flag) != 0 ? 1.0 / 1024 : 0;
  }
  CHECK(flagged[EXPLORED] == Approx(0.3 * 2 / 3).margin(0.04));
  CHECK(flagged[EPISODE_END] == Approx(1.0 / 8).margin(0.005));
  CHECK(flagged[TERMINATED] == 0);
}

TEST_CASE("Only ruin ends the bootstrap", "[replay]") {
  const test::World world;
  AgentSpec spec = world.spec();
  spec.training.episode = 8;
  spec.rules.size.amount = 500;
  const LoneActor lone(world, spec);
  lone.run(40);
  const std::vector<Transition> replay = lone.actor.replay.read();
  std::map<int, int> seen;
  for (const Sample& sample : lone.learner.samples.read()) {
    const int ending = replay.at(sample.slot).flags & (TERMINATED | EPISODE_END);
    CHECK(sample.discount == ((ending & TERMINATED) != 0 ? 0 : 0.9F));
    ++seen[ending];
  }
  CHECK(seen.size() == 3);
}

TEST_CASE("Prioritised replay draws in proportion to the loss to the power alpha", "[replay]") {
  const test::World world;
  AgentSpec spec = world.spec();
  spec.agent.replay.prioritised = true;
  const LoneActor lone(world, spec);
  lone.run(1);
  const auto loss_of = [](int slot) { return slot % 2 == 0 ? 9.0F : 1.0F; };
  const PriorityTree tree(1024);
  double even_draws = 0;
  double even_priority = 0;
  for (int step = 0; step < 300; ++step) {
    std::vector<Sample> samples = lone.learner.samples.read();
    for (Sample& sample : samples) sample.loss = loss_of(sample.slot);
    lone.learner.samples.write(samples);
    lone.run(1);

    const std::vector<float> leaves = lone.actor.priorities.read(tree.first_leaf, 1024);
    const int newest = (4 + step) % 64;
    const Sample& old = samples.back();
    if (old.slot / 16 != newest) REQUIRE(leaves.at(old.slot) == Approx(std::sqrt(old.loss)).epsilon(1e-3));
    REQUIRE(leaves.at(16 * newest) == Approx(3).epsilon(1e-3));
    const double total = std::accumulate(leaves.begin(), leaves.end(), 0.0);
    for (std::size_t slot = 0; slot < leaves.size(); slot += 2) even_priority += leaves[slot] / total / 300;
    for (const Sample& sample : lone.learner.samples.read()) even_draws += sample.slot % 2 == 0 ? 1.0 / (300 * 64) : 0;
  }
  CHECK(even_priority > 0.6);
  CHECK(even_draws == Approx(even_priority).margin(0.012));
}

}  // namespace
}  // namespace barq::agent
