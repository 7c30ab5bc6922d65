#pragma once

#include <filesystem>
#include <utility>

#include "study/train/first_stage.hpp"
#include "study/train/learner.hpp"
#include "study/train/memory.hpp"

namespace barq::scenarios {

/// Trains jobs as populations of the agent library.
class C51Learner final : public Learner {
 public:
  C51Learner(kernels::Device device, MemoryBudget memory, const JobStore& store,
             std::filesystem::path build_helper = {})
      : device_(std::move(device)),
        memory_(memory),
        first_stages_(device_, memory.device_bytes, store),
        build_helper_(std::move(build_helper)) {}

  bool compatible(const Job& one, const Job& other) const override;
  std::size_t jobs_that_fit(std::span<const Job> jobs) override;
  std::unique_ptr<AgentGroup> start(std::span<const Job> jobs, bool fresh, const Monitor& monitor) override;
  agent::Model empty_model(const Job& job, const JobRecord& record) override;

 private:
  kernels::Device device_;
  MemoryBudget memory_;
  FirstStages first_stages_;
  std::filesystem::path build_helper_;
};

}  // namespace barq::scenarios
