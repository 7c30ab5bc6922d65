#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "barq/kernels/check.hpp"
#include "barq/nn/network.hpp"
#include "checks/plain_network.hpp"

namespace barq::nn {

/// Random weights and inputs for a network, to run on a device and through the network's double-precision twin.
class NetworkTrial {
 public:
  using Twin = std::function<plain::Rows(const plain::Rows& windows, const plain::Rows& sides, const plain::Arena&)>;

  struct Results {
    std::vector<float> outputs;
    std::vector<float> gradients;
  };

  /// An agent's values depend only on its number, which counts from `first_agent`.
  NetworkTrial(Network network, Twin twin, RowCounts rows, std::size_t agents, std::size_t first_agent = 0);
  NetworkTrial(const NetworkSpec& spec, RowCounts rows, std::size_t agents, std::size_t first_agent = 0);

  /// Runs forward and backward. A second run shows any reliance on fresh memory.
  Results run(const kernels::Device& device, const kernels::Defines& overrides = {}, int runs = 2,
              Precision precision = Precision::fp32) const;

  /// The outputs against the twin's, and the worst of the parameters' gradients against its finite differences.
  std::vector<kernels::Check> check(const std::string& name, const Results& results) const;

 private:
  struct Agent {
    std::vector<float> online;
    std::vector<float> frozen;
    std::vector<std::int32_t> window_ends;
    std::vector<float> side_inputs;
    std::vector<float> output_gradients;
  };

  plain::Arena arena(const std::vector<float>& weights) const;
  std::vector<double> twin_outputs(const Agent& agent, const plain::Arena& weights, std::size_t first,
                                   std::size_t count) const;
  double gradient_error(const Agent& agent, std::span<const float> gradients) const;

  Network network_;
  Twin twin_;
  RowCounts rows_;
  std::size_t row_outputs_;
  std::vector<float> series_;
  std::vector<Agent> agents_;
};

}  // namespace barq::nn
