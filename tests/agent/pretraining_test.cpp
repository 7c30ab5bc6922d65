#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "barq/agent/sampling.hpp"
#include "barq/env/synthetic.hpp"
#include "barq/kernels/check.hpp"
#include "barq/nn/layer_list.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace barq::agent {
namespace {

/// A market in which a bar nearly always moves as the one two before it did.
struct EchoCorpus {
  static constexpr env::Range train{100, 2000};
  static constexpr env::Range held_out{2000, 2400};

  env::Bars bars;
  env::FeatureSettings settings{.window = 4, .set = {"candle"}};
  env::Features features = env::compute_features(bars, settings);
  env::Scaler scaler = env::Scaler::fit(features, train);
  nn::NetworkSpec network{.window = 4, .features = features.count, .encoder = {.width = 16, .heads = 2, .blocks = 1}};

  explicit EchoCorpus(env::Bars given = env::make_synthetic({env::SyntheticKind::echo, 2400, 1, 6, 9, 2}).bars)
      : bars(std::move(given)) {
    features = scaler.apply(features);
  }

  History history() const { return {&bars, &features}; }

  static PretrainSettings pretraining(std::size_t updates) {
    return {.updates = updates, .learning_rate = 0.01, .move_bins = 4, .shadow_bins = 1};
  }

