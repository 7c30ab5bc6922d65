// The end of a line kernel into which the engine may fold a following sum and activation.
#include "nn/lines.cl"

typedef Lanes lanes;
#define MAD fma
static inline lanes exp_lanes(lanes x) { return exp2((x > 80.0f ? (lanes)80.0f : x) * M_LOG2E_F); }
#include "nn/engine/activation.cl"

// The kernel's first arguments. `addend` and `slopes` may be empty.
#define EPILOGUE TENSOR(y), TENSOR(addend), TENSOR(slopes), int activation

// y[at] = activation(values + addend[at]). The cpu style folds nothing in.
#define FINISH(values, at)                                                            \
  do {                                                                                \
    Lanes result = values, slope;                                                     \
    if (!CPU_STYLE && addend_memory) result += load_lanes(THIS_AGENT(addend) + (at)); \
    if (!CPU_STYLE && activation != NO_ACTIVATION) {                                  \
      result = activate(activation, result, &slope);                                  \
      if (slopes_memory) store_lanes(slope, THIS_AGENT(slopes) + (at));               \
    }                                                                                 \
    store_lanes(result, THIS_AGENT(y) + (at));                                        \
  } while (0)
