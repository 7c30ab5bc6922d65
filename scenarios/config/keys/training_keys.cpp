#include "barq/nn/names.hpp"
#include "config/key_table.hpp"

namespace barq::scenarios {
namespace {

void add_optimizer_keys(KeyTable& keys) {
  using namespace rules;
  using Kind = nn::OptimizerKind;
  keys.add("training.optimizer", BARQ_FIELD(training.optimizer.kind), choice<Kind>(), "The rule for a step.");
  keys.add("training.learning_rate", BARQ_FIELD(training.optimizer_settings.learning_rate), number(0, 1e30).above_min(),
           "The full rate, before the schedule. With sgd the default is 0.1.");
  keys.derive_default("training.learning_rate", [](Scenario& scenario) {
    if (scenario.training.optimizer.kind == Kind::sgd) scenario.training.optimizer_settings.learning_rate = 0.1F;
  });
  keys.add("training.momentum", BARQ_FIELD(training.optimizer_settings.momentum), number(0, 1).below_max(),
           "SGD's momentum, and Adam's beta1.");
  keys.add("training.beta2", BARQ_FIELD(training.optimizer_settings.beta2), number(0, 1).below_max(), "Adam's beta2.");
  keys.add("training.epsilon", BARQ_FIELD(training.optimizer_settings.epsilon), number(0, 1).above_min(),
           "Adam's epsilon.");
  keys.add("training.weight_decay", BARQ_FIELD(training.optimizer_settings.weight_decay), number(0, 1000),
           "AdamW shrinks the weights by it. Adam and SGD add it to the gradient, and their default is 0.");
  keys.derive_default("training.weight_decay", [](Scenario& scenario) {
    if (scenario.training.optimizer.kind != Kind::adamw) scenario.training.optimizer_settings.weight_decay = 0;
  });
  keys.add("training.clip_norm", BARQ_FIELD(training.optimizer_settings.clip_norm), number(0, 1e30),
           "The largest norm of an agent's gradient; 0 turns clipping off.");
  keys.add("training.accumulate", BARQ_FIELD(training.optimizer.accumulate), whole(1, 100'000),
           "Updates whose gradients are averaged into one step.");
}

void add_schedule_keys(KeyTable& keys) {
  using namespace rules;
  using Kind = nn::ScheduleKind;
  keys.section("training.schedule", "How the learning rate changes.");
  keys.add("training.schedule.kind", BARQ_FIELD(training.optimizer_settings.schedule.kind), choice<Kind>(),
           "How the learning rate changes.");
  keys.add("training.schedule.warmup", BARQ_FIELD(training.optimizer_settings.schedule.warmup), whole(0, max_updates),
           "Updates over which the rate first rises from 0.");
  keys.add("training.schedule.length", BARQ_FIELD(training.optimizer_settings.schedule.length),
           whole(1, max_updates).or_auto(), "The update at which cosine reaches its floor; auto is the last.");
  keys.add("training.schedule.every", BARQ_FIELD(training.optimizer_settings.schedule.every), whole(1, max_updates),
           "Updates between the cuts of step.");
  keys.add("training.schedule.patience", BARQ_FIELD(training.optimizer_settings.schedule.patience),
           whole(0, max_updates), "Validations that may fail to improve before plateau cuts.");
  keys.add("training.schedule.factor", BARQ_FIELD(training.optimizer_settings.schedule.factor),
           number(0, 1).above_min(), "What a cut multiplies the rate by.");
  keys.add("training.schedule.floor", BARQ_FIELD(training.optimizer_settings.schedule.floor), number(0, 1),
           "The least share of the full rate after the warm-up.");
}

}  // namespace

void add_training_keys(KeyTable& keys) {
  using namespace rules;
  using nn::Precision;
  keys.section("training", "How long and how fast the agents learn.");
  keys.add("training.updates", BARQ_FIELD(training.updates), whole(1, max_updates),
           "Batches that each agent learns from.");
  keys.add("training.batch", BARQ_FIELD(training.batch), whole(1, 65'536), "Transitions in an update.");
  keys.add("training.envs", BARQ_FIELD(training.envs), whole(1, 65'536), "Market steps taken per update and agent.");
  keys.add("training.episode", BARQ_FIELD(training.episode), whole(1, max_updates),
           "Steps before a training market starts again, flat, at a random bar.");
  keys.add("training.precision", BARQ_FIELD(training.precision), choice<Precision>(),
           "bf16 is bf16 products with fp32 sums; auto takes it where the device has them.");
  add_optimizer_keys(keys);
  add_schedule_keys(keys);
}

}  // namespace barq::scenarios
