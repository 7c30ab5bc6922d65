#include "barq/env/synthetic.hpp"

#include "barq/kernels/random.hpp"
#include "market/faint_trend.hpp"
#include "market/require.hpp"

namespace barq::env {
namespace {

constexpr std::uint32_t synthetic_purpose = 0x53594E54;

struct KindDefaults {
  double drift;
  std::size_t lag;
  double commission;
};

const KindDefaults& defaults_of(SyntheticKind kind) {
  static constexpr std::array<KindDefaults, 6> table{
      {{2.5, 1, 5e-4}, {3, 5, 0}, {2, 12, 0}, {4, 1, 0}, {0, 1, 1e-4}, {0, 24, 2e-5}}};
  return table.at(static_cast<std::size_t>(kind));
}

/// What a market's rule adds to one bar, in basis points.
struct RuleEffect {
  double move = 0;
  double tail = 0;   ///< positive lengthens the lower shadow, negative the upper
  double noise = 1;  ///< this bar's deviation over the usual one
};

/// The hidden state of a synthetic market.
class HiddenRule {
 public:
  explicit HiddenRule(const SyntheticSettings& settings)
      : settings_(settings),
        drift_(settings.drift.value_or(defaults_of(settings.kind).drift)),
        lag_(settings.lag.value_or(defaults_of(settings.kind).lag)),
        marker_age_(lag_),
        trend_(settings.sharpe, lag_) {}

  /// The mean move of the bar that follows `bars`. Everything it reads shows in them.
  double expected_move(const Bars& bars) const {
    if (settings_.kind == SyntheticKind::noise) return drift_;
    if (settings_.kind == SyntheticKind::faint) return drift_ + settings_.noise * trend_.drift();
    if (settings_.kind == SyntheticKind::crash) {
      return (1 - settings_.crash_chance) * drift_ - settings_.crash_chance * settings_.crash_size;
    }
    if (settings_.kind != SyntheticKind::echo) return sign_ * drift_;
    if (bars.size() < lag_) return 0;
    const std::size_t source = bars.size() - lag_;
    return bars.close[source] >= bars.open[source] ? drift_ : -drift_;
  }

  RuleEffect next(const Bars& bars, kernels::RandomStream& random) {
    const double move = expected_move(bars);
    const double chance = random.uniform();
    const double coin = random.uniform() < 0.5 ? 1 : -1;
    switch (settings_.kind) {
      case SyntheticKind::toll:
        if (sign_ == 0) sign_ = coin;
        if (chance * settings_.regime < 1) sign_ = -sign_;
        return {move, sign_ * settings_.noise};
      case SyntheticKind::recall:
        if (++marker_age_ < lag_ && chance * static_cast<double>(lag_) >= 1.5) return {move};
        marker_age_ = 0;
        sign_ = coin;
        return {move, 3 * sign_ * settings_.noise};
      case SyntheticKind::crash:
        return {chance < settings_.crash_chance ? -settings_.crash_size : drift_};
      case SyntheticKind::faint:
        return {.move = move, .noise = trend_.draw_deviation(bars.size() % 24, random)};
      default:
        return {move};
    }
  }

  /// Takes in the newest bar's body, in basis points.
  void observe(double body) {
    if (settings_.kind == SyntheticKind::faint) trend_.observe(body / settings_.noise);
  }

  /// A faint drift pays a trade only when it is clear, so until then the trader stays as before.
  Action informed(const Bars& bars, Action before) const {
    const double expected = expected_move(bars);
    const double band = settings_.kind == SyntheticKind::faint ? settings_.noise * trend_.usual_drift() / 2 : 0;
    if (std::abs(expected) < band) return before;
    return expected > 0 ? Action::buy : (expected < 0 ? Action::sell : Action::flat);
  }

