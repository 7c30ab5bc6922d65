#pragma once

#include <cstdint>
#include <limits>

namespace barq::nn {

enum class ScheduleKind : std::uint32_t { constant, step, cosine, plateau };

/// How the learning rate changes over updates. Every kind may start with a warm-up.
struct Schedule {
  ScheduleKind kind = ScheduleKind::constant;
  std::uint32_t warmup = 0;    ///< Updates over which the rate rises in a line to its full value.
  std::uint32_t length = 0;    ///< cosine: the update, warm-up included, after which the rate stays at its floor.
  std::uint32_t every = 1000;  ///< step: updates between cuts.
  std::uint32_t patience = 2;  ///< plateau: scores in a row that may fail to improve before a cut.
  float factor = 0.5F;         ///< step, plateau: what a cut multiplies the rate by.
  float floor = 0;             ///< The least share of the full rate after the warm-up.

  bool operator==(const Schedule&) const = default;
};

/// The share of the full rate in the update that follows `done` updates, as the device computes it.
double rate_share(const Schedule& schedule, std::uint32_t done);

/// What a plateau schedule remembers of one agent's validation scores.
struct Plateau {
  float best = -std::numeric_limits<float>::infinity();
  std::uint32_t waited = 0;
  float share = 1;  ///< Of the full rate.

  /// Takes a score, where higher is better. Does nothing under any other kind of schedule.
  void observe(const Schedule& schedule, double score);

  bool operator==(const Plateau&) const = default;
};

}  // namespace barq::nn
