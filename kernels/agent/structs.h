// The structs that the agent's kernels and the host exchange. Both C++ and OpenCL C include this file.

#ifdef __OPENCL_VERSION__
typedef uchar ActionByte;
#else
#pragma once
#include <barq/env/rules.hpp>
#include <cstdint>
namespace barq::agent {
using uchar = std::uint8_t;
using uint = std::uint32_t;
using ulong = std::uint64_t;
using ActionByte = env::Action;
#endif
// NOLINTBEGIN(modernize-use-using)

// How one agent picks an action from its distributions.
typedef struct Chooser {
  int choice;
  float cvar_alpha;
  float zero_atom;  // where a return of 0 lies
  int long_only;
} Chooser;

// One agent's settings that are not compiled in.
typedef struct AgentData {
  ulong seed;
  Chooser chooser;
  int series_offset;  // added to a bar's index, it gives the bar's row in the population's series
  float gamma, vmin, atom_step;
  uint n_step, first_stage, episode, planned_updates;
  float epsilon_start, epsilon_end;
  uint epsilon_updates;
  float alpha, beta;
  float mean_unit;  // with a forecast: the usual error of a mean, in atoms
} AgentData;

// One member of a batch, as the actor draws it for the learner.
typedef struct Sample {
  int slot;  // in the replay
  int action;
  float discount;  // of the next state's return: gamma^n, or 0 after ruin and in the first stage
  float weight;
  float loss;        // the learner's answer
  float rewards[9];  // [position][action] with all_actions; else only the first counts
} Sample;

// Sums over updates for one place in the batch.
typedef struct Tally {
  float updates, loss, value, clipped_low, clipped_high;
} Tally;

enum TransitionFlag {
  TERMINATED = 1,   // by ruin
  EPISODE_END = 2,  // the market's next transition does not follow on from this one
  EXPLORED = 4,     // the action was not the greedy one
};

typedef struct Transition {
  int bar;
  float reward, open_profit, next_open_profit;
  ActionByte position, action, next_position;
  uchar flags;
} Transition;

// The rules of the symbols that one agent learns from.
typedef struct SlotRange {
  int first, count;
} SlotRange;

typedef struct Counters {
  uint steps;  // of each market, the warm-up included
  uint top_priority;
} Counters;

// NOLINTEND(modernize-use-using)
#ifndef __OPENCL_VERSION__
}  // namespace barq::agent
#endif
