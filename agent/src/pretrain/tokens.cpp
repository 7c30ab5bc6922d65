#include "barq/agent/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "barq/kernels/error.hpp"

namespace barq::agent {
namespace {

double bar_move(const env::Bars& bars, std::size_t bar) { return std::log(bars.close[bar] / bars.close[bar - 1]); }

double upper_shadow(const env::Bars& bars, std::size_t bar) {
  return std::log(bars.high[bar] / std::max(bars.open[bar], bars.close[bar]));
}

double lower_shadow(const env::Bars& bars, std::size_t bar) {
  return std::log(std::min(bars.open[bar], bars.close[bar]) / bars.low[bar]);
}

std::vector<double> quantile_edges(const env::Bars& bars, env::Range range, std::size_t bins,
                                   double (*measure)(const env::Bars&, std::size_t)) {
  std::vector<double> values(range.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = measure(bars, range.begin + i);
  std::sort(values.begin(), values.end());
  std::vector<double> edges;
  for (std::size_t bin = 1; bin < bins; ++bin) edges.push_back(values[(bin * values.size() - 1) / bins]);
  return edges;
}

std::size_t bin_of(const std::vector<double>& edges, double value) {
  return static_cast<std::size_t>(std::lower_bound(edges.begin(), edges.end(), value) - edges.begin());
}

}  // namespace

Tokenizer::Tokenizer(const env::Bars& bars, env::Range train, std::size_t move_bins, std::size_t shadow_bins) {
  if (move_bins < 2 || move_bins > 64 || shadow_bins < 1 || shadow_bins > 8) {
    throw InputError(fmt::format("training.pretrain has {} move_bins and {} shadow_bins. Use 2 to 64 and 1 to 8",
                                 move_bins, shadow_bins));
  }
  if (train.begin == 0 || train.end <= train.begin || train.end > bars.size()) {
    throw InputError(fmt::format("tokens cannot be fitted on bars {} to {} of {}. Give a range after the first bar",
                                 train.begin, train.end, bars.size()));
  }
  move_ = quantile_edges(bars, train, move_bins, bar_move);
  upper_ = quantile_edges(bars, train, shadow_bins, upper_shadow);
  lower_ = quantile_edges(bars, train, shadow_bins, lower_shadow);
}

std::size_t Tokenizer::token(const env::Bars& bars, std::size_t bar) const {
  const std::size_t move = bin_of(move_, bar_move(bars, bar));
  const std::size_t upper = bin_of(upper_, upper_shadow(bars, bar));
  return (move * (upper_.size() + 1) + upper) * (lower_.size() + 1) + bin_of(lower_, lower_shadow(bars, bar));
}

}  // namespace barq::agent
