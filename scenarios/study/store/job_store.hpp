#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "barq/agent/checkpoint.hpp"
#include "barq/agent/forecast.hpp"
#include "study/train/job.hpp"

namespace barq::scenarios {

struct SavedJob {
  JobRecord record;
  /// The agent's whole state while it can go on, its chosen weights once it has finished, and nothing if it diverged.
  agent::AgentState state;

  std::vector<float> weights() const;
  void set_weights(std::span<const float> weights);
};

/// A checkpoint file for each job. Since an agent's training does not depend on its company, any mix of older and
/// newer files is a valid place to go on from, on any number of ranks. Threads may use it for different jobs at once.
class JobStore {
 public:
  /// Keeps the jobs in memory. Copies share them.
  JobStore() : memory_(std::make_shared<Memory>()) {}
  explicit JobStore(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// A job without a file has done nothing yet. Throws InputError for a damaged file.
  SavedJob load(const Job& job) const;
  void save(const Job& job, SavedJob saved) const;

  /// Forecasts are kept only on disk. Loading throws InputError for a damaged file. `job` is one that needs it.
  std::optional<agent::Forecast> load_forecast(const std::string& name) const;
  void save_forecast(const std::string& name, const Job& job, const agent::Forecast& forecast) const;

  bool on_disk() const { return memory_ == nullptr; }

  /// Makes a network file system show the files that other hosts have written. Throws InputError if this host does
  /// not see the folder.
  void refresh() const;

 private:
  struct Memory {
    std::mutex mutex;
    std::map<std::string, SavedJob> jobs;
  };

  std::filesystem::path path_of(const Job& job) const { return folder_ / (job.name + ".safetensors"); }

  std::filesystem::path folder_;
  std::shared_ptr<Memory> memory_;
};

}  // namespace barq::scenarios
