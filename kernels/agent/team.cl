// How the agent's kernels share out work. A team handles the distributions of one state, and a work-group holds TEAMS
// teams. On a GPU a team is 8 work-items that read neighbouring atoms. On a CPU a group is one work-item, so the same
// loops become plain ones and the barriers vanish.

#if CPU_STYLE
#define LANES 1
#define SYNC()
#else
#define LANES 8
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

#define GROUP (TEAMS * LANES)
#define WORKER (CPU_STYLE ? 0 : (int)get_local_id(0))
#define TEAM (WORKER / LANES)
#define LANE (WORKER % LANES)

// Loops that the team, or the whole group, shares.
#define TEAM_FOR(i, count) for (int i = LANE; i < (count); i += LANES)
#define GROUP_FOR(i, count) for (int i = WORKER; i < (count); i += GROUP)

// RUN_FOR shares a row in local memory among the team, a Run at a time: one atom on a GPU and 16 on a CPU, where rows
// are padded and aligned to suit.
#if CPU_STYLE

typedef float16 Run;
#define RUN_FOR(i, count) for (int i = 0; i < (count); i += 16)
#define RUN_AT(row, i) (*(local Run*)((row) + (i)))
#define RUN_INDICES(i) ((Run)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + (float)(i))

float run_sum(Run values) {
  const float8 eight = values.lo + values.hi;
  const float4 four = eight.lo + eight.hi;
  return (four.x + four.z) + (four.y + four.w);
}

#else

typedef float Run;
#define RUN_FOR(i, count) TEAM_FOR(i, count)
#define RUN_AT(row, i) ((row)[i])
#define RUN_INDICES(i) ((float)(i))

float run_sum(Run value) { return value; }

#endif

// The run from atom i of `count`, with `padding` past the last.
Run padded(Run values, int i, int count, float padding) {
  return !CPU_STYLE ? values : (RUN_INDICES(i) < (float)count ? values : (Run)padding);
}
