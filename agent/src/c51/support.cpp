#include "barq/agent/support.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "barq/kernels/plan.hpp"

namespace barq::agent {
namespace {

constexpr double deviations_covered = 4;
constexpr double tail_left_out = 0.001;
constexpr std::size_t most_sampled_returns = 8192;  // for each way to trade
constexpr double clipped_limit = 0.01;
constexpr double fewest_useful_atoms = 8;

// Rounded away from 0 to two digits, with a tenth to spare.
double roomy(double value) {
  if (value == 0) return 0;
  const double unit = std::pow(10.0, std::floor(std::log10(std::abs(1.1 * value))) - 1);
  return std::copysign(std::ceil(std::abs(1.1 * value) / unit) * unit, value);
}

ClippedMass share_outside(const Support& support, std::span<const double> returns) {
  ClippedMass outside;
  const double margin = 0.01 * support.step();
  for (const double value : returns) {
    if (value < support.vmin - margin) outside.low += 1 / static_cast<double>(returns.size());
    if (value > support.vmax + margin) outside.high += 1 / static_cast<double>(returns.size());
  }
  return outside;
}

std::optional<Warning> clipped_warning(const Support& support, const ReturnSample& sample, ClippedMass learned) {
  const ClippedMass outside = share_outside(support, sample.returns);
  const ClippedMass worst{std::max(outside.low, learned.low), std::max(outside.high, learned.high)};
  if (worst.low <= clipped_limit && worst.high <= clipped_limit) return std::nullopt;
  // What the agent earns can exceed what holding a position does; then all that is known is that it needs more room.
  const double half = (support.vmax - support.vmin) / 2;
  const double low = sample.low < support.vmin ? sample.low : support.vmin - half;
  const double high = sample.high > support.vmax ? sample.high : support.vmax + half;
  return Warning{"support_clipped",
                 fmt::format("The support [{:.4g}, {:.4g}] cuts off {:.1f}% of the training returns at its low end and "
                             "{:.1f}% at its high end. Try agent.vmin: {:.4g} and agent.vmax: {:.4g}",
                             support.vmin, support.vmax, 100 * worst.low, 100 * worst.high,
                             worst.low > clipped_limit ? roomy(low) : support.vmin,
                             worst.high > clipped_limit ? roomy(high) : support.vmax)};
}

std::optional<Warning> coarse_warning(const Support& support, const ReturnSample& sample) {
  const double covered = (sample.high - sample.low) / support.step() + 1;
  if (sample.high == sample.low || covered >= fewest_useful_atoms) return std::nullopt;
  return Warning{
      "support_coarse",
      fmt::format("The atoms are {:.4g} apart, so only {:.0f} of {} cover the training returns. "
                  "Try agent.vmin: {:.4g} and agent.vmax: {:.4g}{}",
                  support.step(), std::floor(covered), support.atoms, roomy(sample.low), roomy(sample.high),
                  static_cast<double>(support.atoms) < 2 * fewest_useful_atoms ? " with agent.atoms: 21" : "")};
}

// Adds how much of one realised return lies below each predicted quantile. The return is split between its two nearest
// atoms, as a target is, and an atom's share of the levels is even; so a sure return that was foreseen scores exactly.
void add_coverage(Calibration& result, const Support& support, std::span<const float> predicted, double realised) {
  const double place = std::clamp((realised - support.vmin) / support.step(), 0.0, double(support.atoms - 1));
  const std::size_t below = std::min(static_cast<std::size_t>(place), support.atoms - 2);
  double before = std::accumulate(predicted.data(), predicted.data() + below, 0.0);
  for (const std::size_t atom : {below, below + 1}) {
    const double weight = 1 - std::abs(place - static_cast<double>(atom));
    for (std::size_t i = 0; i < result.levels.size(); ++i) {
      const double inside = (result.levels[i] - before) / std::max<double>(predicted[atom], 1e-30);
      result.coverage[i] += weight * std::clamp(inside, 0.0, 1.0) / static_cast<double>(result.samples);
    }
    before += predicted[atom];
  }
}

}  // namespace

std::vector<double> discounted_returns(std::span<const double> rewards, double gamma) {
  std::vector<double> returns(rewards.size());
  double sum = 0;
  for (std::size_t t = rewards.size(); t-- > 0;) returns[t] = sum = rewards[t] + gamma * sum;
  const auto count = static_cast<double>(rewards.size());
  const double horizon = gamma <= 0 ? 0 : (gamma < 1 ? std::floor(std::log(0.01) / std::log(gamma)) : count);
  returns.resize(static_cast<std::size_t>(std::max(count - horizon, std::ceil(count / 10))));
  return returns;
}

void ReturnSample::add(std::vector<double> more) {
  if (std::all_of(more.begin(), more.end(), [](double value) { return value == 0; })) return;
  const auto count = static_cast<double>(more.size());
  const double centre = std::accumulate(more.begin(), more.end(), 0.0) / count;
  double squares = 0;
  for (const double value : more) squares += (value - centre) * (value - centre);
  const double reach = deviations_covered * std::sqrt(squares / count);

  const std::size_t stride = kernels::ceil_div(more.size(), most_sampled_returns);
  for (std::size_t i = 0; i < more.size(); i += stride) returns.push_back(more[i]);

  const auto tail = static_cast<std::ptrdiff_t>(tail_left_out * count);
  std::nth_element(more.begin(), more.begin() + tail, more.end());
  low = std::min({low, centre - reach, *(more.begin() + tail)});
  std::nth_element(more.begin(), more.end() - 1 - tail, more.end());
  high = std::max({high, centre + reach, *(more.end() - 1 - tail)});
}

ReturnSample sample_returns(const env::Market& market, env::Range range, double gamma) {
  const env::MarketSlot slot{&market, range};
  return sample_returns({&slot, 1}, gamma);
}

ReturnSample sample_returns(std::span<const env::MarketSlot> markets, double gamma) {
  ReturnSample sample;
  for (const env::Action held : env::every_action) {
    std::vector<double> holding;
    std::vector<double> changing;  // the same after the dearest change of position
    for (const env::MarketSlot& slot : markets) {
      const env::Market& market = *slot.market;
      const bool long_only = market.rules().long_only;
      if (slot.range.size() < 2 || (long_only && held == env::Action::sell)) continue;
      std::vector<double> rewards(slot.range.size() - 1);
      for (std::size_t t = 0; t < rewards.size(); ++t) rewards[t] = market.reward(slot.range.begin + t, held, held);
      const std::vector<double> returns = discounted_returns(rewards, gamma);
      holding.insert(holding.end(), returns.begin(), returns.end());
      const env::Action before =
          held != env::Action::buy ? env::Action::buy : (long_only ? env::Action::flat : env::Action::sell);
      for (std::size_t t = 0; t < returns.size(); ++t) {
        changing.push_back(returns[t] + (market.reward(slot.range.begin + t, before, held) - rewards[t]));
      }
    }
    sample.add(std::move(holding));
    sample.add(std::move(changing));
  }
  return sample;
}

Support fit_support(const ReturnSample& sample, std::size_t atoms, std::optional<double> vmin,
                    std::optional<double> vmax) {
  const bool still = sample.high - sample.low < 1e-20;
  const double low = still ? -1 : sample.low;
  const double high = still ? 1 : sample.high;
  const double width = high - low;
  if (vmin && vmax) return {*vmin, *vmax, atoms};
  if (vmin) return {*vmin, *vmin < high ? high : *vmin + std::max(width, std::abs(*vmin)), atoms};
  if (vmax) return {*vmax > low ? low : *vmax - std::max(width, std::abs(*vmax)), *vmax, atoms};
  if (atoms < 3) return {low, high, atoms};
  const double step = width / static_cast<double>(atoms - 2);  // one to spare, for the shift that puts 0 on an atom
  const double steps_below = std::ceil(-low / step);
  return {-steps_below * step, (static_cast<double>(atoms - 1) - steps_below) * step, atoms};
}

std::vector<Warning> support_warnings(const Support& support, const ReturnSample& sample, ClippedMass learned) {
  std::vector<Warning> warnings;
  for (const auto& warning : {clipped_warning(support, sample, learned), coarse_warning(support, sample)}) {
    if (warning) warnings.push_back(*warning);
  }
  return warnings;
}

Calibration calibrate(const Support& support, std::span<const float> probabilities, std::span<const double> realised) {
  if (realised.empty()) return {};
  Calibration result{.samples = realised.size(),
                     .levels = {0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99},
                     .clipped = share_outside(support, realised),
                     .atom_mass = std::vector<double>(support.atoms)};
  result.coverage.resize(result.levels.size());
  for (std::size_t i = 0; i < realised.size(); ++i) {
    const auto predicted = probabilities.subspan(i * support.atoms, support.atoms);
    add_coverage(result, support, predicted, realised[i]);
    for (std::size_t atom = 0; atom < support.atoms; ++atom) {
      result.atom_mass[atom] += predicted[atom] / static_cast<double>(realised.size());
    }
  }
  std::vector<double> masses = result.atom_mass;
  std::sort(masses.rbegin(), masses.rend());
  for (double held = 0; held < 0.99 && result.atoms_in_use < masses.size();) held += masses[result.atoms_in_use++];
  return result;
}

}  // namespace barq::agent
