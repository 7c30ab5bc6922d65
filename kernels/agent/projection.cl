// The C51 projection. Atom j of `next` moves to shift + discount * j, is clamped to the support, and gives each atom
// within one step a share that falls with the distance. A team calls it together, and each work-item may then read
// the atoms of `wanted` that TEAM_FOR gives it.

#include "agent/distribution.cl"

#if CPU_STYLE

void project(local float* wanted, local const float* next, float shift, float discount) {
  for (int i = 0; i < ATOMS; ++i) wanted[i] = 0.0f;
  for (int j = 0; j < ATOMS; ++j) DEPOSIT(wanted, shift + discount * (float)j, next[j]);
}

#else

// A gather: atom i visits only the atoms that can land near it, about 2 / discount of them.
void project(local float* wanted, local const float* next, float shift, float discount) {
  const float last_atom = ATOMS - 1;
  const float reach = 1.0f / fmax(discount, 1e-12f);
  TEAM_FOR(i, ATOMS) {
    const float atom = (float)i;
    const int first = i == 0 ? 0 : (int)fmin(fmax((atom - 1.0f - shift) * reach, 0.0f), last_atom);
    const int last = i == ATOMS - 1 ? i : (int)fmin(fmax((atom + 1.0f - shift) * reach, 0.0f), last_atom);
    float sum = 0.0f;
    for (int j = first; j <= last; ++j) {
      const float place = fmin(fmax(shift + discount * (float)j, 0.0f), last_atom);
      sum += next[j] * fmax(1.0f - fabs(place - atom), 0.0f);
    }
    wanted[i] = sum;
  }
}

#endif
