// The structs that nn/optimizer_rule.cl and the host exchange. Both C++ and OpenCL C include this file.

#ifdef __OPENCL_VERSION__
#define BARQ_DEFAULT(value)
#define BARQ_HOST(declaration)
typedef uint Count;
typedef enum { SCHEDULE_CONSTANT, SCHEDULE_STEP, SCHEDULE_COSINE, SCHEDULE_PLATEAU } ScheduleKind;
typedef struct Schedule Schedule;
typedef struct Plateau Plateau;
typedef struct OptimizerSettings OptimizerSettings;
typedef struct OptimizerState OptimizerState;
#else
#pragma once
#include <cstdint>
#include <limits>
#define BARQ_DEFAULT(value) = value  // NOLINT(bugprone-macro-parentheses)
#define BARQ_HOST(...) __VA_ARGS__;
namespace barq::nn {
using Count = std::uint32_t;
enum class ScheduleKind : Count { constant, step, cosine, plateau };
#endif

// How the learning rate changes over updates. Every kind may start with a warm-up.
struct Schedule {
  ScheduleKind kind BARQ_DEFAULT(ScheduleKind::constant);
  Count warmup BARQ_DEFAULT(0);     // updates over which the rate rises in a line to its full value
  Count length BARQ_DEFAULT(0);     // cosine: the update, warm-up included, after which the rate stays at its floor
  Count every BARQ_DEFAULT(1000);   // step: updates between cuts
  Count patience BARQ_DEFAULT(2);   // plateau: scores in a row that may fail to improve before a cut
  float factor BARQ_DEFAULT(0.5F);  // step, plateau: what a cut multiplies the rate by
  float floor BARQ_DEFAULT(0);      // the least share of the full rate after the warm-up

  BARQ_HOST(bool operator==(const Schedule&) const = default)
};

// What a plateau schedule remembers of one agent's validation scores.
struct Plateau {
  float best BARQ_DEFAULT(-std::numeric_limits<float>::infinity());
  Count waited BARQ_DEFAULT(0);
  float share BARQ_DEFAULT(1);  // of the full rate

  // Takes a score, where higher is better. Does nothing under any other kind of schedule.
  BARQ_HOST(void observe(const Schedule& schedule, double score))
  BARQ_HOST(bool operator==(const Plateau&) const = default)
};

// One agent's settings. They are data on the device, so agents that differ in them train in the same launches.
struct OptimizerSettings {
  float learning_rate BARQ_DEFAULT(0.001F);
  float momentum BARQ_DEFAULT(0.9F);  // SGD's momentum and Adam's beta1
  float beta2 BARQ_DEFAULT(0.999F);
  float epsilon BARQ_DEFAULT(1e-8F);
  float weight_decay BARQ_DEFAULT(0.01F);
  float clip_norm BARQ_DEFAULT(10);    // of all the agent's gradients together; 0 turns clipping off
  Count sync_every BARQ_DEFAULT(100);  // updates between copies to the frozen weights; 0 means never
  float tau BARQ_DEFAULT(0);           // above 0, the frozen weights move by this share each update instead
  Count sync_from BARQ_DEFAULT(0);     // above 0, the frozen weights rest until this update, which copies to them
  Schedule schedule;

  BARQ_HOST(bool operator==(const OptimizerSettings&) const = default)
};

// One agent's counters.
struct OptimizerState {
  Count updates BARQ_DEFAULT(0);        // done so far; it rests once the agent has stopped or diverged
  Count stopped BARQ_DEFAULT(0);        // 1 after Optimizer::stop
  Count diverged BARQ_DEFAULT(0);       // 1 from the first gradient that was not finite, which changed no weight
  float gradient_norm BARQ_DEFAULT(0);  // of the latest step, before clipping
  float learning_rate BARQ_DEFAULT(0);  // of the latest update, after the schedule
  Plateau plateau;

  // What an update's first launch works out for its second.
  Count active BARQ_DEFAULT(0);
  float follow_share BARQ_DEFAULT(0);
  float first_correction BARQ_DEFAULT(0);
  float second_correction BARQ_DEFAULT(0);
};

#undef BARQ_DEFAULT
#undef BARQ_HOST
#ifndef __OPENCL_VERSION__
}  // namespace barq::nn
#endif
