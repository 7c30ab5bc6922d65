#include <algorithm>
#include <cmath>

#include "verdict/parts.hpp"

// Bars are bid prices, and the bid sinks while spreads widen at the daily rollover. Buying then looks profitable, as a
// file records only each bar's lowest spread. A file's time zone is unknown, so every hour is searched.
namespace barq::env {
namespace {

constexpr int day_hours = 24;

struct HourSums {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) { add({1, value, value * value}); }
  void add(const HourSums& other) {
    count += other.count;
    sum += other.sum;
    squares += other.squares;
  }
  double mean() const { return count > 0 ? sum / count : 0; }
  double variance_of_sum() const { return std::max(squares - sum * mean(), 0.0); }
};

struct HourWindow {
  int first = 0;
  int length = 0;

  /// Summer time moves the rollover by an hour.
  HourWindow widened() const { return {first + day_hours - 1, length + 2}; }
  HourWindow others() const { return {first + length, day_hours - length}; }
};

class DayProfile {
 public:
  DayProfile() = default;

  /// Of `value(bar)` over `range`, by the hour in which the bar opens.
  template <class Value>
  DayProfile(const Bars& bars, Range range, const Value& value) {
    for (std::size_t bar = range.begin; bar < range.end; ++bar) {
      hours_.at(second_of_day(bars.time[bar]) / 3600).add(value(bar));
    }
  }

  const HourSums& at(int hour) const { return hours_.at(hour % day_hours); }
  HourSums all() const { return in({0, day_hours}); }
  HourSums in(HourWindow window) const {
    HourSums sums;
    for (int offset = 0; offset < window.length; ++offset) sums.add(at(window.first + offset));
    return sums;
  }

 private:
  std::array<HourSums, day_hours> hours_{};
};

/// How one symbol's market behaves through the day.
class MarketDay {
 public:
  MarketDay(const Bars& bars, Range range, Time bar_seconds) {
    const auto body = [&](std::size_t bar) { return bars.close[bar] / bars.open[bar] - 1; };
    const DayProfile drift(bars, range, body);
    movement_ = {bars, range, [&](std::size_t bar) {
                   return std::abs(body(bar) - drift.at(second_of_day(bars.time[bar]) / 3600).mean());
                 }};
    if (!bars.volume.empty()) volume_ = {bars, range, [&](std::size_t bar) { return bars.volume[bar]; }};
    if (!bars.spread.empty()) spread_ = {bars, range, [&](std::size_t bar) { return bars.spread[bar]; }};

    std::vector<double> spreads;
    for (int hour = 0; hour < day_hours; ++hour) {
      if (drift.at(hour).count > 0.01 * static_cast<double>(range.size())) spreads.push_back(spread_.at(hour).mean());
    }
    std::sort(spreads.begin(), spreads.end());
    wide_spread_ = 1.5 * spreads.at(spreads.size() / 2);
    round_the_clock_ = static_cast<Time>(spreads.size()) * std::max<Time>(bar_seconds, 3600) >= 18 * 3600;
  }

  bool has_wide_spreads(HourWindow window) const {
    const HourWindow near = window.widened();
    for (int offset = 0; offset < near.length; ++offset) {
      if (spread_.at(near.first + offset).mean() > wide_spread_) return true;
    }
    return false;
  }

  /// Some files record no widening, so any hours of a market that never closes will do, but for its busy ones.
  bool may_hold_rollover(HourWindow window) const {
    const bool busy = movement_.in(window).mean() > 1.12 * movement_.all().mean() &&
                      volume_.in(window).mean() >= 0.9 * volume_.all().mean();
    return has_wide_spreads(window) || (round_the_clock_ && !busy);
  }

  /// Mean distances stand for standard deviations, so that one crash does not decide it.
  double variance_share(HourWindow window) const {
    const auto variance = [](const HourSums& sums) { return sums.sum * sums.mean(); };
    const double inside = variance(movement_.in(window));
    return inside > 0 ? inside / (inside + variance(movement_.in(window.others()))) : 0;
  }

 private:
  DayProfile movement_;
  DayProfile volume_;
  DayProfile spread_;
  double wide_spread_ = 0;
  bool round_the_clock_ = false;
};

/// Whether the window has more of the gain than an all-day edge would leave there, by its time or by its variance.
bool stands_out(const DayProfile& gains, HourWindow window, const MarketDay& day) {
  const HourSums inside = gains.in(window);
  const HourSums outside = gains.in(window.others());
  const double time_share = inside.count / (inside.count + outside.count);
  if (inside.sum <= 0 || time_share > 0.36) return false;
  const bool trades_mostly_there = inside.squares > 1.5 * outside.squares;
  if (trades_mostly_there) return true;

  const double due = std::max(time_share, day.variance_share(window));
  const double excess = (1 - due) * inside.sum - due * outside.sum;
  const double error =
      std::sqrt(std::pow(1 - due, 2) * inside.variance_of_sum() + due * due * outside.variance_of_sum());
  // The best of 24 windows must stand out further than the few that are suspect beforehand.
  return excess > (day.has_wide_spreads(window) ? 2.5 : 3) * error;
}

/// The most profitable suspect window. The dip and the recovery take four hours, or two bars where bars are long.
std::optional<HourWindow> suspect_window(const DayProfile& gains, std::span<const MarketDay> days, Time bar_seconds) {
  std::optional<HourWindow> best;
  for (int length = 4; length <= (bar_seconds > 2 * 3600 ? 8 : 4); length += 4) {
    for (int first = 0; first < day_hours; ++first) {
      const HourWindow window{first, length};
      if (gains.at(first).count == 0 || (best && gains.in(window).sum <= gains.in(*best).sum)) continue;
      const auto suspect = [&](const MarketDay& day) {
        return day.may_hold_rollover(window) && stands_out(gains, window, day);
      };
      if (std::any_of(days.begin(), days.end(), suspect)) best = window;
    }
  }
  return best;
}

GainOptions without(HourWindow window) {
  GainOptions options;
  for (int offset = 0; offset < window.length; ++offset)
    options.hours_left_out.set((window.first + offset) % day_hours);
  return options;
}

}  // namespace

std::optional<Concentration> find_concentration(const Basket& basket, const BasketLedger& ledger, const Gains& gains,
                                                Time bar_seconds) {
  std::vector<MarketDay> days;
  for (std::size_t symbol = 0; symbol < basket.size(); ++symbol) {
    const Ledger& own = ledger.symbols[symbol];
    if (!own.trades.empty()) days.emplace_back(basket.market(symbol).bars(), own.range, bar_seconds);
  }
  const Range range{ledger.account.range.begin + 1, ledger.account.range.end};
  std::optional<Concentration> worst;
  // A drift can spread the returns over the day while the rollover alone passes the timing test.
  for (const std::vector<double>* values : {&gains.returns, &gains.timing}) {
    const DayProfile hours(basket.calendar(), range, [&](std::size_t bar) { return (*values)[bar - range.begin]; });
    const std::optional<HourWindow> window = suspect_window(hours, days, bar_seconds);
    if (!window) continue;
    const double confidence = least_confidence(gains_of(basket, ledger, without(window->widened())));
    if (worst && worst->confidence_without <= confidence) continue;
    worst = {window->first, (window->first + window->length) % day_hours, hours.in(*window).sum / hours.all().sum,
             confidence};
  }
  return worst;
}

}  // namespace barq::env
