#include "study/store/run_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <utility>

#include "barq/kernels/error.hpp"
#include "base/atomic_file.hpp"
#include "base/outputs.hpp"
#include "base/parallel.hpp"
#include "base/platform.hpp"
#include "config/checksum.hpp"

namespace barq::scenarios {
namespace {

namespace fs = std::filesystem;

constexpr std::array result_names{file_names::summary,     file_names::scenario,     file_names::model,
                                  file_names::decisions,   file_names::trades,       file_names::equity,
                                  file_names::training,    file_names::trials,       file_names::report,
                                  file_names::refit_model, file_names::refit_summary};
constexpr const char* lock_name = "lock";
constexpr const char* written_list_name = "written.txt";
constexpr const char* checksum_list_name = "checksums.txt";
constexpr const char* replaced_folder_name = "replaced";

const char* record_name(RunFolder::Record record) {
  return record == RunFolder::Record::identity ? "identity.json" : "outcome.txt";
}

std::optional<std::string> read_if_present(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

void remove_by_extension(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == extension) found.push_back(entry.path());
  }
  base::parallel_for(found.size(), [&](std::size_t index) { fs::remove(found[index]); });
}

bool holds_only(const fs::path& folder, std::string_view name) {
  return std::all_of(fs::directory_iterator(folder), fs::directory_iterator(),
                     [&](const fs::directory_entry& entry) { return entry.path().filename() == name; });
}

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

}  // namespace

RunFolder::RunFolder(fs::path path, Mode mode) : path_(std::move(path)), mode_(mode) {
  std::error_code failure;
  if (path_.empty()) failure = std::make_error_code(std::errc::invalid_argument);
  if (!failure) fs::create_directories(path_, failure);
  if (failure) {
    throw InputError(fmt::format("Cannot use '{}' as the output folder: {}. Give another --out.", path_.string(),
                                 failure.message()));
  }
  // A folder that is refused must be left as it was, so the lock is created only after the checks.
  const bool known = is_taken(state_path());
  if (known) lock();
  const bool unused = holds_only(path_, file_names::state) && (!known || holds_only(state_path(), lock_name));
  if (mode_ == Mode::fresh && !unused) {
    throw InputError(fmt::format(
        "The folder {} is not empty. Give another --out, or add --force to replace what barq wrote there{}.",
        path_.string(), record(Record::identity) ? ", or --resume to go on with that run" : ""));
  }
  std::istringstream names(read_if_present(state_path() / written_list_name).value_or(""));
  for (std::string name; std::getline(names, name);) written_.insert(name);
  std::istringstream sums(read_if_present(state_path() / checksum_list_name).value_or(""));
  for (std::string sum, name; sums >> sum >> name;) checksums_[name].insert(sum);
  for (const char* name : result_names) refuse_foreign_file(name);
  if (!known) lock();
}

void RunFolder::lock() {
  std::error_code ignored;
  fs::create_directory(state_path(), ignored);
  try {
    lock_ = std::make_shared<const base::FileLock>(state_path() / lock_name);
  } catch (const std::system_error& failure) {
    throw InputError(
        fmt::format("Cannot write in {}: {}. Give another --out.", path_.string(), failure.code().message()));
  }
  if (!lock_->acquired()) {
    throw InputError(fmt::format(
        "The folder {} is locked: another barq process is writing to it. Wait for it, or give another --out.",
        path_.string()));
  }
}

void RunFolder::refuse_foreign_file(const std::string& name) const {
  const fs::path file = path_ / name;
  if (!is_taken(file)) return;
  if (!written_.contains(name)) {
    throw InputError(fmt::format(
        "{} has the name of a result, but barq did not write it. Move it, or give another --out.", file.string()));
  }
  const auto known = checksums_.find(name);
  if (known == checksums_.end() || known->second.contains(file_checksum(file).value_or(""))) return;
  throw InputError(fmt::format(
      "{} has been edited or damaged since barq wrote it. Move it away or delete it, or give another --out.",
      file.string()));
}

