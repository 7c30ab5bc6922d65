#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/platform.hpp"

namespace barq::scenarios {

namespace file_names {
inline constexpr const char* scenario = "scenario.yaml";
inline constexpr const char* model = "model.safetensors";
inline constexpr const char* decisions = "decisions.csv";
inline constexpr const char* trades = "trades.csv";
inline constexpr const char* equity = "equity.csv";
inline constexpr const char* training = "training.csv";
inline constexpr const char* trials = "trials.csv";
inline constexpr const char* report = "report.html";
inline constexpr const char* summary = "summary.json";
inline constexpr const char* refit = "refit";
inline constexpr const char* refit_model = "refit/model.safetensors";
inline constexpr const char* refit_summary = "refit/summary.json";
/// The folder of barq's own records and checkpoints.
inline constexpr const char* state = "barq-state";
}  // namespace file_names

/// The one writer of an output folder. Every file appears whole or not at all, and the checksums of the files that barq
/// wrote keep it from removing or replacing any other, or one that was edited since.
class RunFolder {
 public:
  enum class Mode { fresh, resume, force };

  /// Creates and locks the folder, and changes nothing else. Throws InputError if another process writes to it, if
  /// `fresh` finds it in use, or if a result was changed or is someone else's file.
  RunFolder(std::filesystem::path path, Mode mode);

  const std::filesystem::path& path() const { return path_; }
  Mode mode() const { return mode_; }
  std::filesystem::path state_path() const { return path_ / file_names::state; }
  bool has(const std::string& name) const;

  /// The first file that barq wrote here and that is gone.
  std::optional<std::string> missing_file() const;

  /// Removes all that barq wrote here. Throws InputError first if that would remove one of `inputs`.
  void clear(const std::vector<std::filesystem::path>& inputs = {});

  /// Removes what a killed process left half written.
  void remove_partial_files() const;
  void remove_checkpoints() const;

  /// `name` is one of file_names.
  void write(const std::string& name, std::string_view text);
  void write(const std::string& name, const std::function<void(std::ostream&)>& writer);

  /// For a writer that wants a path. It is given a temporary one, and must flush the file to the disk.
  void write_at(const std::string& name, const std::function<void(const std::filesystem::path&)>& writer);

  /// What the folder is a run of, written before training, and the terminal's summary, written after all results.
  enum class Record { identity, outcome };
  std::optional<std::string> record(Record record) const;
  void set_record(Record record, std::string_view text) const;

 private:
  void lock();
  void refuse_foreign_file(const std::string& name) const;
  void keep_unchecked_file(const std::string& name) const;
  void write_checksums() const;
  void write_state(const char* name, std::string_view text) const;

  std::filesystem::path path_;
  Mode mode_;
  std::shared_ptr<const base::FileLock> lock_;  ///< A file descriptor.
  std::set<std::string> written_;
  /// By name. A file that is being replaced has two, and one of format 1 has none.
  std::map<std::string, std::set<std::string>> checksums_;
};

}  // namespace barq::scenarios
