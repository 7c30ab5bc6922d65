// Greedy actions at every position of a chunk of bars. A state is one (bar, position), and a team takes one state.
// `actions` is [chunks][choosers][states]: each agent, and then their average where that is wanted.

#include "agent/distribution.cl"

#define STATE_ATOMS (ACTIONS * ATOMS)

// Grid: [ceil(states / TEAMS)][agents]. `probabilities`, [agents][states][ACTIONS][ATOMS], may be null.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void choose(
    global const Chooser* restrict choosers, global const float* restrict outputs, global const int* restrict chunk,
    global float* restrict probabilities, global uchar* restrict actions, int states, int chooser_count) {
  local float rows[TEAMS * ACTIONS * STRIDE] __attribute__((aligned(64)));
  local float scores[TEAMS * ACTIONS];
  const int agent = get_group_id(1);
  const int state = get_group_id(0) * TEAMS + TEAM;
  const Chooser chooser = choosers[agent];
  local float* own = rows + TEAM * ACTIONS * STRIDE;

  load_actions(own, outputs + (agent * states + min(state, states - 1)) * OUTPUTS);
  SYNC();
  score_outputs(rows, scores, TEAMS * ACTIONS, chooser);
  SYNC();
  if (state >= states) return;
  if (LANE == 0)
    actions[(*chunk * chooser_count + agent) * states + state] = best_action(scores + TEAM * ACTIONS, chooser);
  if (!probabilities) return;
  for (int action = 0; action < ACTIONS; ++action) {
    global float* row = probabilities + (agent * states + state) * STATE_ATOMS + action * ATOMS;
    TEAM_FOR(i, ATOMS) row[i] = own[action * STRIDE + i];
  }
}

// Grid: [ceil(states / TEAMS)]. `averages` is [states][ACTIONS][ATOMS].
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void choose_together(
    global const Chooser* restrict choosers, global const float* restrict probabilities,
    global const int* restrict chunk, global float* restrict averages, global uchar* restrict actions, int states,
    int agents) {
  local float rows[TEAMS * ACTIONS * STRIDE] __attribute__((aligned(64)));
  local float scores[TEAMS * ACTIONS];
  const int state = get_group_id(0) * TEAMS + TEAM;
  const Chooser chooser = choosers[0];

  for (int action = 0; action < ACTIONS; ++action) {
    local float* row = rows + (TEAM * ACTIONS + action) * STRIDE;
    const int place = min(state, states - 1) * STATE_ATOMS + action * ATOMS;
    TEAM_FOR(i, ATOMS) row[i] = 0.0f;
    for (int agent = 0; agent < agents; ++agent) {
      TEAM_FOR(i, ATOMS) row[i] += probabilities[agent * states * STATE_ATOMS + place + i];
    }
    TEAM_FOR(i, ATOMS) row[i] *= 1.0f / (float)agents;
    if (state < states) TEAM_FOR(i, ATOMS) averages[place + i] = row[i];
  }
  SYNC();
  GROUP_FOR(row, TEAMS * ACTIONS) scores[row] = score(rows + row * STRIDE, chooser);
  SYNC();
  if (LANE == 0 && state < states) {
    actions[(*chunk * (agents + 1) + agents) * states + state] = best_action(scores + TEAM * ACTIONS, chooser);
  }
}

// Moves every window on by one chunk of `rows` bars, but not past the agent's last. Grid: [agents].
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void next_chunk(global const int* restrict last_ends,
                                                                          global int* restrict window_ends,
                                                                          global int* restrict chunk, int rows) {
  const int agent = get_group_id(0);
  GROUP_FOR(row, rows) window_ends[agent * rows + row] = min(window_ends[agent * rows + row] + rows, last_ends[agent]);
  if (agent == 0 && WORKER == 0) *chunk += 1;
}
