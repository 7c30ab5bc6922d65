#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "barq/env/basket.hpp"
#include "barq/env/currency.hpp"
#include "market/fills.hpp"
#include "market/risk_share.hpp"

namespace barq::env {

/// Steps an Account for each symbol through the calendar, phase by phase. Each starts with no money, so that its worth
/// is what its symbol has made; sizes, margin and ruin go by their sum.
class BasketAccount {
 public:
  using Choose = std::function<Action(std::size_t symbol, std::size_t row, Action position)>;

  BasketAccount(const Basket& basket, Range range)
      : basket_(basket),
        calendar_(basket.calendar()),
        period_(bar_period(calendar_)),
        cash_(basket.market(0).rules().cash) {
    result_.account = blank_ledger(range, cash_);
    result_.long_exposure.resize(range.size());
    result_.short_exposure.resize(range.size());
    for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
      const Market& market = basket.market(symbol);
      const Range own = basket.range_of(symbol, range);
      result_.symbols.push_back(blank_ledger(own, cash_));
      if (own.empty()) continue;
      legs_.push_back({symbol, Account(market, own)});
      legs_.back().account.balance_ = 0;
    }
  }

  BasketLedger play(const Choose& choose) && {
    const Range range = result_.account.range;
    if (range.empty()) return std::move(result_);
    learn_risk_before(range.begin);
    for (now_ = range.begin; now_ < range.end && !result_.account.ruin_bar; ++now_) {
      if (now_ > range.begin) step();
      for (Leg& leg : legs_) {
        Account& account = leg.account;
        if (result_.account.ruin_bar || time_of(leg, account.bar()) != calendar_.time[now_]) continue;
        leg.order = allowed_action(account.market_->rules(), choose(leg.symbol, row_of(leg), account.position()));
        ledger_of(leg).decisions[row_of(leg)] = leg.order;
      }
    }
    --now_;
    finish();
    return std::move(result_);
  }

 private:
  struct Leg {
    std::size_t symbol = 0;
    Account account;
    Action order = Action::flat;
    bool moves = false;  ///< It has a bar now.
    double bid = 0;      ///< The latest price and rate.
    double rate = 1;
    double change = 0;  ///< This bar's profit per unit.
    double wanted = 0;  ///< Units to open.

    bool holds() const { return account.position() != Action::flat; }
    double value() const { return account.open_.units * bid * rate; }
  };

  static Time time_of(const Leg& leg, std::size_t bar) { return leg.account.market_->bars().time[bar]; }
  Ledger& ledger_of(const Leg& leg) { return result_.symbols[leg.symbol]; }
  std::size_t row_of(const Leg& leg) const { return leg.account.bar() - result_.symbols[leg.symbol].range.begin; }

  template <typename Term>
  double sum(const Term& term) const {
    double total = 0;
    for (const Leg& leg : legs_) total += term(leg);
    return total;
  }
  double equity() const {
    return cash_ + sum([](const Leg& leg) { return leg.account.worth_at(leg.bid, leg.rate); });
  }
  double margin_floor() const {
    return sum([](const Leg& leg) { return leg.account.margin_floor(); });
  }

  void step() {
    mark_opens();
    const bool ruined_at_open = equity() <= margin_floor();
    if (ruined_at_open) close_all(ExitReason::ruin);
    if (!ruined_at_open) fill_orders();
    const bool ruined_within = !ruined_at_open && ride_bars();
    mark_closes();
    if (ruined_at_open || ruined_within || equity() <= margin_floor()) {
      close_all(ExitReason::ruin);
      result_.account.ruin_bar = now_;
    }
    record();
  }

  void mark_opens() {
    for (Leg& leg : legs_) {
      Account& account = leg.account;
      const Market& market = *account.market_;
      leg.moves = account.bar() + 1 < account.end_ && time_of(leg, account.bar() + 1) == calendar_.time[now_];
      if (leg.moves) {
        leg.change = account.open_next_bar();
        leg.bid = market.bars().open[account.bar()];
        leg.rate = market.open_rate(account.bar());
      } else if (leg.holds() && market.rules().rate) {
        leg.rate = market.rules().rate->at_open(calendar_.time[now_]);
      }
    }
  }

