#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "barq/env/bars.hpp"
#include "barq/env/rules.hpp"

namespace barq::env {

inline constexpr std::size_t max_synthetic_bars = 20'000'000;

enum class SyntheticKind {
  toll,    ///< a lasting regime shows in the shadows and sets a drift smaller than the cost of a side
  echo,    ///< a bar drifts in the direction of the bar `lag` before it
  recall,  ///< the latest long-shadowed bar, at most `lag` back, sets the drift
  crash,   ///< a steady drift up, with rare deep falls
  noise,   ///< a random walk with costs
  faint,   ///< the last `lag` bars' trend goes on, as faintly as `sharpe` says, in fat-tailed and clustered noise
};

constexpr auto names_of(SyntheticKind) {
  return std::to_array<std::string_view>({"toll", "echo", "recall", "crash", "noise", "faint"});
}
std::string_view to_string(SyntheticKind kind);

/// The scenario's `data.synthetic` section. Moves are in basis points a bar. Unset values are the kind's own.
struct SyntheticSettings {
  SyntheticKind kind = SyntheticKind::toll;
  std::size_t bars = 30000;
  std::optional<std::uint64_t> seed;  ///< unset: the scenario's
  double noise = 6;                   ///< the standard deviation of a bar's return
  std::optional<double> drift;        ///< toll 2.5, echo 3, recall 2, crash 4, noise 0
  std::optional<std::size_t> lag;     ///< echo 5, recall 12, faint 24
  double regime = 40;                 ///< toll: a regime's mean length in bars
  double crash_size = 40;
  double crash_chance = 0.04;
  double sharpe = 2;  ///< faint: the annual Sharpe ratio, before costs, of always holding the drift's side

  bool operator==(const SyntheticSettings&) const = default;
};

struct SyntheticMarket {
  Bars bars;                     ///< hourly, Monday to Friday
  std::vector<Action> informed;  ///< [bars]: the decisions of a trader who knows the rule, but not the noise
};

/// Throws InputError naming the scenario key.
void validate(const SyntheticSettings& settings);

/// `seed` is used where the settings have none. More bars only extend the same history.
SyntheticMarket make_synthetic(const SyntheticSettings& settings, std::uint64_t seed = 1);

/// The kind's default for `market.commission.rate`: 0.0005 for toll, 0.0001 for noise, 0.00002 for faint, else 0.
double synthetic_commission(SyntheticKind kind);

}  // namespace barq::env
