// The C51 projection. Atom j of `next` moves to shift + discount * j, is clamped to the support, and gives each atom
// within one step a share that falls with the distance. A team calls it together, and each work-item may then read
// the atoms of `wanted` that RUN_FOR gives it.

#include "agent/distribution.cl"

#if CPU_STYLE

// A scatter, as one work-item owns the row. The shares for the atom below and the atom above go to separate rows, so
// that one atom's addition seldom waits for the last.
void project(local float* wanted, local const float* next, float shift, float discount) {
  int below[STRIDE];
  float upper[STRIDE], above[STRIDE + 1];
  above[0] = 0.0f;
  RUN_FOR(j, ATOMS) {
    const Run moved = shift + discount * RUN_INDICES(j);
    const Run place = min(moved > 0.0f ? moved : (Run)0.0f, (Run)(ATOMS - 1));  // NaN becomes 0
    vstore16(convert_int16(place), 0, below + j);
    vstore16((place - convert_float16(convert_int16(place))) * RUN_AT(next, j), 0, upper + j);
    vstore16((Run)0.0f, 0, above + j + 1);
    RUN_AT(wanted, j) = 0.0f;
  }
  for (int j = 0; j < ATOMS; ++j) {
    wanted[below[j]] += next[j] - upper[j];
    above[below[j] + 1] += upper[j];
  }
  RUN_FOR(i, ATOMS) RUN_AT(wanted, i) += vload16(0, above + i);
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
