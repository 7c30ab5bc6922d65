#include "settings.hpp"

#include <nanobind/stl/string.h>

#include <cmath>
#include <functional>
#include <map>

namespace barq::python {
namespace {

namespace nb = nanobind;

/// A value with the key path that errors name.
struct Given {
  nb::handle value;
  std::string path;

  std::string text() const { return nb::str(value).c_str(); }
  bool is_unset() const { return value.is_none() || (nb::isinstance<nb::str>(value) && text() == "auto"); }

  [[noreturn]] void refuse(const std::string& wanted) const {
    throw InputError(path + " is " + nb::repr(value).c_str() + ". Give " + wanted);
  }
};

using Reader = std::function<void(const Given&)>;

/// Calls `visit` with each key of a dictionary and its value.
void for_each_entry(const Given& given, const std::function<void(const std::string&, const Given&)>& visit) {
  if (!nb::isinstance<nb::dict>(given.value)) given.refuse("a dictionary");
  for (const auto& [key, value] : nb::borrow<nb::dict>(given.value)) {
    const std::string name = nb::str(key).c_str();
    visit(name, {value, given.path.empty() ? name : given.path + "." + name});
  }
}

template <typename Value>
std::string names_of(const std::map<std::string, Value>& table) {
  std::string names;
  for (const auto& entry : table) names += (names.empty() ? "" : ", ") + entry.first;
  return names;
}

void read_keys(const Given& given, const std::map<std::string, Reader>& readers) {
  for_each_entry(given, [&](const std::string& name, const Given& entry) {
    const auto reader = readers.find(name);
    if (reader == readers.end()) throw InputError(entry.path + " is not a key. The keys are " + names_of(readers));
    reader->second(entry);
  });
}

template <typename Value>
Value one_of(const Given& given, const std::map<std::string, Value>& choices) {
  const auto choice = choices.find(given.text());
  if (choice == choices.end()) given.refuse("one of " + names_of(choices));
  return choice->second;
}

/// Text counts too, since PyYAML reads 1e-5 as text.
std::optional<double> as_number(const Given& given) {
  if (nb::isinstance<nb::bool_>(given.value)) return std::nullopt;
  const auto number = nb::steal(PyNumber_Float(given.value.ptr()));
  if (number.is_valid()) return nb::cast<double>(number);
  PyErr_Clear();
  return std::nullopt;
}

void read(const Given& given, double& field) {
  const std::optional<double> number = as_number(given);
  if (!number || !std::isfinite(*number)) given.refuse("a number");
  field = *number;
}

template <typename Whole>
requires std::is_same_v<Whole, int> || std::is_same_v<Whole, std::size_t>
void read(const Given& given, Whole& field) {
  const double number = as_number(given).value_or(-1);
  if (!(number >= 0 && number <= 1e9) || number != std::floor(number)) given.refuse("a whole number from 0 to 1e9");
  field = static_cast<Whole>(number);
}

void read(const Given& given, bool& field) {
  if (!nb::isinstance<nb::bool_>(given.value)) given.refuse("True or False");
  field = nb::cast<bool>(given.value);
}

void read(const Given& given, std::string& field) { field = given.is_unset() ? "" : given.text(); }

void read(const Given& given, char& field) {
  const std::string text = given.is_unset() ? std::string(1, '\0') : given.text();
  if (text.size() != 1) given.refuse("one character");
  field = text.front();
}

void read(const Given& given, std::vector<std::string>& field) {
  if (!nb::isinstance<nb::list>(given.value) && !nb::isinstance<nb::tuple>(given.value))
    given.refuse("a list of names");
  field.clear();
  for (const nb::handle name : given.value) field.emplace_back(nb::str(name).c_str());
}

void read(const Given& given, std::map<std::string, std::string>& field) {
  if (given.is_unset()) return;
  for_each_entry(given, [&](const std::string& name, const Given& entry) {
    if (!entry.is_unset()) field[name] = entry.text();
  });
}

void read(const Given& given, env::Duration& field) {
  const auto duration = env::parse_duration(given.text());
  if (!duration) given.refuse("a length of time, such as '4h', '3mo' or 'H1'");
  field = *duration;
}

env::Time as_time(const Given& given, std::optional<env::Time> (*parse)(std::string_view)) {
  const auto time = parse(given.text());
  if (!time) given.refuse("a date with the year first, such as '2024-03-01'");
  return *time;
}

void read(const Given& given, env::PartSize& field) {
  const std::optional<double> share = as_number(given);
  field = share ? env::PartSize(*share) : env::PartSize(as_time(given, env::parse_time));
}

void read(const Given& given, env::RewardKind& field) {
  using enum env::RewardKind;
  field = one_of<env::RewardKind>(
      given, {{"net_return", net_return}, {"volatility_scaled", volatility_scaled}, {"candle", candle}});
}

template <typename Field>
Reader into(Field& field);

/// For a dictionary that must hold exactly one of the keys.
void read_one_key(const Given& given, const std::map<std::string, Reader>& readers) {
  read_keys(given, readers);
  if (nb::len(given.value) != 1) given.refuse("one of the keys " + names_of(readers));
}

void read(const Given& given, env::Sizing& field) {
  const auto sized_by = [&](env::Sizing::Kind kind) {
    return [&field, kind](const Given& amount) {
      field.kind = kind;
      read(amount, field.amount);
    };
  };
  using enum env::Sizing::Kind;
  read_one_key(given, {{"fraction", sized_by(fraction)}, {"units", sized_by(units)}, {"lots", sized_by(lots)}});
}

void read(const Given& given, env::Distance& field) {
  field.in_atr = nb::isinstance<nb::dict>(given.value);
  if (!field.in_atr) return read(given, field.amount);
  read_one_key(given, {{"atr", into(field.amount)}});
}

void read(const Given& given, env::Commission& field) {
  read_keys(given, {{"rate", into(field.rate)}, {"per_lot", into(field.per_lot)}});
}

void read(const Given& given, env::Swap& field) {
  const auto rollover = [&](const Given& clock) {
    const auto second = env::parse_time("1970-01-01 " + clock.text());
    if (!second || clock.text().find(':') == std::string::npos)
      clock.refuse("a time of day in quotes, such as '22:00'");
    field.rollover = static_cast<int>(*second);
  };
  const auto triple = [&](const Given& day) {
    field.triple.reset();
    if (day.value.is_none()) return;
    field.triple = one_of<int>(day, {{"monday", 0}, {"tuesday", 1}, {"wednesday", 2}, {"thursday", 3}, {"friday", 4}});
  };
  read_keys(
      given,
      {{"long", into(field.long_rate)}, {"short", into(field.short_rate)}, {"rollover", rollover}, {"triple", triple}});
}

void read(const Given& given, env::WalkForward& field) {
  read_keys(given, {{"train", into(field.train)},
                    {"validation", into(field.validation)},
                    {"test", into(field.test)},
                    {"anchored", into(field.anchored)}});
}

template <typename Field>
void read(const Given& given, std::optional<Field>& field) {
  field.reset();
  if (!given.is_unset()) read(given, field.emplace());
}

template <typename Field>
Reader into(Field& field) {
  return [&field](const Given& given) { read(given, field); };
}

Reader section(std::map<std::string, Reader> readers) {
  return [readers = std::move(readers)](const Given& given) {
    if (!given.value.is_none()) read_keys(given, readers);
  };
}

}  // namespace

env::ReadOptions read_options(const nb::dict& arguments) {
  env::ReadOptions options;
  const auto bound = [](std::optional<env::Time>& field, auto* parse) {
    return [&field, parse](const Given& given) {
      if (!given.is_unset()) field = as_time(given, parse);
    };
  };
  read_keys({arguments, ""}, {{"columns", into(options.columns)},
                              {"time_format", into(options.time_format)},
                              {"time_zone", into(options.time_zone)},
                              {"to_time_zone", into(options.to_time_zone)},
                              {"encoding", into(options.encoding)},
                              {"separator", into(options.separator)},
                              {"decimal", into(options.decimal)},
                              {"strict", into(options.strict)},
                              {"adjusted", into(options.adjusted)},
                              {"resample", into(options.resample)},
                              {"start", bound(options.from, env::parse_time)},
                              {"end", bound(options.to, env::parse_end_time)},
                              {"extra", into(options.extra)}});
  return options;
}

MarketSettings market_settings(const nb::dict& sections) {
  MarketSettings settings;
  auto& [features, split, market, reward] = settings;
  read_keys({sections, ""}, {{"features", section({{"window", into(features.window)},
                                                   {"set", into(features.set)},
                                                   {"extra", into(features.extra)},
                                                   {"volatility_scaled", into(features.volatility_scaled)}})},
                             {"split", section({{"validation", into(split.validation)},
                                                {"test", into(split.test)},
                                                {"embargo", into(split.embargo)},
                                                {"walk_forward", into(split.walk_forward)}})},
                             {"market", section({{"cash", into(market.cash)},
                                                 {"size", into(market.size)},
                                                 {"contract_size", into(market.contract_size)},
                                                 {"spread", into(market.spread)},
                                                 {"min_spread", into(market.min_spread)},
                                                 {"point", into(market.point)},
                                                 {"commission", into(market.commission)},
                                                 {"slippage", into(market.slippage)},
                                                 {"swap", into(market.swap)},
                                                 {"leverage", into(market.leverage)},
                                                 {"stop_out", into(market.stop_out)},
                                                 {"stop_loss", into(market.stop_loss)},
                                                 {"take_profit", into(market.take_profit)},
                                                 {"long_only", into(market.long_only)}})},
                             {"reward", section({{"kind", into(reward.kind)},
                                                 {"volatility_period", into(reward.volatility_period)},
                                                 {"right", into(reward.right)},
                                                 {"wrong", into(reward.wrong)},
                                                 {"flat", into(reward.flat)}})}});
  return settings;
}

}  // namespace barq::python
