// fixtures/ holds a model and a checkpoint of format 1, which every later release must open, so they are never
// rewritten. Both are of fixture_spec() after 12 updates, with the weights of update 10 kept as the best.

#include <fmt/format.h>

#include <cmath>

#include "barq/agent/policy.hpp"
#include "barq/kernels/check.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"
#include "support/files.hpp"
#include "world.hpp"

namespace barq::agent {
namespace {

std::filesystem::path fixture_path(std::string_view kind, int format) {
  return test::source_dir() / "tests/agent/fixtures" / fmt::format("{}-{}.safetensors", kind, format);
}

// Its features come from a formula, so that the fixtures outlive changes to the synthetic markets.
test::World fixture_world() {
  test::World world;
  for (std::size_t i = 0; i < world.features.values.size(); ++i) {
    world.features.values[i] = std::sin(static_cast<float>(i));
  }
  return world;
}

AgentSpec fixture_spec(const test::World& world) {
  AgentSpec spec = world.spec();
  spec.network.encoder = {.kind = nn::EncoderKind::attention, .width = 4, .heads = 2, .blocks = 1};
  spec.network.head.hidden = {4};
  spec.agent.atoms = 5;
  spec.agent.vmin = -20;
  spec.agent.vmax = 20;
  spec.agent.replay = {.capacity = 64, .warmup = 16};
  spec.training.batch = 4;
  spec.training.envs = 2;
  spec.training.optimizer_settings.learning_rate = 0.01F;
  return spec;
}

std::vector<float> fixture_forecast(const Model& model, const test::World& world) {
  return Policy(test::device(), model, world.history()).outlooks(std::vector{Situation{10}}).front().probabilities[0];
}

TEST_CASE("A model and a checkpoint of format 1 open and work", "[format]") {
  const test::World world = fixture_world();
  const Model model = load_model(fixture_path("model", 1));
  CHECK(model.support == Support{-20, 20, 5});
  const std::vector<double> forecast{0.32243836, 0.25887746, 0.15093708, 0.16381763, 0.10392949};
  CHECK(kernels::relative_error(fixture_forecast(model, world), forecast) < 1e-5);

  const Checkpoint checkpoint = load_checkpoint(fixture_path("checkpoint", 1));
  CHECK(checkpoint.notes.at("note") == "kept");
  Population population = world.population(test::device(), {fixture_spec(world)});
  population.restore(0, checkpoint.agents.at(0));
  CHECK(population.best_weights(0) == model.weights.at(0));
  population.train(3);
  CHECK(population.statistics().front().updates == 15);
  CHECK(population.statistics().front().loss < 3);
}

}  // namespace
}  // namespace barq::agent
