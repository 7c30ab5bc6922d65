#include "config/key_table.hpp"

namespace barq::scenarios {

void add_feature_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("features", "What the agent sees.");
  keys.add("features.window", BARQ_FIELD(features.window), whole(1, env::max_window), "Bars that one decision sees.");
  keys.add("features.set", BARQ_FIELD(features.set),
           list(words(env::feature_groups()), 0, env::feature_groups().size()).without_repeats(),
           "Groups of features.");
  keys.add("features.extra", BARQ_FIELD(features.extra), list(text("a column's name"), 0, 256).without_repeats(),
           "Further numeric columns of the file.");
  keys.add("features.volatility_scaled", BARQ_FIELD(features.volatility_scaled),
           list(text("a group or an extra column"), 0, 256).without_repeats(),
           "What to divide by trailing volatility.");
  keys.require([](const Scenario& scenario) { env::describe_features(scenario.features); });
}

}  // namespace barq::scenarios