  std::vector<Pretrained> models(std::size_t updates, const std::vector<std::uint64_t>& seeds) const {
    return pretrain(test::device(), network, pretraining(updates), history(), train, seeds);
  }
};

double share_of_echoes(const env::Bars& bars) {
  double same = 0;
  for (std::size_t bar = 2; bar < bars.size(); ++bar) {
    same += (bars.close[bar] > bars.open[bar]) == (bars.close[bar - 2] > bars.open[bar - 2]) ? 1 : 0;
  }
  return same / static_cast<double>(bars.size() - 2);
}

TEST_CASE("tokens are equally common in the part that they were fitted on", "[pretraining]") {
  const env::Bars bars = env::make_synthetic({env::SyntheticKind::noise, 2000}).bars;
  const Tokenizer tokenizer(bars, {1, 1801}, 4, 3);
  REQUIRE(tokenizer.size() == 36);
  std::array<double, 4> moves{};
  std::array<double, 3> lower_shadows{};
  for (std::size_t bar = 1; bar < 1801; ++bar) {
    ++moves.at(tokenizer.token(bars, bar) / 9);
    ++lower_shadows.at(tokenizer.token(bars, bar) % 3);
  }
  for (const double count : moves) CHECK(count == Approx(450).margin(2));
  for (const double count : lower_shadows) CHECK(count == Approx(600).margin(2));
}

TEST_CASE("temperature, top-k and top-p shape the chances", "[pretraining]") {
  const std::vector<float> logits{std::log(0.1F), std::log(0.6F), -std::numeric_limits<float>::infinity(),
                                  std::log(0.3F)};
  const auto gives = [&](const SampleSettings& settings, const std::vector<double>& expected) {
    return kernels::relative_error(token_chances(logits, settings), expected) < 1e-6;
  };
  CHECK(gives({}, {0.1, 0.6, 0, 0.3}));
  CHECK(gives({.temperature = 0.5}, {1.0 / 46, 36.0 / 46, 0, 9.0 / 46}));
  CHECK(gives({.temperature = 0}, {0, 1, 0, 0}));
  CHECK(gives({.top_k = 2}, {0, 2.0 / 3, 0, 1.0 / 3}));
  CHECK(gives({.top_p = 0.65}, {0, 2.0 / 3, 0, 1.0 / 3}));
  CHECK(gives({.top_k = 2, .top_p = 0.65}, {0, 1, 0, 0}));
  CHECK_THROWS_WITH(validate(SampleSettings{.top_p = 0}), test::has("top-p is 0"));
}

TEST_CASE("a pretrained model learns a market's rule, and its samples follow it", "[pretraining]") {
  const EchoCorpus corpus;
  const Pretrained model = corpus.models(200, {1}).front();
  const TokenScore score = score_tokens(test::device(), model, corpus.history(), EchoCorpus::held_out);
  CHECK(score.frequencies == Approx(std::log(4)).margin(0.1));
  CHECK(score.model < score.frequencies - 0.3);

  const auto sample = [&](const SampleSettings& settings) {
    return sample_bars(test::device(), model, corpus.bars, corpus.settings, corpus.scaler, settings);
  };
  const auto paths = sample({.bars = 400, .paths = 2});
  const std::size_t real = env::bars_needed(corpus.settings);
  REQUIRE(paths[0].size() == real + 400);
  env::validate(paths[0]);
  CHECK(paths[0].close[real - 1] == corpus.bars.close.back());
  CHECK(
      std::none_of(paths[0].time.begin(), paths[0].time.end(), [](env::Time time) { return env::weekday(time) > 4; }));
  CHECK(share_of_echoes(paths[0]) == Approx(share_of_echoes(corpus.bars)).margin(0.07));
  CHECK(share_of_echoes(sample({.bars = 400, .temperature = 100})[0]) == Approx(0.5).margin(0.1));
  CHECK((paths[0].close != paths[1].close));
  CHECK((sample({.bars = 400})[0].close == paths[0].close));
}

TEST_CASE("pretraining on the portable kernels repeats bit for bit", "[pretraining][oclgrind]") {
  const EchoCorpus corpus;
  const nn::NetworkSpec network{
      .window = 4, .features = corpus.features.count, .encoder = {.width = 4, .heads = 1, .blocks = 1}};
  PretrainSettings settings = EchoCorpus::pretraining(2);
  settings.batch = 3;
  const auto weights = [&](std::uint64_t seed) {
    return pretrain(test::device(kernels::KernelStyle::portable), network, settings, corpus.history(),
                    EchoCorpus::train, {&seed, 1})
        .front()
        .weights;
  };
  CHECK((weights(1) == weights(1)));
}

TEST_CASE("pretraining reads no held-out bar and ignores the other seeds", "[pretraining]") {
  const EchoCorpus corpus;
  env::Bars rewritten = corpus.bars;
  for (auto* prices : {&rewritten.open, &rewritten.high, &rewritten.low, &rewritten.close}) {
    std::for_each(prices->begin() + EchoCorpus::train.end, prices->end(), [](double& price) { price *= 0.1; });
  }
  const auto both = corpus.models(100, {5, 6});
  const Pretrained alone = EchoCorpus(rewritten).models(100, {6}).front();
  CHECK((alone.weights == both[1].weights));
  CHECK((alone.tokenizer == both[1].tokenizer));
  CHECK((alone.weights != both[0].weights));
}

TEST_CASE("agents start from their own seed's pretrained encoder", "[pretraining]") {
  const EchoCorpus corpus;
  const std::vector<History> histories{corpus.history()};
  std::vector<AgentSpec> specs(3, {.seed = 6, .network = corpus.network, .train = EchoCorpus::train});
  specs[1].seed = 5;
  specs[2].train.end -= 500;
  const PretrainSettings settings = EchoCorpus::pretraining(5);
  CHECK_FALSE(start_pretrained(test::device(), settings, histories, specs, [](double) { return false; }));
  REQUIRE(start_pretrained(test::device(), settings, histories, specs));

  const Pretrained model = corpus.models(5, {6}).front();
  const nn::ParameterLayout source = nn::next_token_network(corpus.network, 4).layout;
  const nn::ParameterLayout layout = nn::parameter_layout(shape_of(specs[0]).network);
  std::vector<float> expected = layout.initial_weights(6);
  for (const nn::Parameter& entry : source.entries()) {
    if (entry.name.starts_with("next.")) continue;
    std::copy_n(&model.weights[entry.offset], entry.count, &expected[layout.at(entry.name).offset]);
  }
  CHECK((specs[0].initial_weights == expected));
  CHECK((specs[0].initial_weights != layout.initial_weights(6)));
  CHECK((specs[2].initial_weights != expected));
  CHECK(specs[1].initial_weights.size() == expected.size());
}

}  // namespace
}  // namespace barq::agent
