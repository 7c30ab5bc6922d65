#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "barq/env/market.hpp"

// Markets and decisions that exercise every rule, for self-checks.
namespace barq::env {

/// A random walk near 100 on a grid of 0.001, with gaps, weekends and changing spreads.
Bars sample_bars(std::size_t count, std::uint64_t seed);

/// For sample_bars(): each sizing, reward and kind of stop, with and without costs and leverage.
std::vector<Market> sample_markets(const Bars& bars);

/// Random actions, each held for five bars on average.
std::vector<Action> sample_actions(std::size_t count, std::uint64_t seed);

}  // namespace barq::env