  void mark_closes() {
    for (Leg& leg : legs_) {
      const Market& market = *leg.account.market_;
      if (leg.moves) {
        leg.bid = market.bars().close[leg.account.bar()];
        leg.rate = market.close_rate(leg.account.bar());
      } else if (leg.holds() && market.rules().rate) {
        leg.rate = market.rules().rate->at_close(close_time(calendar_, now_, period_));
      }
    }
  }

  /// Where the margin does not cover all new positions, each is cut by the same share.
  void fill_orders() {
    std::size_t started = 0;
    for (Leg& leg : legs_) {
      started += leg.account.market_->bars().time.front() < calendar_.time[now_] ? 1 : 0;
      if (leg.moves && leg.holds() && leg.order != leg.account.position()) {
        leg.change += leg.account.leave(leg.bid, leg.rate, ExitReason::decision);
      }
    }
    const double funds = equity();
    const Account::Shares shares{1 / static_cast<double>(basket_.size()), risk_.of_each(started)};
    double needed = 0;
    for (Leg& leg : legs_) {
      const bool enters = leg.moves && !leg.holds() && leg.order != Action::flat && funds > 0;
      leg.wanted = enters ? leg.account.wanted_units(leg.order, funds, shares) : -1;
      const std::optional<double>& leverage = leg.account.market_->rules().leverage;
      if (enters && leverage) needed += leg.wanted * leg.account.entry_value(leg.order) / *leverage;
    }
    const double free = std::max(funds - sum([](const Leg& leg) { return leg.account.margin(); }), 0.0);
    for (Leg& leg : legs_) {
      if (leg.wanted >= 0) {
        // Rounding must not cut orders that just use up the margin.
        const bool cut = leg.account.market_->rules().leverage && needed > free * (1 + 1e-12);
        leg.change += leg.account.enter(leg.order, leg.wanted, cut ? leg.wanted * free / needed : leg.wanted);
        if (!leg.holds()) ++ledger_of(leg).unfilled_orders;
      }
      if (leg.moves) ledger_of(leg).positions[row_of(leg)] = leg.account.position();
    }
    const double net = sum([](const Leg& leg) { return direction(leg.account.position()) * leg.value(); });
    if (std::any_of(legs_.begin(), legs_.end(), [](const Leg& leg) { return leg.holds(); })) {
      const std::size_t row = now_ - result_.account.range.begin;
      result_.account.decisions[row - 1] = result_.account.positions[row] = net >= 0 ? Action::buy : Action::sell;
      has_traded_ = true;
    }
  }

  /// Bars do not tell whether the symbols met their worst prices together, so they are taken to. Gives whether that
  /// ruined the account.
  bool ride_bars() {
    const auto at_risk = [](const Leg& leg) {
      return leg.moves && leg.holds() ? leg.account.open_.units * leg.rate * leg.account.deepest_fall() : 0;
    };
    const double risked = sum(at_risk);
    const double spare = std::max(equity() - margin_floor(), 0.0);
    const bool ruined = risked > 0 && risked >= spare;
    for (Leg& leg : legs_) {
      if (!leg.moves) continue;
      Account& account = leg.account;
      note_move(*account.market_, account.bar(), has_traded_ ? account.position() : Action::buy);
      if (!leg.holds()) continue;
      const double ruin = account.gain_at(leg.bid) - account.deepest_fall() * spare / risked;
      leg.change += account.ride_bar(ruined ? ruin : -std::numeric_limits<double>::infinity());
    }
    risk_.end_bar();
    return ruined;
  }

  void note_move(const Market& market, std::size_t bar, Action position) {
    if (bar == 0 || market.volatility(bar - 1) <= 0) return;
    const std::vector<double>& close = market.bars().close;
    risk_.add(direction(position) * (close[bar] / close[bar - 1] - 1) / market.volatility(bar - 1));
  }

  /// Until the first trade, all symbols count as held long.
  void learn_risk_before(std::size_t first) {
    for (std::size_t row = first - std::min(first, RiskShare::memory); row <= first; ++row) {
      for (std::size_t symbol = 0; symbol < basket_.size(); ++symbol) {
        const Range own = basket_.range_of(symbol, {row, row + 1});
        if (!own.empty()) note_move(basket_.market(symbol), own.begin, Action::buy);
      }
      risk_.end_bar();
    }
  }

