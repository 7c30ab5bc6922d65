#pragma once

#include <memory>
#include <span>
#include <vector>

#include "barq/agent/policy.hpp"
#include "c51/device_data.hpp"
#include "c51/series.hpp"

namespace barq::agent {

struct EvaluatorSetup {
  nn::NetworkSpec network;
  ValueHead head;
  kernels::Buffer<float> weights;  ///< [agents][parameters], read afresh by each call.
  Series series;
  std::vector<ActionRule> rules;  ///< [agents]
  std::size_t rows = 0;           ///< Bars in one pass through the network.
  nn::Precision precision = nn::Precision::fp32;
  bool averaged = false;  ///< The agents are seeds of one policy, which decides too. They share a rule and a route.
};

/// The bars that an agent trades through, starting flat.
struct Route {
  const env::Market* market = nullptr;
  env::Range range;
  std::int32_t shift = 0;  ///< Of a pool's member.
};

/// Greedy decisions of a population's networks.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// Takes a route for each agent. `policy` is filled only when averaged.
  virtual Decisions decide(std::span<const Route> routes) const = 0;

  /// Only when averaged.
  virtual std::vector<Outlook> outlooks(std::span<const Situation> situations) const = 0;
};

/// Works out every position of every bar on the device, and then follows the positions on the host.
std::unique_ptr<Evaluator> make_table_evaluator(const kernels::Device& device, EvaluatorSetup setup);

/// For heads that read the open profit: encodes the bars on the device, and runs the head bar by bar on the host.
std::unique_ptr<Evaluator> make_stepping_evaluator(const kernels::Device& device, EvaluatorSetup setup);

/// Whichever of the two suits the head.
std::unique_ptr<Evaluator> make_evaluator(const kernels::Device& device, EvaluatorSetup setup);

/// Rows a pass that keep `device` busy and take little memory.
std::size_t evaluation_rows(const kernels::Device& device, const nn::NetworkSpec& network, std::size_t agents);

// What the two evaluators share.

std::size_t longest(std::span<const Route> routes);

/// [agents][rows] for the bars from `first` on along each route. Spare rows repeat a bar.
std::vector<std::int32_t> route_windows(const EvaluatorSetup& setup, std::span<const Route> routes, std::size_t first);

/// [agents][rows] for up to `rows` situations.
std::vector<std::int32_t> situation_windows(const EvaluatorSetup& setup, std::span<const Situation> situations);

/// `probabilities` is [actions][atoms].
Outlook make_outlook(env::Action action, std::span<const float> probabilities);

}  // namespace barq::agent
