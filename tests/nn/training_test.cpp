#include <cmath>
#include <limits>
#include <vector>

#include "barq/kernels/error.hpp"
#include "barq/nn/parameters.hpp"
#include "checks/layer_checks.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace barq::nn {
namespace {

using kernels::KernelStyle;
using test::has;

void require_passed(const kernels::Check& check) {
  INFO(check.name);
  CHECK(check.error <= check.tolerance);
}

/// An agent for each way to schedule, clip and follow.
std::vector<OptimizerSettings> varied_settings() {
  return {{.learning_rate = 0.1F, .weight_decay = 0.1F, .sync_every = 4},
          {.learning_rate = 0.1F,
           .momentum = 0,
           .clip_norm = 0,
           .tau = 0.3F,
           .sync_from = 3,
           .schedule = {.kind = ScheduleKind::step, .warmup = 2, .every = 2, .floor = 0.2F}},
          {.learning_rate = 0.1F,
           .beta2 = 0.9F,
           .epsilon = 0.01F,
           .clip_norm = 1000,
           .sync_every = 3,
           .sync_from = 2,
           .schedule = {.kind = ScheduleKind::cosine, .warmup = 3, .length = 7, .floor = 0.1F}}};
}

/// Agents with the same weights and gradients.
struct SteppedAgents {
  static constexpr std::size_t size = 9008;

  ParameterLayout layout = [] {
    ParameterLayout made;
    made.add("weights", {size - 16}, {});
    made.add_state("state", {16}, {});
    return made;
  }();
  Weights weights;
  Optimizer optimizer;
  kernels::Plan plan{test::device()};

  explicit SteppedAgents(std::size_t agents, const OptimizerSettings& settings = {.sync_every = 1})
      : weights{filled(agents, 1), filled(agents, 1), filled(agents, 2)},
        optimizer(test::device(), layout, weights, {}, std::vector(agents, settings)) {
    optimizer.record(plan);
  }

  static kernels::Buffer<float> filled(std::size_t agents, std::uint64_t seed) {
    kernels::Buffer<float> buffer(test::device(), agents * size);
    for (std::size_t agent = 0; agent < agents; ++agent) buffer.write(test::normal_values(size, seed), agent * size);
    return buffer;
  }

