#pragma once

#include "engine/graph.hpp"

namespace barq::nn {

struct GraphPlans {
  kernels::Plan forward;
  kernels::Plan backward;
};

/// Fuses the graph's ops, allocates its memory and binds its launches. `overrides` replace the kernels' defines.
GraphPlans compile_graph(Graph graph, const Batch& batch, const Weights& weights,
                         const kernels::Defines& overrides = {});

}  // namespace barq::nn
