#pragma once

#include <map>
#include <string>
#include <utility>

#include "study/monitor.hpp"
#include "study/store/job_store.hpp"
#include "study/train/inputs.hpp"

namespace barq::scenarios {

/// The job's, without the scaler unless training starts from a model.
agent::ForecastSettings forecast_settings(const Job& job);

/// The same for jobs whose forecasts are the same, in this run and when it is resumed.
std::string forecast_name(const Job& job);

/// Fits each forecast once, however many seeds and trials learn from it, and keeps it with the checkpoints.
class FirstStages {
 public:
  struct Fitted {
    agent::Forecast forecast;
    env::Scaler scaler;  ///< Of the features that it reads.
  };

  FirstStages(kernels::Device device, std::size_t device_bytes, JobStore store)
      : device_(std::move(device)), device_bytes_(device_bytes), store_(std::move(store)) {}

  /// What the job's agent reads of each of its symbols. Only its training and validation bars are forecast.
  std::vector<AgentInput> agent_inputs(const Job& job, const Monitor& monitor);

  const Fitted& fitted(const Job& job);

 private:
  const Fitted& fitted(const Job& job, const ScaledFeatures& scaled, const Monitor& monitor);
  agent::Forecast fit(const Job& job, const ScaledFeatures& scaled, const Monitor& monitor) const;

  kernels::Device device_;
  std::size_t device_bytes_;
  JobStore store_;
  std::map<std::string, Fitted> fitted_;
};

}  // namespace barq::scenarios