  std::vector<float> online(std::size_t agent) const { return weights.online.read(agent * size, size); }
};

TEST_CASE("every optimizer matches its plain twin", "[optimizer]") {
  const auto style = GENERATE(KernelStyle::cpu, KernelStyle::portable);
  for (const OptimizerSpec& spec : {OptimizerSpec{OptimizerKind::sgd}, OptimizerSpec{OptimizerKind::adam, 2},
                                    OptimizerSpec{OptimizerKind::adamw}}) {
    require_passed(check_optimizer(test::device(style), spec, varied_settings()));
  }
}

TEST_CASE("the portable optimizer accumulates", "[optimizer][oclgrind]") {
  const std::vector<OptimizerSettings> settings{varied_settings()[1]};
  require_passed(check_optimizer(test::device(KernelStyle::portable), {OptimizerKind::adam, 2}, settings));
}

TEST_CASE("losses match their plain twins in the portable style", "[loss][oclgrind]") {
  for (const LossKind kind : {LossKind::mse, LossKind::huber, LossKind::cross_entropy}) {
    require_passed(check_loss(test::device(KernelStyle::portable), {kind, 43, 0.7F}));
  }
}

TEST_CASE("losses match their plain twins in the cpu style", "[loss]") {
  for (const LossKind kind : {LossKind::mse, LossKind::huber, LossKind::cross_entropy}) {
    require_passed(check_loss(test::device(KernelStyle::cpu), {kind, 43, 0.7F}));
  }
}

TEST_CASE("cross-entropy stays finite on huge logits", "[loss]") {
  std::vector<float> logits(43, -10000);
  logits[1] = 10000;
  const Batch batch{.outputs = {test::device(), logits}, .output_gradients = {test::device(), logits.size()}};
  const Loss loss(test::device(), {LossKind::cross_entropy, 43}, batch);
  kernels::Plan plan(test::device());
  loss.record(plan);
  plan.run();
  CHECK(loss.means() == std::vector{20000.0});
  CHECK(batch.output_gradients.read(0, 3) == std::vector<float>{-1, 1, 0});
  CHECK_THROWS_WITH(Loss(test::device(), {LossKind::mse, 5}, batch), has("width 5") && has("43 outputs"));
}

TEST_CASE("a stopped or diverged agent rests and the others go on as if alone", "[optimizer]") {
  const SteppedAgents alone(1);
  const SteppedAgents agents(4);
  agents.plan.run();
  const std::vector<float> after_one = agents.online(0);
  agents.optimizer.stop(0);
  agents.weights.gradients.write(std::vector{std::numeric_limits<float>::infinity()}, SteppedAgents::size + 5000);
  agents.weights.gradients.write(std::vector{std::nanf("")}, 3 * SteppedAgents::size - 1);  // in a layer's state
  agents.plan.run();
  agents.weights.gradients.copy_from(SteppedAgents::filled(4, 2));
  agents.plan.run();
  for (int update = 0; update < 3; ++update) alone.plan.run();

  const auto states = agents.optimizer.states();
  for (std::size_t agent = 0; agent < 3; ++agent) {
    CHECK((agents.online(agent) == after_one));
    CHECK((agents.weights.frozen.read(agent * SteppedAgents::size, SteppedAgents::size) == after_one));
    CHECK(states[agent].diverged == (agent > 0 ? 1U : 0U));
  }
  CHECK(states[0].updates == 1);
  CHECK(states[3].updates == 3);
  CHECK(states[3].gradient_norm == Approx(std::sqrt(SteppedAgents::size)).epsilon(0.05));
  CHECK((agents.online(3) == alone.online(0)));
  CHECK((agents.online(3) != after_one));
}

TEST_CASE("an optimizer goes on from its state buffers, bit for bit", "[optimizer]") {
  const OptimizerSettings settings{.schedule = {.kind = ScheduleKind::plateau, .warmup = 5, .patience = 0}};
  const SteppedAgents unbroken(1, settings);
  const SteppedAgents resumed(1, settings);
  unbroken.plan.run();
  for (const double score : {1.0, 0.0}) unbroken.optimizer.observe_score(0, score);
  resumed.weights.online.copy_from(unbroken.weights.online);
  const auto saved = unbroken.optimizer.state_buffers();
  for (std::size_t i = 0; i < saved.size(); ++i) {
    resumed.optimizer.state_buffers()[i].copy_bytes(saved[i], 0, 0, saved[i].bytes());
  }
  unbroken.plan.run();
  resumed.plan.run();
  CHECK((resumed.online(0) == unbroken.online(0)));
  CHECK(resumed.optimizer.states()[0].learning_rate == Approx(0.001 * 0.4 * 0.5));
}

TEST_CASE("schedules give their stated shares", "[optimizer]") {
  const Schedule cosine{.kind = ScheduleKind::cosine, .warmup = 10, .length = 110, .floor = 0.25F};
  CHECK(rate_share(cosine, 0) == Approx(0.1));
  CHECK(rate_share(cosine, 10) == Approx(1));
  CHECK(rate_share(cosine, 60) == Approx(0.625));
  CHECK(rate_share(cosine, 500) == Approx(0.25));
  const Schedule step{.kind = ScheduleKind::step, .every = 100};
  CHECK(rate_share(step, 99) == 1);
  CHECK(rate_share(step, 200) == 0.25);

  const Schedule schedule{.kind = ScheduleKind::plateau, .patience = 1, .floor = 0.3F};
  Plateau plateau;
  std::vector<float> shares;
  for (const double score : {1.0, 0.0, 2.0, 2.0, 1.0, std::nan(""), 0.0}) {
    plateau.observe(schedule, score);
    shares.push_back(plateau.share);
  }
  CHECK(shares == std::vector<float>{1, 1, 1, 1, 0.5F, 0.5F, 0.3F});
}

TEST_CASE("an optimizer refuses settings that are out of range", "[optimizer]") {
  CHECK_THROWS_WITH(SteppedAgents(1, {.learning_rate = -1}), has("learning_rate is -1") && has("0 or more"));
  CHECK_THROWS_WITH(SteppedAgents(1, {.momentum = 1}), has("momentum"));
  CHECK_THROWS_WITH(SteppedAgents(1, {.schedule = {.kind = ScheduleKind::cosine}}), has("schedule.length"));
}

}  // namespace
}  // namespace barq::nn
