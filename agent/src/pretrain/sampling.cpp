#include "barq/agent/sampling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "barq/kernels/random.hpp"
#include "barq/nn/sampling.hpp"
#include "pretrain/token_predictor.hpp"

namespace barq::agent {
namespace {

constexpr std::uint32_t sampling_purpose = 0x73616D70;

/// The times of the week at which a history usually has a bar.
class TradingWeek {
 public:
  explicit TradingWeek(const env::Bars& bars) : period_(env::bar_period(bars)) {
    for (const env::Time time : bars.time) commonest_ = std::max(commonest_, ++counts_[place(time)]);
  }

  env::Time after(env::Time time) const {
    for (env::Time next = time + period_; next <= time + week; next += period_) {
      const auto found = counts_.find(place(next));
      if (found != counts_.end() && 4 * found->second >= commonest_) return next;
    }
    return time + period_;
  }

 private:
  static constexpr env::Time week = 7 * env::seconds_per_day;
  static env::Time place(env::Time time) { return (time % week + week) % week; }

  env::Time period_;
  std::map<env::Time, std::size_t> counts_;
  std::size_t commonest_ = 0;
};

double on_price_grid(double price, double point) {
  if (point <= 0) return price;
  const double points = std::max(std::round(price / point), 1.0);
  // Dividing by 100000 gives the number nearest to the decimal; multiplying by 0.00001 may not.
  const double per_unit = std::round(1 / point);
  return std::abs(per_unit * point - 1) < 1e-9 ? points / per_unit : points * point;
}

/// Appends the bar `model` of `source`, scaled so that it follows the path's last close as it followed its own.
void append_scaled(env::Bars& path, const env::Bars& source, std::size_t model, env::Time time) {
  const double scale = path.close.back() / source.close[model - 1];
  const auto price = [&](const std::vector<double>& column) {
    return on_price_grid(column[model] * scale, source.point);
  };
  if (!std::isnormal(price(source.high)) || !std::isnormal(price(source.low))) {
    throw InputError(
        fmt::format("the sampled price left the range of numbers after {} bars. Sample fewer, or at a "
                    "higher temperature",
                    path.size()));
  }
  path.time.push_back(time);
  path.open.push_back(price(source.open));
  path.high.push_back(price(source.high));
  path.low.push_back(price(source.low));
  path.close.push_back(price(source.close));
  if (!source.volume.empty()) path.volume.push_back(source.volume[model]);
  if (!source.spread.empty()) path.spread.push_back(source.spread[model]);
  for (std::size_t i = 0; i < source.extra.size(); ++i) path.extra[i].values.push_back(source.extra[i].values[model]);
}

nn::Sampling sampling_of(const SampleSettings& settings) {
  return {settings.temperature, settings.top_k, settings.top_p};
}

}  // namespace

void validate(const SampleSettings& settings) {
  constexpr std::size_t most_bars = 10'000'000;
  constexpr std::size_t most_paths = 1000;
  if (settings.paths == 0 || settings.paths > most_paths) {
    throw InputError(fmt::format("paths is {}. Make it between 1 and {}", settings.paths, most_paths));
  }
  if (settings.bars == 0 || settings.bars > most_bars / settings.paths) {
    throw InputError(fmt::format("bars is {}. Make it between 1 and {}", settings.bars, most_bars / settings.paths));
  }
  nn::validate(sampling_of(settings));
}

std::vector<double> token_chances(std::span<const float> logits, const SampleSettings& settings) {
  return nn::token_chances(logits, sampling_of(settings));
}

std::vector<env::Bars> sample_bars(const kernels::Device& device, const Pretrained& model, const env::Bars& bars,
                                   const env::FeatureSettings& features, const env::Scaler& scaler,
                                   const SampleSettings& settings, const PretrainProgress& progress) {
  validate(settings);
  const std::size_t needed = env::bars_needed(features);
  if (bars.size() < std::max(needed, model.train.end) ||
      static_cast<std::size_t>(features.window) != model.network.window ||
      scaler.scale.size() != model.network.features) {
    throw InputError("these are not the bars and features of the pretrained model. Sample with the ones it learned");
  }
  const std::size_t tokens = model.tokenizer.size();
  std::vector<std::vector<std::size_t>> examples(tokens);
  for (std::size_t bar = model.train.begin + 1; bar < model.train.end; ++bar) {
    examples[model.tokenizer.token(bars, bar)].push_back(bar);
  }
  const TradingWeek week(bars);
  const TokenPredictor predictor(device, model, settings.paths);

  std::vector<env::Bars> paths(settings.paths, bars.slice({bars.size() - needed, bars.size()}));
  for (std::size_t step = 0; step < settings.bars; ++step) {
    if (progress && !progress(static_cast<double>(step) / static_cast<double>(settings.bars))) return {};
    std::vector<float> windows;
    for (const env::Bars& path : paths) {
      const env::Features recent = scaler.apply(env::compute_features(path.slice({step, step + needed}), features));
      const auto window = recent.window(needed - 1, model.network.window);
      windows.insert(windows.end(), window.begin(), window.end());
    }
    std::vector<float> logits = predictor.logits(windows);
    for (std::size_t i = 0; i < logits.size(); ++i) {
      if (examples[i % tokens].empty()) logits[i] = -std::numeric_limits<float>::infinity();
    }
    const env::Time time = week.after(paths.front().time.back());
    for (std::size_t path = 0; path < paths.size(); ++path) {
      const auto words = kernels::random_words(settings.seed, sampling_purpose, static_cast<std::uint32_t>(step),
                                               static_cast<std::uint32_t>(path));
      const auto chances = token_chances(std::span(logits).subspan(path * tokens, tokens), settings);
      const std::vector<std::size_t>& alike = examples[nn::draw_token(chances, (words[0] + 0.5) * 0x1p-32)];
      append_scaled(paths[path], bars, alike[words[1] % alike.size()], time);
    }
  }
  return paths;
}

}  // namespace barq::agent
