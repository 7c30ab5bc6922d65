#include <fmt/format.h>

#include <algorithm>

#include "barq/kernels/error.hpp"
#include "config/key_table.hpp"

namespace barq::scenarios {
namespace {

constexpr double most_money = 1e15;
constexpr double widest_distance = 1e12;

void add_size_key(KeyTable& keys) {
  using namespace rules;
  using Kind = env::Sizing::Kind;
  const Rule kinds = choice<Kind>(
      {{"fraction", Kind::fraction}, {"units", Kind::units}, {"lots", Kind::lots}, {"volatility", Kind::volatility}});
  keys.add(
      "market.size",
      one_field_of({number(0, 10'000).above_min().named("fraction"), number(0, most_money).above_min().named("units"),
                    number(0, most_money).above_min().named("lots"), number(0, 5).above_min().named("volatility")})
          .or_auto(),
      "Each new position's value as a fraction of the equity, or its units or lots; or the account's yearly "
      "volatility. "
      "auto is the whole equity, in equal parts among the symbols.",
      [kinds](Scenario& scenario, const Value& value) {
        scenario.market.size = {Kind::split};
        for (const Value& amount : value.items) {
          scenario.market.size = {static_cast<Kind>(code_of(kinds, amount.name)), as_number(amount)};
        }
      },
      [kinds](const Scenario& scenario) {
        const env::Sizing& size = scenario.market.size;
        if (size.kind == Kind::split) return Value::word("auto");
        return Value::mapping(word_of(kinds, static_cast<int>(size.kind)), to_value(size.amount));
      });
}

void add_distance_key(KeyTable& keys, const std::string& path, std::optional<env::Distance> env::MarketRules::*field,
                      std::string help) {
  using namespace rules;
  keys.add(
      path,
      any_of({number(0, widest_distance).above_min(), one_field_of({number(0, 1000).above_min().named("atr")})})
          .or_null(),
      std::move(help),
      [field](Scenario& scenario, const Value& value) {
        const bool in_atr = value.is_mapping();
        (scenario.market.*field).reset();
        if (!value.is_null())
          scenario.market.*field = env::Distance{as_number(in_atr ? value.items.front() : value), in_atr};
      },
      [field](const Scenario& scenario) {
        const auto& distance = scenario.market.*field;
        if (!distance) return Value{};
        return distance->in_atr ? Value::mapping("atr", to_value(distance->amount)) : to_value(distance->amount);
      });
}

void read_rollover(Scenario& scenario, const Value& value) {
  const auto time = env::parse_time("1970-01-01 " + value.text);
  if (!time || *time < 0 || *time >= env::seconds_per_day || value.text.find(':') == std::string::npos) {
    throw InputError(fmt::format("'{}' is not a time of day; write it as \"22:00\".", excerpt(value.text)));
  }
  scenario.market.swap.rollover = static_cast<int>(*time);
}

Value write_rollover(const Scenario& scenario) {
  const int second = scenario.market.swap.rollover;
  return Value::word(fmt::format("{:02}:{:02}", second / 3600, second / 60 % 60) +
                     (second % 60 == 0 ? "" : fmt::format(":{:02}", second % 60)));
}

void add_swap_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("market.swap", "What holding a position overnight pays.");
  keys.add("market.swap.long", BARQ_FIELD(market.swap.long_rate), number(-most_money, most_money),
           "For a long position; negative is a charge.");
  keys.add("market.swap.short", BARQ_FIELD(market.swap.short_rate), number(-most_money, most_money),
           "The same for a short position.");
  keys.add("market.swap.unit", BARQ_FIELD(market.swap.unit), choice<env::SwapUnit>(),
           "Money per lot and night, points a night, or percent of the position's value in 360 nights.");
  keys.add("market.swap.rollover", text("a time of day"), "When swap is paid, on the bars' clock.", read_rollover,
           write_rollover);
  const Rule days = choice<int>({{"monday", 0}, {"tuesday", 1}, {"wednesday", 2}, {"thursday", 3}, {"friday", 4}});
  keys.add(
      "market.swap.triple", days.or_null(),
      "The day whose night counts three times; null counts all seven nights once.",
      [days](Scenario& scenario, const Value& value) {
        scenario.market.swap.triple = value.is_null() ? std::nullopt : std::optional(code_of(days, value.text));
      },
      [days](const Scenario& scenario) {
        const auto day = scenario.market.swap.triple;
        return day ? Value::word(word_of(days, *day)) : Value{};
      });
}

void add_cost_keys(KeyTable& keys) {
  using namespace rules;
  keys.add("market.spread", BARQ_FIELD(market.spread), number(0, widest_distance).or_auto(),
           "A price distance; auto is the file's column in points if it has one, else 0.");
  keys.add("market.min_spread", BARQ_FIELD(market.min_spread), number(0, widest_distance),
           "A floor for the spread, as a price distance.");
  keys.add("market.point", BARQ_FIELD(market.point), number(0, widest_distance).above_min().or_auto(),
           "The price distance of one point; auto comes from the prices' decimals.");
  keys.section("market.commission", "Paid on each side of a trade.");
  keys.add("market.commission.rate", BARQ_FIELD(market.commission.rate), number(0, 1).below_max(),
           "A share of the traded value, on each side. A synthetic market has its own default.");
  keys.add("market.commission.per_lot", BARQ_FIELD(market.commission.per_lot), number(0, most_money),
           "Money per lot, on each side.");
  keys.add("market.slippage", BARQ_FIELD(market.slippage), number(0, widest_distance),
           "A price distance against the trader, on every fill.");
  add_swap_keys(keys);
}

void add_reward_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("reward", "What the agent learns to earn.");
  keys.add("reward.kind", BARQ_FIELD(reward.kind), choice<env::RewardKind>(),
           "Basis points after costs, the same in trailing standard deviations, or weights on the next bar's body.");
  keys.add("reward.volatility_period", BARQ_FIELD(reward.volatility_period), whole(2, 10'000),
           "Bars in the standard deviation of volatility_scaled.");
  keys.add("reward.right", BARQ_FIELD(reward.right), number(-1000, 1000), "The candle weight on the body's side.");
  keys.add("reward.wrong", BARQ_FIELD(reward.wrong), number(-1000, 1000), "The candle weight against the body.");
  keys.add("reward.flat", BARQ_FIELD(reward.flat), number(-1000, 1000), "The candle weight out of the market.");
  keys.require([](const Scenario& scenario) { env::validate(scenario.reward); });
}

}  // namespace

void add_market_keys(KeyTable& keys) {
  using namespace rules;
  keys.section("market", "The account and the broker's terms.");
  keys.add("market.cash", BARQ_FIELD(market.cash), number(0, most_money).above_min(), "The starting equity.");
  add_size_key(keys);
  keys.in_format_1("market.size", "{fraction: 1}");
  keys.add("market.contract_size", BARQ_FIELD(market.contract_size), number(0, most_money).above_min(),
           "Units in a lot, whatever the sizing: 100000 for FX.");
  keys.add("market.lot_step", BARQ_FIELD(market.lot_step), number(0, most_money),
           "Sizes are rounded down to a multiple of this many lots; 0 leaves them.");
  add_cost_keys(keys);
  keys.add("market.leverage", BARQ_FIELD(market.leverage), number(0, 10'000).above_min().or_null(),
           "Caps a position's value at this multiple of the equity. Without it, ruin is equity at or below 0.");
  keys.add("market.stop_out", BARQ_FIELD(market.stop_out), number(0, 1),
           "With leverage, ruin is equity at or below this share of the margin.");
  add_distance_key(keys, "market.stop_loss", &env::MarketRules::stop_loss,
                   "A price distance from the entry, or a multiple of the average true range.");
  add_distance_key(keys, "market.take_profit", &env::MarketRules::take_profit, "Likewise, for the target.");
  keys.add("market.long_only", BARQ_FIELD(market.long_only), truth(), "Whether sell is taken as flat.");
  keys.require([](const Scenario& scenario) { env::validate(scenario.market); });
  add_symbol_keys(keys);
  add_reward_keys(keys);
}

}  // namespace barq::scenarios
