// Which pixel each tap of a convolution or a pool reads. The host's Patches (nn/src/layers/patches.hpp) gives the rule.

// Divides by a multiplication and a shift, for numbers from 0 to 2^31 - 1.
typedef struct {
  int value;
  uint factor;
} Divisor;

static inline int divide(int number, const Divisor* divisor) {
  return (mul_hi((uint)number, divisor->factor) + (uint)number) >> (32 - clz(divisor->value - 1));
}

typedef struct {
  Divisor positions, across, kernel_width, channels, spacing;  // `across` is the positions in a line
  int taps, height, width, step, reach, top, left;
} Patches;

#define DIVISOR(name) int name##_value, uint name##_factor
#define PATCH_ARGUMENTS                                                                                            \
  DIVISOR(positions), DIVISOR(across), DIVISOR(kernel_width), DIVISOR(channels), DIVISOR(spacing), int patch_taps, \
      int patch_height, int patch_width, int patch_step, int patch_reach, int patch_top, int patch_left

#define GIVEN(name) \
  { name##_value, name##_factor }
#define GIVEN_PATCHES                                                                                                \
  {                                                                                                                  \
    GIVEN(positions), GIVEN(across), GIVEN(kernel_width), GIVEN(channels), GIVEN(spacing), patch_taps, patch_height, \
        patch_width, patch_step, patch_reach, patch_top, patch_left                                                  \
  }

// Among the pixels of all rows, or -1. `line` counts the positions of all rows. Unless `spaced`, the spacing is 1.
static inline __attribute__((always_inline)) int source_pixel(const Patches* p, int line, int tap, bool spaced) {
  const int row = divide(line, &p->positions), position = line - row * p->positions.value;
  const int down = divide(position, &p->across), tap_down = divide(tap, &p->kernel_width);
  int y = down * p->step + tap_down * p->reach + p->top;
  int x = (position - down * p->across.value) * p->step + (tap - tap_down * p->kernel_width.value) * p->reach + p->left;
  bool whole = true;
  if (spaced) {
    const int spaced_y = y, spaced_x = x;
    y = divide(max(y, 0), &p->spacing);
    x = divide(max(x, 0), &p->spacing);
    whole = (y * p->spacing.value == spaced_y) & (x * p->spacing.value == spaced_x);
  }
  return whole & ((uint)y < (uint)p->height) & ((uint)x < (uint)p->width) ? (row * p->height + y) * p->width + x : -1;
}
