#include <limits>

#include "config/key_table.hpp"

namespace barq::scenarios {

void add_synthetic_keys(KeyTable& keys) {
  using namespace rules;
  using Kind = env::SyntheticKind;
  keys.switched_section(
      "data.synthetic", "A made-up market with a known rule, in place of a file.",
      [](Scenario& scenario, const Value& value) {
        DataSettings& data = scenario.data;
        if (value.is_null()) return data.synthetic.reset();
        if (!data.synthetic) data.synthetic.emplace();
        data.file.clear();
        data.files.clear();
      },
      [](const Scenario& scenario) { return scenario.data.synthetic ? Value::mapping() : Value{}; });
  keys.add("data.synthetic.kind", BARQ_FIELD(data.synthetic->kind), choice<Kind>(), "The market's rule.");
  keys.add("data.synthetic.bars", BARQ_FIELD(data.synthetic->bars), whole(2, env::max_synthetic_bars),
           "Hourly bars to make.");
  keys.add("data.synthetic.seed", BARQ_FIELD(data.synthetic->seed),
           whole(0, std::numeric_limits<std::uint64_t>::max()).or_auto(), "The market's seed; auto is the scenario's.");
  keys.add("data.synthetic.noise", BARQ_FIELD(data.synthetic->noise), number(0.01, 500),
           "The standard deviation of a bar's return, in basis points.");
  keys.add("data.synthetic.drift", BARQ_FIELD(data.synthetic->drift), number(-500, 500).or_auto(),
           "Basis points a bar; auto is the kind's own.");
  keys.add("data.synthetic.lag", BARQ_FIELD(data.synthetic->lag), whole(1, env::max_window).or_auto(),
           "How many bars back echo, recall and faint look; auto is the kind's own.");
  keys.add("data.synthetic.regime", BARQ_FIELD(data.synthetic->regime), number(1, 1e9),
           "The mean length of a toll regime, in bars.");
  keys.add("data.synthetic.crash_size", BARQ_FIELD(data.synthetic->crash_size), number(0, 5000),
           "A crash's fall, in basis points.");
  keys.add("data.synthetic.crash_chance", BARQ_FIELD(data.synthetic->crash_chance), number(0, 1),
           "The chance of a crash on each bar.");
  keys.add("data.synthetic.sharpe", BARQ_FIELD(data.synthetic->sharpe), number(0, 10),
           "The annual Sharpe ratio of faint's edge, before costs.");
  keys.derive_default("market.commission.rate", [](Scenario& scenario) {
    if (const auto& market = scenario.data.synthetic)
      scenario.market.commission.rate = synthetic_commission(market->kind);
  });
  keys.require([](const Scenario& scenario) {
    if (scenario.data.synthetic) env::validate(*scenario.data.synthetic);
  });
}

}  // namespace barq::scenarios
