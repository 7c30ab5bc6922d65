#include <fmt/format.h>

#include "barq/kernels/error.hpp"
#include "config/key_table.hpp"

namespace barq::scenarios {
namespace {

void add_part_key(KeyTable& keys, const std::string& path, env::PartSize env::SplitSettings::*part,
                  std::optional<int> env::SplitSettings::*offset, std::string help) {
  keys.add(
      path, rules::any_of({rules::number(0, 1).below_max(), rules::text("a date")}), std::move(help),
      [part, offset](Scenario& scenario, const Value& value) {
        (scenario.split.*offset).reset();
        if (value.is_plain()) {
          scenario.split.*part = as_number(value);
        } else if (const auto start = env::parse_given_time(value.text)) {
          scenario.split.*part = start->time;
          scenario.split.*offset = start->offset;
        } else {
          throw InputError(
              fmt::format("'{}' is neither a share, such as 0.2, nor a date with the year first, such as "
                          "2024-03-01.",
                          excerpt(value.text)));
        }
      },
      [part, offset](const Scenario& scenario) {
        const double* share = std::get_if<double>(&(scenario.split.*part));
        return share != nullptr ? to_value(*share)
                                : Value::word(env::format_given_time(
                                      {std::get<env::Time>(scenario.split.*part), scenario.split.*offset}));
      });
}

void add_fold_key(KeyTable& keys, const std::string& path, env::Duration env::WalkForward::*length, std::string help) {
  keys.add(
      path, rules::text("a length of time"), std::move(help),
      [length](Scenario& scenario, const Value& value) {
        const auto duration = env::parse_duration(value.text);
        if (!duration) {
          throw InputError(
              fmt::format("'{}' is not a length of time; write a count and a unit, such as 90d, 6w, 3mo "
                          "or 2y.",
                          excerpt(value.text)));
        }
        (*scenario.split.walk_forward).*length = *duration;
      },
      [length](const Scenario& scenario) {
        return Value::word(env::format_duration((*scenario.split.walk_forward).*length));
      });
}

void check_split_order(const Scenario& scenario) {
  const env::PartSize& validation = scenario.split.validation;
  const env::PartSize& test = scenario.split.test;
  if (scenario.split.walk_forward || validation.index() != test.index()) return;
  if (std::holds_alternative<env::Time>(test)) {
    if (validation >= test) throw InputError("split.validation must start before split.test.");
  } else if (std::get<double>(validation) + std::get<double>(test) >= 1) {
    throw InputError("split.validation and split.test leave no bars to train on; their sum must be below 1.");
  }
}

}  // namespace

void add_split_keys(KeyTable& keys) {
  keys.section("split", "Three parts in time order: train, validation and test.");
  add_part_key(keys, "split.validation", &env::SplitSettings::validation, &env::SplitSettings::validation_offset,
               "The part that chooses checkpoints and trials: its share of the bars, or its start.");
  add_part_key(keys, "split.test", &env::SplitSettings::test, &env::SplitSettings::test_offset,
               "The held-out part: its share of the bars, or its start.");
  keys.add("split.embargo", BARQ_FIELD(split.embargo), rules::whole(0, 10'000'000).or_auto(),
           "Bars left unused between the parts; auto is the window.");
  keys.optional_section("split.walk_forward", BARQ_FIELD(split.walk_forward),
                        "Many folds in place of one split; their test parts join into one curve.");
  add_fold_key(keys, "split.walk_forward.train", &env::WalkForward::train, "Each fold's training part.");
  add_fold_key(keys, "split.walk_forward.validation", &env::WalkForward::validation, "Each fold's validation part.");
  add_fold_key(keys, "split.walk_forward.test", &env::WalkForward::test,
               "Each fold's test part, and the step between folds.");
  keys.add("split.walk_forward.anchored", BARQ_FIELD(split.walk_forward->anchored), rules::truth(),
           "Whether every fold trains from the first bar.");
  keys.require(check_split_order);
}

}  // namespace barq::scenarios