  void close_all(ExitReason reason) {
    for (Leg& leg : legs_) {
      if (leg.holds()) leg.account.leave(leg.bid, leg.rate, reason);
    }
  }

  void record() {
    const std::size_t row = now_ - result_.account.range.begin;
    const double total = result_.account.equity[row] = equity();
    for (const Leg& leg : legs_) {
      const Account& account = leg.account;
      if (leg.holds()) {
        (account.position() == Action::buy ? result_.long_exposure : result_.short_exposure)[row] +=
            leg.value() / total;
      }
      if (!leg.moves) continue;
      Ledger& ledger = ledger_of(leg);
      ledger.equity[row_of(leg)] = cash_ + account.worth_at(leg.bid, leg.rate);
      ledger.rewards[row_of(leg) - 1] = reward_of(*account.market_, account.bar() - 1, leg.order, leg.change);
    }
  }

  void finish() {
    close_all(ExitReason::end);
    Ledger& whole = result_.account;
    const auto hold_from = [](Ledger& ledger, std::size_t row, double equity) {
      std::fill(ledger.equity.begin() + static_cast<std::ptrdiff_t>(row), ledger.equity.end(), equity);
    };
    hold_from(whole, now_ - whole.range.begin, equity());
    for (Leg& leg : legs_) {
      Ledger& ledger = ledger_of(leg);
      hold_from(ledger, row_of(leg), cash_ + leg.account.balance_);
      if (whole.ruin_bar) ledger.ruin_bar = leg.account.bar();
      whole.unfilled_orders += ledger.unfilled_orders;
      ledger.trades = std::move(leg.account).trades();
      for (Trade& trade : ledger.trades) {
        trade.symbol = leg.symbol;
        Trade& joined = whole.trades.emplace_back(trade);
        joined.entry_bar = basket_.calendar_bar(leg.symbol, trade.entry_bar);
        joined.exit_bar = basket_.calendar_bar(leg.symbol, trade.exit_bar);
      }
    }
    std::sort(whole.trades.begin(), whole.trades.end(), [](const Trade& one, const Trade& other) {
      return std::tie(one.entry_bar, one.symbol) < std::tie(other.entry_bar, other.symbol);
    });
  }

  const Basket& basket_;
  const Bars& calendar_;
  Time period_;
  double cash_;
  std::vector<Leg> legs_;  ///< Of the symbols that have a bar in the range.
  std::size_t now_ = 0;    ///< A bar of the calendar.
  RiskShare risk_;
  bool has_traded_ = false;
  BasketLedger result_;
};

namespace {

template <typename Decision>
BasketLedger play_basket(const Basket& basket, Range range, std::span<const std::vector<Decision>> decisions) {
  if (decisions.size() != basket.size()) {
    throw InputError(
        fmt::format("there are decisions for {} symbols of {}: give a list for each", decisions.size(), basket.size()));
  }
  if (basket.size() == 1) {
    const Ledger ledger = simulate(basket.market(0), range, decisions.front());
    return {ledger, {ledger}};
  }
  if (range.begin > range.end || range.end > basket.calendar().size()) {
    throw InputError(fmt::format("cannot trade from bar {} up to bar {}: give a range within the {} bars", range.begin,
                                 range.end, basket.calendar().size()));
  }
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const std::size_t bars = basket.range_of(symbol, range).size();
    if (decisions[symbol].size() == bars) continue;
    throw InputError(fmt::format("there are {} decisions for {} bars of {}: give one for each bar",
                                 decisions[symbol].size(), bars, basket.name(symbol)));
  }
  return BasketAccount(basket, range).play([&](std::size_t symbol, std::size_t row, Action position) {
    return std::optional<Action>(decisions[symbol][row]).value_or(position);
  });
}

}  // namespace

BasketLedger simulate(const Basket& basket, Range range, std::span<const std::vector<Action>> decisions) {
  return play_basket(basket, range, decisions);
}

BasketLedger simulate(const Basket& basket, Range range,
                      std::span<const std::vector<std::optional<Action>>> decisions) {
  return play_basket(basket, range, decisions);
}

}  // namespace barq::env
