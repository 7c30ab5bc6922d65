#include <cmath>
#include <cstring>
#include <filesystem>
#include <numeric>

#include "barq/kernels/random.hpp"
#include "barq/nn/parameters.hpp"
#include "nn/tensor_file.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "world.hpp"

namespace barq::agent {
namespace {

using test::has;

TEST_CASE("Each choice rule scores its own figure", "[distribution]") {
  const Support support{-2, 2, 5};
  const std::vector<float> mass{.05F, .15F, .2F, .5F, .1F};
  CHECK(score(support, mass, {Choice::mean}) == Approx(0.45));
  CHECK(score(support, mass, {Choice::cvar, 0.1}) == Approx(-1.5));
  CHECK(score(support, mass, {Choice::cvar, 1}) == Approx(0.45));
  CHECK(score(support, mass, {Choice::probability}) == Approx(0.7));
  CHECK(score(support, mass, {Choice::mode}) == Approx(1 + 2.45 / 10));
  CHECK(quantile(support, mass, 0.3) == Approx(0).margin(1e-6));
}

TEST_CASE("A head's outputs become probabilities", "[distribution]") {
  CHECK(ValueHead{.atoms = 2}.probabilities(std::vector<float>{1e4, -1e4, -1e4, -1e4, 1e4, 1e4}) ==
        std::vector<float>{1, 0, .5, .5, .5, .5});
  // The means are V + A - 1: 0, 1 and 50, on atoms that lie at -4, 0 and 4.
  CHECK(ValueHead{Algorithm::dqn, 3, true}.probabilities(std::vector<float>{-16, -15, 34, 17}) ==
        std::vector<float>{0, 1, 0, 0, .75, .25, 0, 0, 1});
}

ReturnSample returns_of_rewards(const std::vector<double>& rewards, double gamma) {
  ReturnSample sample;
  sample.add(discounted_returns(rewards, gamma));
  return sample;
}

std::vector<double> normal_rewards(double deviation) {
  kernels::RandomStream random(1);
  std::vector<double> rewards(20000);
  for (double& reward : rewards) reward = deviation * random.normal();
  return rewards;
}

TEST_CASE("A support that does not fit is reported with one that does", "[support]") {
  const auto suggested = [](const Warning& warning) {
    const auto after = [&](const std::string& key) {
      return std::stod(warning.message.substr(warning.message.find(key) + key.size()));
    };
    return Support{after("agent.vmin: "), after("agent.vmax: "), 51};
  };
  const ReturnSample ones = returns_of_rewards(std::vector<double>(1000, 1), 0.9);
  const std::vector<Warning> clipped = support_warnings({-5, 5, 51}, ones);
  REQUIRE(clipped.size() == 1);
  CHECK(clipped[0].code == "support_clipped");
  CHECK(suggested(clipped[0]).vmax >= 10);
  CHECK(support_warnings(suggested(clipped[0]), ones).empty());

  const ReturnSample tiny = returns_of_rewards(normal_rewards(0.0001), 0.9);
  const std::vector<Warning> coarse = support_warnings({-10, 10, 51}, tiny);
  REQUIRE(coarse.size() == 1);
  CHECK(coarse[0].code == "support_coarse");
  CHECK(support_warnings(suggested(coarse[0]), tiny).empty());

  const Support fitted = fit_support(tiny, 51);
  CHECK(support_warnings(fitted, tiny).empty());
  CHECK(suggested(support_warnings(fitted, tiny, {.high = 0.2}).at(0)).vmax > 1.5 * fitted.vmax);
}

TEST_CASE("An auto support spans four deviations and has an atom at 0", "[support]") {
  const ReturnSample sample = returns_of_rewards(normal_rewards(6), 0.9);
  const Support support = fit_support(sample, 51);
  CHECK(support.vmax - support.vmin == Approx(8 * 6 / std::sqrt(1 - 0.81)).epsilon(0.1));
  CHECK(std::remainder(support.vmin, support.step()) == Approx(0).margin(1e-9));
  CHECK(support.vmin <= sample.low);
  CHECK(support.vmax >= sample.high);
  CHECK(fit_support(sample, 51, -3).vmin == -3);
  CHECK(fit_support(sample, 51, 500).vmax > 500);
  CHECK(fit_support(sample, 51, std::nullopt, -500).vmin < -500);
  CHECK(fit_support(returns_of_rewards(std::vector<double>(200), 0.9), 51).step() > 0);
  CHECK(discounted_returns(std::vector<double>{1, 2, 3}, 0) == std::vector<double>{1, 2, 3});
  CHECK(discounted_returns(std::vector<double>{1, 2, 3}, 1) == std::vector<double>{6});
}

TEST_CASE("Coverage is exact for a right forecast and shows a wrong one", "[support]") {
  const Support support{-2, 2, 5};
  const std::vector<float> sure{0, 0, 1, 0, 0};
  const Calibration right = calibrate(support, sure, std::vector{0.0});
  CHECK(right.coverage == right.levels);
  CHECK(right.atoms_in_use == 1);
  const Calibration wrong = calibrate(support, sure, std::vector{7.0});
  CHECK(wrong.coverage.back() == 0);
  CHECK(wrong.clipped.high == 1);
}

TEST_CASE("Settings that do not go together are refused with the reason", "[settings]") {
  const AgentSettings all{.all_actions = true};
  CHECK_NOTHROW(validate(all, {}, {}));
  CHECK_THROWS_WITH(validate(all, {}, {.stop_loss = env::Distance{1}}), has("market.stop_loss") && has("path"));
  CHECK_THROWS_WITH(validate({.all_actions = true, .n_step = 2}, {}, {}), has("agent.n_step") && has("path"));
  CHECK_THROWS_WITH(validate({.vmin = 2, .vmax = 1}, {}, {}), has("agent.vmin (2)"));
  CHECK_THROWS_WITH(validate({.algorithm = Algorithm::dqn, .choice = Choice::cvar}, {}, {}), has("distribution"));
  CHECK_THROWS_WITH(validate({.replay = {.capacity = 3}}, {}, {}), has("training.envs"));
  CHECK_THROWS_WITH(validate({.gamma = std::nan("")}, {}, {}), has("agent.gamma"));
}

AgentSpec tiny_spec(const test::World& world) {
  AgentSpec spec = world.spec();
  spec.agent.atoms = 3;
  spec.network.head.hidden = {2};
  spec.network.encoder = {.kind = nn::EncoderKind::layers,
                          .activation = nn::Activation::tanh,
                          .layers = {{.kind = nn::LayerKind::dense, .width = 2},
                                     {.kind = nn::LayerKind::residual, .layers = {{nn::LayerKind::batch_norm}}}}};
  return spec;
}

Model tiny_model(const test::World& world) {
  Model model = make_model(tiny_spec(world), {-1.0 / 3, 0.7, 3}, world.feature_settings, world.scaler);
  for (const std::uint64_t seed : {1, 2}) {
    model.weights.push_back(nn::parameter_layout(model.network).initial_weights(seed));
  }
  model.notes = {{"format", "mine"}, {"data", "\"größe\"\n"}};
  return model;
}

std::vector<std::byte> bytes_of_text(const std::string& text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

TEST_CASE("A model reads back, and no damaged one does", "[model]") {
  const test::World world;
  const test::TempDir folder;
  const auto path = folder.path() / "model.safetensors";
  Model model = tiny_model(world);
  save_model(model, path);
  CHECK(load_model(path) == model);

  const std::string text = test::read_file(path);
  std::vector<std::byte> bytes = bytes_of_text(text);
  std::size_t accepted = 0;
  const auto attempt = [&](std::span<const std::byte> damaged) {
    try {
      accepted += parse_model(damaged, "m").weights.size();
    } catch (const InputError&) {  // as it should be
    }
  };
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    attempt(std::span(bytes).first(at));
    for (int bit = 0; bit < 8; ++bit) {
      bytes[at] ^= std::byte{1} << bit;
      attempt(bytes);
      bytes[at] ^= std::byte{1} << bit;
    }
  }
  CHECK(accepted == 0);

  const auto with = [&](const std::string& old_part, const std::string& new_part) {
    std::vector<std::byte> changed =
        bytes_of_text(std::string(text).replace(text.find(old_part), old_part.size(), new_part));
    nn::reseal(changed);
    return parse_model(changed, "m");
  };
  CHECK_THROWS_WITH(with(R"("format":"1")", R"("format":"9")"), has("format 9") && has("newer"));
  CHECK_THROWS_WITH(with(R"(\"atoms\":3)", R"(\"atoms\":4)"), has("do not fit"));
  CHECK_THROWS_WITH(with(R"("shape":[2,)", R"("shape":[3,)"), has("do not agree"));
  CHECK_THROWS_WITH(with("scaler.scale", "scaler.scalf"), has("lacks") && has("scaler.scale"));
  CHECK_THROWS_WITH(load_model(folder.path() / "none"), has("none") && has("No such file"));
  CHECK_THROWS_AS(load_model(folder.path()), InputError);
  CHECK_THROWS_WITH(load_checkpoint(path), has("not a barq checkpoint"));

  model.weights[1][0] = std::nanf("");
  CHECK_THROWS_WITH(save_model(model, path), has("seed 1") && has("finite"));
  CHECK(test::read_file(path) == text);
}

TEST_CASE("A model names what differs from its training", "[model]") {
  const test::World world;
  const Model model = tiny_model(world);
  CHECK_NOTHROW(require_features(model, world.feature_settings));
  CHECK_THROWS_WITH(require_features(model, {8, {"candle"}}), has("features.window: 4, not 8"));
  CHECK_THROWS_WITH(require_features(model, {4, {"candle", "rsi"}}), has("features.set: [candle], not [candle, rsi]"));

  AgentSpec spec = tiny_spec(world);
  start_from(model, 3, spec);
  CHECK(spec.initial_weights == model.weights[1]);
  CHECK(spec.agent.vmax == 0.7);
  spec.network.head.hidden = {5};
  CHECK_THROWS_WITH(start_from(model, 0, spec), has("network.head.hidden is [2] in the model and [5] here"));
  spec.agent.atoms = 9;
  CHECK_THROWS_WITH(start_from(model, 0, spec), has("agent.atoms is 3 in the model and 9 here"));
}

TEST_CASE("A checkpoint reads back, and a failed write keeps the old one", "[checkpoint]") {
  const test::TempDir folder;
  const auto path = folder.path() / "checkpoint";
  Checkpoint checkpoint{.notes = {{"update", "12"}}};
  for (std::size_t agent = 0; agent < 12; ++agent) checkpoint.agents.emplace_back(agent, static_cast<std::byte>(agent));
  save_checkpoint(checkpoint, path);
  CHECK(load_checkpoint(path) == checkpoint);

  std::filesystem::create_symlink("/dev/full", folder.path() / "checkpoint.tmp");
  CHECK_THROWS_WITH(save_checkpoint({}, path), has("No space") && has("Free some space"));
  CHECK(load_checkpoint(path) == checkpoint);
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);

  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  CHECK_THROWS_WITH(load_checkpoint(path), has("checksum"));
}

}  // namespace
}  // namespace barq::agent
