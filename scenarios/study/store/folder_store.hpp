#pragma once

#include <functional>
#include <utility>

#include "study/store/run_folder.hpp"
#include "study/store/store.hpp"

namespace barq::scenarios {

/// What makes report.html and the terminal's summary of a result. report/renderers.hpp has barq's.
struct Renderers {
  std::function<std::string(const Result&)> page;
  std::function<std::string(const Result&)> text;
};

/// A run folder.
class FolderStore final : public Store {
 public:
  FolderStore(std::filesystem::path path, RunFolder::Mode mode, Renderers renderers)
      : path_(std::move(path)), mode_(mode), renderers_(std::move(renderers)) {}

  JobStore jobs() const override { return JobStore(path_ / file_names::state); }
  std::string summary() const override;
  void open() override { folder_ = std::make_unique<RunFolder>(path_, mode_); }
  std::optional<Warning> begin(const Design& design, const std::string& device_name) override;
  bool finished() const override;
  void save(const Outcome& outcome) override;
  bool has_refit() const override { return folder_->has(file_names::refit_summary); }
  void save_refit(const agent::Model& model, const std::string& summary) override;
  void drop_checkpoints() override { folder_->remove_checkpoints(); }
  void replace(const Result& result, const std::vector<std::filesystem::path>& inputs) override;

  const std::filesystem::path& path() const { return path_; }
  /// The summary for a terminal, of the result that was stored or that begin() found.
  const std::string& text() const { return text_; }

 private:
  void write_result(const Result& result);

  std::filesystem::path path_;
  RunFolder::Mode mode_;
  Renderers renderers_;
  std::unique_ptr<RunFolder> folder_;
  std::string text_;
};

}  // namespace barq::scenarios