 private:
  SyntheticSettings settings_;
  double drift_;
  std::size_t lag_;
  std::size_t marker_age_;
  double sign_ = 0;
  FaintTrend trend_;
};

Time weekday_hour(std::size_t bar) {
  constexpr std::size_t hours_a_week = 5 * 24;
  const auto hours = static_cast<Time>(bar / hours_a_week * 7 * 24 + bar % hours_a_week);
  return make_time({2020, 1, 6}) + hours * 3600;
}

/// A shadow's length in basis points. A random walk's is that of a Brownian bridge, so that no stop or target has an
/// edge in it either. The others' are short, so that a marked shadow is never mistaken.
double plain_shadow(SyntheticKind kind, double noise, double body, double uniform) {
  if (kind != SyntheticKind::noise && kind != SyntheticKind::faint) return 0.5 * noise * uniform;
  return (std::sqrt(body * body - 2 * noise * noise * std::log(uniform)) - std::abs(body)) / 2;
}

double on_synthetic_grid(double price) { return std::round(price * 1e5) / 1e5; }

}  // namespace

std::string_view to_string(SyntheticKind kind) { return names_of(kind).at(static_cast<std::size_t>(kind)); }

double synthetic_commission(SyntheticKind kind) { return defaults_of(kind).commission; }

void validate(const SyntheticSettings& settings) {
  require_setting(settings.bars >= 2 && settings.bars <= max_synthetic_bars, "data.synthetic.bars",
                  static_cast<double>(settings.bars), fmt::format("from 2 to {}", max_synthetic_bars));
  require_setting(settings.noise >= 0.01 && settings.noise <= 500, "data.synthetic.noise", settings.noise,
                  "from 0.01 to 500 basis points");
  if (const auto drift = settings.drift) {
    require_setting(std::abs(*drift) <= 500, "data.synthetic.drift", *drift, "from -500 to 500 basis points");
  }
  if (const auto lag = settings.lag) {
    require_setting(*lag >= 1 && *lag <= 10000, "data.synthetic.lag", static_cast<double>(*lag),
                    "from 1 to 10000 bars");
  }
  require_setting(settings.regime >= 1, "data.synthetic.regime", settings.regime, "1 bar or more");
  require_setting(settings.crash_size >= 0 && settings.crash_size <= 5000, "data.synthetic.crash_size",
                  settings.crash_size, "from 0 to 5000 basis points");
  require_setting(settings.crash_chance >= 0 && settings.crash_chance <= 1, "data.synthetic.crash_chance",
                  settings.crash_chance, "from 0 to 1");
  require_setting(settings.sharpe >= 0 && settings.sharpe <= 10, "data.synthetic.sharpe", settings.sharpe,
                  "from 0 to 10");
}

SyntheticMarket make_synthetic(const SyntheticSettings& settings, std::uint64_t seed) {
  validate(settings);
  kernels::RandomStream random(settings.seed.value_or(seed), synthetic_purpose);
  HiddenRule rule(settings);
  SyntheticMarket market{.bars = {.point = 1e-5}};
  Bars& bars = market.bars;
  bars.time.reserve(settings.bars);
  for (auto* column : {&bars.open, &bars.high, &bars.low, &bars.close, &bars.volume}) column->reserve(settings.bars);

  double open = 100;
  for (std::size_t bar = 0; bar < settings.bars; ++bar) {
    const RuleEffect effect = rule.next(bars, random);
    const double noise = settings.noise * effect.noise;
    const double body = effect.move + noise * random.normal();
    const double close = on_synthetic_grid(open * (1 + 1e-4 * body));
    // Below these bounds the price grid would swallow the moves; above them a float would not hold the price.
    if (close < 0.01 || close > 1e30) {
      throw InputError(
          fmt::format("the {} market's price has drifted to {:g} after {} bars: lower data.synthetic.bars, "
                      "data.synthetic.drift or data.synthetic.noise",
                      to_string(settings.kind), close, bar));
    }
    const double upper = plain_shadow(settings.kind, noise, body, random.uniform()) + std::max(-effect.tail, 0.0);
    const double lower = plain_shadow(settings.kind, noise, body, random.uniform()) + std::max(effect.tail, 0.0);
    bars.time.push_back(weekday_hour(bar));
    bars.open.push_back(open);
    bars.high.push_back(std::max({open, close, on_synthetic_grid(std::max(open, close) * (1 + 1e-4 * upper))}));
    bars.low.push_back(std::min({open, close, on_synthetic_grid(std::min(open, close) * (1 - 1e-4 * lower))}));
    bars.close.push_back(close);
    bars.volume.push_back(500 + random.below(1000));
    open = close;

    rule.observe(body);
    market.informed.push_back(rule.informed(bars, bar == 0 ? Action::flat : market.informed.back()));
  }
  return market;
}

}  // namespace barq::env
