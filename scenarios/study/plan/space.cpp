#include "study/plan/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>
#include <utility>

#include "barq/kernels/plan.hpp"
#include "barq/kernels/random.hpp"
#include "config/load.hpp"

namespace barq::scenarios {
namespace {

using Combination = std::vector<std::string>;

constexpr std::uint32_t search_purpose = 0x74756E65;
constexpr std::size_t draws_per_trial = 20;
constexpr std::size_t points_without_validation = 20;

/// The value `share` of the way through the axis' range.
std::string range_value(const TuneAxis& axis, double share) {
  const TuneRange& range = *axis.range;
  const double value =
      range.log ? range.min * std::pow(range.max / range.min, share) : std::lerp(range.min, range.max, share);
  if (takes_whole_numbers(axis.path)) return std::to_string(std::llround(value));
  // Ten digits hide the rounding of the line above: 0.3, not 0.30000000000000004.
  const bool nearly_zero = !range.log && std::abs(value) < 1e-12 * (range.max - range.min);
  return fmt::format("{:.10g}", nearly_zero ? 0 : value);
}

/// Empty for a range without steps.
std::vector<std::string> listed_values(const TuneAxis& axis) {
  std::vector<std::string> values = axis.values;
  const std::size_t steps = axis.range ? axis.range->steps.value_or(0) : 0;
  for (std::size_t step = 0; step < steps; ++step) {
    values.push_back(range_value(axis, static_cast<double>(step) / static_cast<double>(steps - 1)));
  }
  std::set<std::string> seen;
  std::erase_if(values, [&](const std::string& value) { return !seen.insert(value).second; });
  return values;
}

std::vector<Combination> grid_combinations(const TuneSpec& tune) {
  std::vector<std::vector<std::string>> axes;
  std::size_t count = 1;
  for (const TuneAxis& axis : tune.space) count *= axes.emplace_back(listed_values(axis)).size();
  std::vector<Combination> combinations(count, Combination(axes.size()));
  for (std::size_t index = 0; index < count; ++index) {
    for (std::size_t axis = axes.size(), rest = index; axis-- > 0; rest /= axes[axis].size()) {
      combinations[index][axis] = axes[axis][rest % axes[axis].size()];
    }
  }
  return combinations;
}

/// Fewer than tune.trials when the space has fewer combinations.
std::vector<Combination> random_combinations(const TuneSpec& tune, std::uint64_t seed) {
  const std::size_t wanted = tune.trials.value_or(0);
  std::vector<std::vector<std::string>> axes;
  axes.reserve(tune.space.size());
  for (const TuneAxis& axis : tune.space) axes.push_back(listed_values(axis));

  kernels::RandomStream random(seed, search_purpose);
  std::set<Combination> seen;
  std::vector<Combination> combinations;
  for (std::size_t draw = 0; draw < wanted * draws_per_trial && combinations.size() < wanted; ++draw) {
    Combination drawn;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const auto choices = static_cast<std::uint32_t>(axes[axis].size());
      drawn.push_back(choices == 0 ? range_value(tune.space[axis], random.uniform())
                                   : axes[axis][random.below(choices)]);
    }
    if (seen.insert(drawn).second) combinations.push_back(std::move(drawn));
  }
  return combinations;
}

bool lies_under(std::string_view path, std::string_view key) {
  return path.starts_with(key) && (path.size() == key.size() || path[key.size()] == '.');
}

void require_searchable(const std::string& path, const Scenario& scenario) {
  const auto refuse = [&](std::string_view reason) {
    throw InputError(fmt::format("tune.space cannot search {}: {}. Take it out of the space.", path, reason));
  };
  if (lies_under(path, "verdict")) refuse("it does not change what an agent learns");
  if (path == "split" || lies_under(path, "split.test") || lies_under(path, "split.walk_forward")) {
    refuse("all trials must hold out the same bars");
  }
  const bool changes_account = lies_under(path, "data") || lies_under(path, "market") || path == "seed";
  if (scenario.split.walk_forward && changes_account) {
    refuse("under split.walk_forward, the winners of all folds trade one account on one history");
  }
}

}  // namespace

std::vector<Trial> expand_space(const Scenario& scenario) {
  check_scenario(scenario);
  const TuneSpec& tune = scenario.tune;
  for (const TuneAxis& axis : tune.space) require_searchable(axis.path, scenario);
  const bool drawn = tune.method == TuneMethod::random || (tune.method == TuneMethod::halving && tune.trials);
  std::vector<Combination> combinations =
      drawn && !tune.space.empty() ? random_combinations(tune, scenario.seed) : grid_combinations(tune);

  Scenario base = scenario;
  base.tune = {};
  std::vector<Trial> trials;
  trials.reserve(combinations.size());
  for (Combination& values : combinations) {
    Trial& trial = trials.emplace_back(Trial{.values = std::move(values), .scenario = base});
    try {
      for (std::size_t axis = 0; axis < tune.space.size(); ++axis) {
        set_key(trial.scenario, tune.space[axis].path, trial.values[axis], "tune.space");
      }
      check_scenario(trial.scenario);
    } catch (const InputError& error) {
      trial.refusal = error.what();
    }
  }
  return trials;
}

std::size_t round_count(const TuneSpec& tune) { return tune.method == TuneMethod::halving ? tune.rounds : 1; }

std::size_t updates_after_round(const TuneSpec& tune, const Scenario& trial, std::size_t round) {
  std::size_t updates = trial.training.updates;
  for (std::size_t later = round + 1; later < round_count(tune); ++later) {
    updates = kernels::ceil_div(updates, tune.factor);
  }
  // Ending on a validation keeps a survivor's training the same as in a plain run.
  return std::min(kernels::round_up(updates, point_interval(trial)), trial.training.updates);
}

std::size_t point_interval(const Scenario& scenario) {
  if (scenario.run.validate_every > 0) return scenario.run.validate_every;
  return std::max<std::size_t>(1, scenario.training.updates / points_without_validation);
}

}  // namespace barq::scenarios
