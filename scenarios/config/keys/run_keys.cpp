#include <limits>

#include "config/key_table.hpp"

namespace barq::scenarios {

void add_seed_keys(KeyTable& keys) {
  keys.add("format", BARQ_FIELD(format), rules::whole(1, scenario_format),
           "Whose defaults fill in the keys left out: 1 is barq 0.1's. Run folders and models state theirs.");
  keys.add("seed", BARQ_FIELD(seed), rules::whole(0, std::numeric_limits<std::uint64_t>::max()),
           "Decides every random number; the same seed repeats a run.");
  keys.add("seeds", BARQ_FIELD(seeds), rules::whole(1, max_seeds),
           "Independent agents; the run's policy averages their distributions.");
}

void add_run_keys(KeyTable& keys) {
  using namespace rules;
  keys.add("training.validate_every", BARQ_FIELD(run.validate_every), whole(0, max_updates),
           "Updates between validations, which choose the weights to keep; 0 keeps the last.");
  keys.add("training.patience", BARQ_FIELD(run.patience), whole(0, max_updates),
           "Validations without a new best before an agent stops early; 0 never stops.");
  keys.add("training.checkpoint_every", BARQ_FIELD(run.checkpoint_every), whole(0, max_updates).or_auto(),
           "Updates between checkpoints; auto spends at most 5% of the time on them.");
  keys.add("training.start_from", BARQ_FIELD(run.start_from), path().or_null(),
           "A run folder or model file whose weights the agents start from.");
}

}  // namespace barq::scenarios
