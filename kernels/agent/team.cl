// How the agent's kernels share out work. A team handles the distributions of one state, and a work-group holds TEAMS
// teams. On a GPU a team is 16 work-items that read neighbouring atoms. On a CPU a group is one work-item, so the same
// loops become plain ones and the barriers vanish.

#if CPU_STYLE
#define LANES 1
#define SYNC()
#else
#define LANES 16
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

#define GROUP (TEAMS * LANES)
#define WORKER (CPU_STYLE ? 0 : (int)get_local_id(0))
#define TEAM (WORKER / LANES)
#define LANE (WORKER % LANES)

// Loops that the team, or the whole group, shares.
#define TEAM_FOR(i, count) for (int i = LANE; i < (count); i += LANES)
#define GROUP_FOR(i, count) for (int i = WORKER; i < (count); i += GROUP)
