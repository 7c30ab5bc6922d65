#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "barq/agent/model.hpp"
#include "study/plan/design.hpp"
#include "study/result.hpp"
#include "study/store/job_store.hpp"
#include "study/store/summary_json.hpp"

namespace barq::scenarios {

struct Outcome {
  Result result;
  agent::Model model;  ///< The last fold's.
};

/// Where a study keeps its checkpoints and results. Every rank may call jobs() and summary(); only the leader calls
/// the rest, and open() first.
class Store {
 public:
  virtual ~Store() = default;

  virtual JobStore jobs() const = 0;
  /// The text of the finished run's summary.json.
  virtual std::string summary() const = 0;

  /// Throws InputError if the place may not be written, and changes nothing.
  virtual void open() = 0;

  /// Starts the design's run, or checks that it is the one to resume. May warn of another device.
  virtual std::optional<Warning> begin(const Design& design, const std::string& device_name) = 0;
  virtual bool finished() const = 0;
  virtual void save(const Outcome& outcome) = 0;
  virtual bool has_refit() const = 0;
  virtual void save_refit(const agent::Model& model, const std::string& summary) = 0;
  virtual void drop_checkpoints() = 0;

  /// Keeps a result that no training led to in place of all else, unless that would remove one of `inputs`.
  virtual void replace(const Result& result, const std::vector<std::filesystem::path>& inputs) = 0;
};

/// Writes nothing. It serves one study in one process.
class MemoryStore final : public Store {
 public:
  JobStore jobs() const override { return jobs_; }
  std::string summary() const override { return summary_; }
  void open() override {}
  std::optional<Warning> begin(const Design& /*design*/, const std::string& /*device_name*/) override { return {}; }
  bool finished() const override { return !summary_.empty(); }
  void save(const Outcome& outcome) override { summary_ = summary_json(outcome.result); }
  bool has_refit() const override { return refit_.has_value(); }
  void save_refit(const agent::Model& model, const std::string& /*summary*/) override { refit_ = model; }
  void drop_checkpoints() override { jobs_ = {}; }
  void replace(const Result& result, const std::vector<std::filesystem::path>& /*inputs*/) override {
    summary_ = summary_json(result);
  }

  const std::optional<agent::Model>& refit() const { return refit_; }

 private:
  JobStore jobs_;
  std::string summary_;
  std::optional<agent::Model> refit_;
};

}  // namespace barq::scenarios
