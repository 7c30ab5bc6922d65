#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "barq/kernels/error.hpp"
#include "bench/training_speed.hpp"
#include "config/key_table.hpp"
#include "config/load.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace barq::scenarios {
namespace {

using test::has;

const std::string bars_line = "data: {file: bars.csv}\n";

Scenario scenario_from(const std::string& yaml, std::vector<std::string> settings = {}) {
  return parse_scenario(yaml, "/home/s.yaml", {.settings = std::move(settings)});
}

std::string refusal_of(const std::string& yaml, std::vector<std::string> settings = {}) {
  try {
    scenario_from(yaml, std::move(settings));
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string repeated_text(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

/// Values that the rule allows, where its kind alone says what they are.
std::vector<std::string> values_allowed_by(const Rule& rule) {
  switch (rule.kind) {
    case Rule::Kind::truth:
      return {"true", "false"};
    case Rule::Kind::choice: {
      // A mark, such as ";", is another spelling of a word and reads back as that word.
      std::vector<std::string> words = rule.words;
      std::erase_if(words, [](const std::string& word) { return word.size() == 1; });
      return words;
    }
    case Rule::Kind::whole:
      return {fmt::format("{:.0f}", rule.min), fmt::format("{:.0f}", std::min(rule.max, 1e18))};
    case Rule::Kind::number:
      return {"0.25", "0.75", "3"};
    case Rule::Kind::path:
      return {"/other"};
    default:
      return {};
  }
}

void check_keys_are_apart(const Rule& section, const std::string& path, const Scenario& start, int& checked) {
  for (const Rule& rule : section.parts) {
    const std::string key = join_path(path, rule.name);
    Scenario before = start;
    if (key_table().is_section(key)) {
      set_key(before, key, "{}");
      check_keys_are_apart(rule, key, before, checked);
    }
    for (const std::string& value : values_allowed_by(rule)) {
      const bool in_range =
          rule.kind != Rule::Kind::number || (std::stod(value) > rule.min && std::stod(value) < rule.max);
      if (!in_range || get_key(before, key) == value) continue;
      Scenario after = before;
      set_key(after, key, value);
      std::string changed;
      for (const Difference& difference : differences(before, after))
        changed += difference.path + '=' + difference.after;
      CHECK(changed == fmt::format("{}={}", key, value));
      ++checked;
    }
  }
}

TEST_CASE("Each key holds its values and changes no other key", "[config]") {
  int checked = 0;
  check_keys_are_apart(key_table().root(), "", Scenario{}, checked);
  CHECK(checked > 150);
}

TEST_CASE("A scenario's values reach the libraries' settings", "[config]") {
  const Scenario scenario = load_scenario(test::source_dir() / "tests/scenarios/many_keys.yaml");
  CHECK(scenario.seed == 18446744073709551615U);
  CHECK(scenario.data.file == test::source_dir() / "tests/bars of 2024.csv");
  CHECK(std::get<env::Time>(scenario.split.test) == env::make_time({2024, 3, 1}));
  CHECK(scenario.split.walk_forward->train.months == 12);
  CHECK(scenario.market.size == env::Sizing{env::Sizing::Kind::lots, 0.1});
  CHECK(scenario.market.swap == env::Swap{-7, 2, 22 * 3600, 4});
  CHECK(scenario.market.stop_loss == env::Distance{2, true});
  CHECK(scenario.market.take_profit == env::Distance{0.005, false});
  CHECK(scenario.agent.vmin == -10);
  CHECK(!scenario.agent.vmax);
  CHECK(scenario.agent.target.tau == 0.01);
  CHECK(scenario.agent.replay.capacity == 200'000);
  CHECK(scenario.network.head.hidden == std::vector<std::size_t>{64, 32});
  CHECK(scenario.training.optimizer_settings.learning_rate == 1e-5F);
  REQUIRE(scenario.tune.space.size() == 4);
  CHECK(scenario.tune.space[0].values == std::vector<std::string>{"0", "0.9"});
  CHECK(scenario.tune.space[1].range == TuneRange{0.0001, 0.003, true, 3});
  CHECK(scenario.tune.space[2].values[1] == "{lots: 2}");

  const Scenario again = parse_scenario(to_yaml(scenario), "/elsewhere/scenario.yaml");
  CHECK(to_yaml(again) == to_yaml(scenario));
  CHECK(again.training == scenario.training);
  CHECK(again.market == scenario.market);
  CHECK(again.network == scenario.network);
  CHECK(again.tune == scenario.tune);
}

TEST_CASE("Settings apply in order, over the file", "[config]") {
  const std::string yaml = bars_line + "agent: {gamma: 0.5, atoms: 21}\ntune: {space: {agent.gamma: [0, 0.5]}}";
  const auto value_after = [&](const std::string& path, std::vector<std::string> settings) {
    return get_key(scenario_from(yaml, std::move(settings)), path);
  };
  CHECK(value_after("agent.gamma", {"agent.gamma=0.1", "agent.gamma=0.2"}) == "0.2");
  CHECK(value_after("agent.atoms", {"agent={gamma: 0.1}"}) == "21");
  CHECK(value_after("market.size", {"market.size.lots=2"}) == "{lots: 2}");
  CHECK(value_after("market.stop_loss", {"market.stop_loss.atr=2", "market.stop_loss=null"}) == "null");
  CHECK(value_after("data.file", {"data.synthetic.kind=echo"}) == "null");
  CHECK(value_after("data.file", {"data.file=x.csv"}) == flow_yaml(Value::word(std::filesystem::absolute("x.csv"))));
  CHECK(value_after("tune.space", {"tune.space.agent.atoms=[11]"}) == "{agent.gamma: [0, 0.5], agent.atoms: [11]}");
  CHECK(value_after("tune.space", {"tune.space={agent: {atoms: [11]}}"}) == "{agent.atoms: [11]}");
  CHECK(value_after("tune.space", {"tune.space.agent.gamma=null"}) == "{}");

  const Scenario with_file = parse_scenario("data: {synthetic: {kind: toll}}", "s.yaml", {.data_file = "/a: b.csv"});
  CHECK(with_file.data.file == "/a: b.csv");
  CHECK(!with_file.data.synthetic);
}

TEST_CASE("A synthetic market's commission is only a default", "[config]") {
  const std::string toll = "data: {synthetic: {kind: toll}}\n";
  CHECK(scenario_from(toll).market.commission.rate == 0.0005);
  CHECK(scenario_from(toll + "market: {commission: {rate: 0}}").market.commission.rate == 0);
  CHECK(scenario_from(toll, {"data.synthetic.kind=echo"}).market.commission.rate == 0);
}

TEST_CASE("A refusal names the cause, the place and the mend", "[config]") {
  const std::vector<std::vector<std::string>> cases{
      {"agent:\n  gama: 0.5", "s.yaml, line 3", "'agent.gama'", "nearest key is agent.gamma"},
      {"training:\n  gamma: 0.5", "line 3", "Did you mean agent.gamma?"},
      {"agent.gamma: 0.5", "line 2", "own indented line"},
      {"agent:\n  gamma: 1.5", "line 3", "agent.gamma must be a number", "not '1.5'"},
      {"agent:\n  gamma: 0,5", "decimal point"},
      {"agent: {gamma: 0,5}", "decimal point"},
      {"agent:\n  gamma:0.5", "space after the colon"},
      {"agent:\n  gamma:", "line 3", "not empty"},
      {"agent:\n\tgamma: 0.5", "line 3", "tab"},
      {"agent: {gamma: .nan}", "not '.nan'"},
      {"agent: {gamma: !x 1}", "tag !x"},
      {"agent: {choice: cvr}", "Did you mean cvar?"},
      {"agent:\n  atoms: 11\n  vmin: 2\n  vmax: 1", "line 4", "agent.vmin"},
      {"agent: {atoms: 5.5}", "whole number"},
      {"seeds: 1\nseeds: 2", "line 3", "twice, first on line 2"},
      {"seed: 18446744073709551616", "whole number"},
      {"split: {test: 20%}", "split.test", "0.2"},
      {"split: {validation: 0.5, test: 0.5}", "line 2", "no bars to train on"},
      {"features: {set: candle}", "brackets"},
      {"features: {set: [rsi, rsi]}", "rsi twice"},
      {"market: {size: {lots: 1, units: 1}}", "one of fraction, units, lots or volatility"},
      {"training: {learning_rate: 1e-60}", "line 2", "above 0"},
      {"tune:\n  space:\n    agent.gama: [0]", "line 4", "agent.gamma"},
      {"tune:\n  space:\n    agent.gamma: [0, 7]", "line 4", "not '7'"},
      {"tune: {space: {agent.gamma: {min: 0, max: 0.5}}}", "steps"},
      {"tune: {space: {tune.trials: [1]}}", "its own keys"},
      {"```", "line 2", "Markdown fence"},
      {"seeds: [1", "not valid YAML", "bracket"},
      {"---\nseeds: 2", "line 3", "end of the document"},
      {"a: &a [*a]", "holds it"}};
  for (const auto& parts : cases) {
    const std::string message = refusal_of(bars_line + parts[0]);
    for (std::size_t i = 1; i < parts.size(); ++i) CHECK_THAT(message, has(parts[i]));
  }
  CHECK_THAT(refusal_of(""), has("data.file"));
  CHECK_THAT(refusal_of("time,open\n1,2"), has("barq init"));
  CHECK_THAT(refusal_of("data: {file: a, synthetic: {}}"), has("keep one"));
  CHECK_THAT(refusal_of(bars_line, {"agent.gama=1"}), has("--set agent.gama=1: ") && has("agent.gamma"));
  CHECK_THAT(refusal_of(bars_line, {"seeds"}), has("KEY=VALUE"));
  CHECK_THAT(refusal_of(bars_line, {"seeds.x=1"}), has("seeds has no key 'x'"));
  CHECK_THROWS_WITH(load_scenario("/no/such.yaml"), has("/no/such.yaml") && has("No such file"));
  CHECK_THROWS_WITH(load_scenario(test::source_dir()), has("Is a directory"));
}

TEST_CASE("A scenario past a limit is refused", "[config]") {
  CHECK_THAT(refusal_of(bars_line + std::string(max_yaml_bytes, '#')), has("256 KiB"));
  CHECK_THAT(refusal_of("a: " + std::string(5000, '[')), has("32 levels"));
  CHECK_THAT(refusal_of("a: &a 1\nb: [" + repeated_text("*a,", 101) + "]"), has("100 aliases"));
  std::string laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 10; ++i)
    laughs += fmt::format("a{0}: &a{0} [{1}]\n", i, repeated_text(fmt::format("*a{},", i - 1), 9));
  CHECK_THAT(refusal_of(laughs), has("aliases expanded"));
  for (const std::string key : {"features.window", "agent.atoms", "seeds", "tune.trials"}) {
    CHECK_THAT(refusal_of(bars_line, {key + "=1000000"}), has(key + " must be a whole number"));
  }
  CHECK_THAT(refusal_of(bars_line, {"tune.space.agent.gamma={min: 0, max: 0.5, steps: 1000}",
                                    "tune.space.agent.vmax={min: 1, max: 2, steps: 1000}"}),
             has("past the limit of 100000"));
}

TEST_CASE("A scenario reads the same however an editor saved it", "[config]") {
  const std::string expected = to_yaml(scenario_from(bars_line + "agent: {double_q: false, choice: cvar}"));
  const std::string plain = "data:\n  file: bars.csv\nagent:\n  double_q: false\n  choice: cvar\n";
  std::string utf16 = "\xFF\xFE";
  for (const char c : plain) utf16 += std::string{c, '\0'};
  for (const std::string& yaml :
       {"\xEF\xBB\xBF" + plain, utf16, "---\n" + plain + "market:\n...\n",
        std::string("data:\r\n  file: bars.csv\r\nagent:\r\n  double_q: No\r\n  choice: CVaR"),
        std::string("data:\r  file: ./bars.csv\ragent:\r\xC2\xA0\xC2\xA0"
                    "double_q:\xC2\xA0'false'\r  choice: cvar\r"),
        std::string(R"({"data": {"file": "bars.csv"}, "agent": {"double_q": false, "choice": "cvar"}})")}) {
    CHECK(to_yaml(scenario_from(yaml)) == expected);
  }
}

TEST_CASE("A refused value leaves the scenario as it was", "[config]") {
  Scenario scenario;
  CHECK_THROWS_AS(set_key(scenario, "split", "{validation: 0.3, test: soon}"), InputError);
  CHECK(differences(Scenario{}, scenario).empty());
}

TEST_CASE("The reference workloads are the peers' networks", "[config]") {
  const nn::NetworkSpec attention = reference_workload("attention").network_spec();
  CHECK(attention ==
        nn::NetworkSpec{.window = 32, .features = 15, .encoder = {.width = 64}, .head = {.hidden = {128}}});
  CHECK(reference_workload("mlp").network.encoder == nn::EncoderSpec{.kind = nn::EncoderKind::mlp, .width = 64});
  CHECK(reference_workload("mlp").training.batch == 128);
}

}  // namespace
}  // namespace barq::scenarios