/// Without a checksum, nothing shows that the file holds no edits.
void RunFolder::keep_unchecked_file(const std::string& name) const {
  if (!has(name) || checksums_.contains(name)) return;
  const fs::path kept = state_path() / replaced_folder_name / name;
  fs::create_directories(kept.parent_path());
  fs::remove(kept);  // MinGW's copy_file cannot overwrite
  fs::copy_file(path_ / name, kept);
}

void RunFolder::write_checksums() const {
  std::string text;
  for (const auto& [name, sums] : checksums_) {
    for (const std::string& sum : sums) text += fmt::format("{} {}\n", sum, name);
  }
  write_state(checksum_list_name, text);
}

std::optional<std::string> RunFolder::missing_file() const {
  const auto missing = std::find_if(written_.begin(), written_.end(), [&](const std::string& name) {
    return !is_taken(path_ / name) && !name.starts_with(file_names::refit);
  });
  return missing == written_.end() ? std::nullopt : std::optional(*missing);
}

bool RunFolder::has(const std::string& name) const { return written_.contains(name) && is_taken(path_ / name); }

void RunFolder::clear(const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  const base::Outputs outputs(inputs);
  for (const char* name : result_names) {
    if (has(name)) outputs.refuse_input(path_ / name, "--out");
  }
  for (const char* name : result_names) keep_unchecked_file(name);
  // What marks a run goes first: without it, whatever a kill leaves behind is never taken for part of a run.
  fs::remove(state_path() / record_name(Record::outcome));
  if (written_.contains(file_names::summary)) fs::remove(path_ / file_names::summary);
  fs::remove(state_path() / record_name(Record::identity));
  for (const char* name : result_names) {
    if (written_.contains(name)) fs::remove(path_ / name);
  }
  if (written_.contains(file_names::refit_model)) fs::remove(path_ / file_names::refit, ignored);
  remove_checkpoints();
  fs::remove(state_path() / written_list_name);
  fs::remove(state_path() / checksum_list_name);
  written_.clear();
  checksums_.clear();
}

void RunFolder::remove_partial_files() const { remove_by_extension(state_path(), ".tmp"); }

void RunFolder::remove_checkpoints() const {
  remove_by_extension(state_path(), ".safetensors");
  remove_partial_files();
}

void RunFolder::write(const std::string& name, std::string_view text) {
  write(name, [&](std::ostream& out) { out << text; });
}

void RunFolder::write(const std::string& name, const std::function<void(std::ostream&)>& writer) {
  write_at(name, [&](const fs::path& partial) { base::write_draft(partial, path_ / name, writer); });
}

void RunFolder::write_at(const std::string& name, const std::function<void(const fs::path&)>& writer) {
  const fs::path partial = state_path() / (fs::path(name).filename().string() + ".tmp");
  writer(partial);
  refuse_foreign_file(name);
  keep_unchecked_file(name);
  // The lists go first and hold both checksums, so that a kill at any point leaves a file that barq knows.
  const std::string sum = file_checksum(partial).value_or("");
  std::set<std::string>& sums = checksums_[name];
  if (const auto old = sums.empty() ? file_checksum(path_ / name) : std::nullopt) sums.insert(*old);
  if (sums.insert(sum).second) write_checksums();
  if (written_.insert(name).second) write_state(written_list_name, fmt::format("{}\n", fmt::join(written_, "\n")));
  fs::create_directories((path_ / name).parent_path());
  base::publish_draft(partial, path_ / name);
  if (sums.size() == 1) return;
  sums = {sum};
  write_checksums();
}

std::optional<std::string> RunFolder::record(Record record) const {
  return read_if_present(state_path() / record_name(record));
}

void RunFolder::set_record(Record record, std::string_view text) const { write_state(record_name(record), text); }

void RunFolder::write_state(const char* name, std::string_view text) const {
  const fs::path partial = state_path() / (std::string(name) + ".tmp");
  base::write_draft(partial, state_path() / name, [&](std::ostream& out) { out << text; });
  base::publish_draft(partial, state_path() / name);
}

}  // namespace barq::scenarios
