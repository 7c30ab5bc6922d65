#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "barq/kernels/plan.hpp"
#include "barq/nn/batch.hpp"
#include "barq/nn/schedule.hpp"

namespace barq::nn {

class ParameterLayout;

/// `sgd` and `adam` add the weight decay to the gradient; `adamw` shrinks the weights directly.
enum class OptimizerKind { sgd, adam, adamw };

/// What all agents of a population share.
struct OptimizerSpec {
  OptimizerKind kind = OptimizerKind::adamw;
  std::size_t accumulate = 1;  ///< Updates whose gradients are averaged into one step.

  bool operator==(const OptimizerSpec&) const = default;
};

/// Steps a population's online weights from their gradients, and makes the frozen weights follow, in two launches.
/// An agent that has stopped or diverged keeps its weights while the others go on.
class Optimizer {
 public:
  /// Empty buffers are those that this spec does not need.
  struct Buffers {
    kernels::Buffer<OptimizerSettings> settings;  ///< [agents]
    kernels::Buffer<OptimizerState> states;       ///< [agents]
    kernels::Buffer<float> first_moments;         ///< [agents][parameters]
    kernels::Buffer<float> second_moments;        ///< [agents][parameters]; Adam and AdamW
    kernels::Buffer<float> accumulated;           ///< [agents][parameters]; when accumulating
    kernels::Buffer<float> squares;               ///< [agents][partial_sums()], the first launch's result
    kernels::Buffer<std::int32_t> untrained;      ///< [parameters], -1 where a layer keeps state, if any does
  };

  /// `settings` has an entry for each agent. `weights.frozen` may be empty.
  Optimizer(const kernels::Device& device, const ParameterLayout& layout, Weights weights, const OptimizerSpec& spec,
            std::span<const OptimizerSettings> settings);

  /// One update: record_norms, then record_step.
  void record(kernels::Plan& plan) const;

  /// Counts the update, accumulates, and sums the squared gradients in parts.
  void record_norms(kernels::Plan& plan) const;

  /// Clips, steps and moves the frozen weights.
  void record_step(kernels::Plan& plan) const;

  /// These three wait for the queue.
  std::vector<OptimizerState> states() const { return buffers_.states.read(); }
  void stop(std::size_t agent) const;
  /// Gives a plateau schedule a validation score, where higher is better. Other schedules ignore it.
  void observe_score(std::size_t agent, double score) const;

  /// All that a checkpoint must hold beside the weights. Each buffer has an equal share of bytes for each agent, in
  /// the agents' order.
  std::vector<kernels::RawBuffer> state_buffers() const;

  const OptimizerSpec& spec() const { return spec_; }
  std::size_t agents() const { return buffers_.states.size(); }

  /// For an engine that fuses the update into its own kernels with nn/optimizer_rule.cl.
  const Buffers& buffers() const { return buffers_; }
  kernels::Defines defines() const;
  std::size_t partial_sums() const { return buffers_.squares.size() / agents(); }

 private:
  OptimizerSpec spec_;
  std::size_t parameters_;
  Weights weights_;
  Buffers buffers_;
};

}  // namespace barq::nn
