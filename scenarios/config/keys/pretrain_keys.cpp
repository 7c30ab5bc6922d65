#include "barq/kernels/error.hpp"
#include "config/key_table.hpp"

namespace barq::scenarios {

void add_pretrain_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("training.pretrain", "First teaches the encoder to predict the next bar's token, on the training part.");
  keys.add("training.pretrain.updates", BARQ_FIELD(pretrain.updates), whole(0, max_updates),
           "Batches of pretraining; 0 turns it off.");
  keys.add("training.pretrain.batch", BARQ_FIELD(pretrain.batch), whole(1, 65'536), "Windows in a batch.");
  keys.add("training.pretrain.learning_rate", BARQ_FIELD(pretrain.learning_rate), number(0, 1e30).above_min(),
           "AdamW's highest rate; it then falls along a cosine.");
  keys.add("training.pretrain.move_bins", BARQ_FIELD(pretrain.move_bins), whole(2, 64),
           "Equally common sizes of the move from close to close that tokens tell apart.");
  keys.add("training.pretrain.shadow_bins", BARQ_FIELD(pretrain.shadow_bins), whole(1, 8),
           "Likewise for each of the two shadows.");
  keys.require([](const Scenario& scenario) {
    if (scenario.pretrain.updates == 0 || scenario.run.start_from.empty()) return;
    throw InputError("training.pretrain.updates and training.start_from both set the first weights. Remove one");
  });
}

}  // namespace barq::scenarios
