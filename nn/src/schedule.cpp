#include "barq/nn/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace barq::nn {

double rate_share(const Schedule& schedule, std::uint32_t done) {
  if (done < schedule.warmup) return (done + 1.0) / schedule.warmup;
  const std::uint32_t since = done - schedule.warmup;
  const double least = schedule.floor;
  if (schedule.kind == ScheduleKind::step) {
    const std::uint32_t cuts = since / std::max(schedule.every, 1U);
    return std::max(least, std::pow(double{schedule.factor}, cuts));
  }
  if (schedule.kind != ScheduleKind::cosine) return 1;
  if (done >= schedule.length) return least;
  const double progress = static_cast<double>(since) / (schedule.length - schedule.warmup);
  return std::lerp(least, 1.0, 0.5 + 0.5 * std::cos(std::numbers::pi * progress));
}

void Plateau::observe(const Schedule& schedule, double score) {
  if (schedule.kind != ScheduleKind::plateau) return;
  if (static_cast<float>(score) > best) {
    best = static_cast<float>(score);
    waited = 0;
  } else if (++waited > schedule.patience) {
    share = std::max(share * schedule.factor, schedule.floor);
    waited = 0;
  }
}

}  // namespace barq::nn
