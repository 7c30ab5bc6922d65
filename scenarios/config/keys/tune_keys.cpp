#include <fmt/format.h>

#include <algorithm>

#include "barq/kernels/error.hpp"
#include "config/conform.hpp"
#include "config/key_table.hpp"

namespace barq::scenarios {
namespace {

constexpr std::size_t max_axes = 32;
constexpr std::size_t max_axis_values = 1000;

/// Checks one value of a searched key as the scenario itself would.
Value tried_value(const std::string& path, const Value& value, const Source& source) {
  const KeyTable& keys = key_table();
  const Conformer conformer(keys.root(), source);
  Scenario scratch;
  keys.apply(scratch, conformer.nest(path, value), source);
  return conformer.conform(conformer.rule_at(path, value.line), value, path);
}

TuneRange read_tune_range(const std::string& path, const Value& given, const Source& source) {
  using namespace rules;
  const Rule rule = record({number(-1e300, 1e300).named("min", true), number(-1e300, 1e300).named("max", true),
                            truth().named("log"), whole(2, max_trials).named("steps")});
  const std::string key = "tune.space." + path;
  const Value value = Conformer(rule, source).conform(rule, given, key);
  for (const char* end : {"min", "max"}) {
    if (!tried_value(path, *value.find(end), source).is_plain()) {
      source.refuse(given.line, key + ": this key takes no numbers; give a list of values.");
    }
  }
  TuneRange range{as_number(*value.find("min")), as_number(*value.find("max"))};
  if (const Value* log = value.find("log")) range.log = log->text == "true";
  if (const Value* steps = value.find("steps")) range.steps = as_whole(*steps);
  if (range.min >= range.max) source.refuse(given.line, key + ": min must be below max.");
  if (range.log && range.min <= 0) source.refuse(given.line, key + ": with log, min must be above 0.");
  return range;
}

void read_axis(std::vector<TuneAxis>& space, const std::string& path, const Value& given, const Source& source) {
  const Rule& rule = Conformer(key_table().root(), source).rule_at(path, given.line);
  if (path == "tune" || path.starts_with("tune.")) source.refuse(given.line, "a search cannot tune its own keys.");
  if (given.is_mapping() && rule.kind == Rule::Kind::record) {
    for (const Value& entry : given.items) read_axis(space, join_path(path, entry.name), entry, source);
    return;
  }
  TuneAxis axis{path};
  if (given.is_mapping()) {
    axis.range = read_tune_range(path, given, source);
  } else if (!given.is_null()) {
    if (given.items.empty() || given.items.size() > max_axis_values) {
      source.refuse(given.line, fmt::format("tune.space.{} must be a list of 1 to {} values, such as [1, 2], or a "
                                            "range, such as {{min: 1, max: 2, steps: 3}}.",
                                            path, max_axis_values));
    }
    for (const Value& item : given.items) {
      std::string value = flow_yaml(tried_value(path, item, source));
      if (std::find(axis.values.begin(), axis.values.end(), value) != axis.values.end()) {
        source.refuse(item.line, fmt::format("tune.space.{} holds {} twice; remove one.", path, excerpt(value)));
      }
      axis.values.push_back(std::move(value));
    }
  }
  auto place = std::find_if(space.begin(), space.end(), [&](const TuneAxis& other) { return other.path == path; });
  if (place != space.end()) place = space.erase(place);
  if (!given.is_null()) space.insert(place, std::move(axis));
  if (space.size() > max_axes) {
    source.refuse(given.line, fmt::format("tune.space has more than {} keys; search fewer.", max_axes));
  }
}

void read_space(Scenario& scenario, const Value& space, const Source& source) {
  if (!space.partial) scenario.tune.space.clear();
  for (const Value& entry : space.items) read_axis(scenario.tune.space, entry.name, entry, source);
}

Value write_space(const Scenario& scenario) {
  Value space = Value::mapping();
  for (const TuneAxis& axis : scenario.tune.space) {
    Value value = axis.range ? Value::mapping() : Value::list();
    for (const std::string& yaml : axis.values) value.items.push_back({.kind = Value::Kind::plain, .text = yaml});
    if (axis.range) {
      value.add("min", to_value(axis.range->min)).add("max", to_value(axis.range->max));
      value.add("log", to_value(axis.range->log));
      if (axis.range->steps) value.add("steps", to_value(*axis.range->steps));
    }
    space.add(axis.path, std::move(value));
  }
  return space;
}

void check_search(const Scenario& scenario) {
  const TuneSpec& tune = scenario.tune;
  if (tune.method == TuneMethod::random && !tune.trials) {
    throw InputError("tune.method is random, so tune.trials must say how many to draw.");
  }
  if (tune.method != TuneMethod::grid && tune.trials) return;
  double trials = 1;
  for (const TuneAxis& axis : tune.space) {
    if (axis.range && !axis.range->steps) {
      throw InputError(
          fmt::format("tune.space.{} needs `steps` in a grid; add it, or draw tune.trials at random.", axis.path));
    }
    trials *= static_cast<double>(axis.range ? *axis.range->steps : axis.values.size());
  }
  if (trials > max_trials) {
    throw InputError(
        fmt::format("tune.space is a grid of {:.6g} trials, past the limit of {}; use fewer values, or "
                    "tune.method random.",
                    trials, max_trials));
  }
}

}  // namespace

void add_verdict_keys(KeyTable& keys) {
  keys.section("verdict", "What the verdict must know beyond this run.");
  keys.add("verdict.prior_trials", BARQ_FIELD(verdict.prior_trials), rules::whole(0, 1'000'000'000),
           "Other tries that were judged on the same bars. Each makes the tests of luck stricter.");
}

void add_tune_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("tune", "The search that `barq tune` makes; other commands ignore it.");
  keys.add("tune.method", BARQ_FIELD(tune.method), choice<TuneMethod>(),
           "Every combination, random draws, or successive halving.");
  keys.add("tune.trials", BARQ_FIELD(tune.trials), whole(1, max_trials).or_null(),
           "Random draws. Halving without it starts from the whole grid.");
  keys.add("tune.factor", BARQ_FIELD(tune.factor), whole(2, 16),
           "Halving keeps one trial in this many, and trains it this many times longer.");
  keys.add("tune.rounds", BARQ_FIELD(tune.rounds), whole(1, 16),
           "Rounds of halving; the last reaches training.updates.");
  keys.add_sourced("tune.space", key_paths(text("a list or a range")),
                   "For each key path, a list of values or a range {min, max, log, steps}.", read_space, write_space);
  keys.require(check_search);
}

}  // namespace barq::scenarios
