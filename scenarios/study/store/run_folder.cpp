#include "study/store/run_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

#include "barq/kernels/error.hpp"
#include "base/platform.hpp"

namespace barq::scenarios {
namespace {

namespace fs = std::filesystem;

constexpr std::array result_names{file_names::summary,     file_names::scenario,     file_names::model,
                                  file_names::decisions,   file_names::trades,       file_names::equity,
                                  file_names::training,    file_names::trials,       file_names::report,
                                  file_names::refit_model, file_names::refit_summary};
constexpr const char* lock_name = "lock";
constexpr const char* written_list_name = "written.txt";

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

void write_flushed(const fs::path& path, const fs::path& shown, const std::function<void(std::ostream&)>& writer) {
  errno = 0;
  std::ofstream file(path, std::ios::binary);
  if (file) writer(file);
  file.close();
  if (file && base::flush_to_disk(path)) return;
  const std::string cause = errno == 0 ? "the write failed" : std::strerror(errno);
  std::error_code ignored;
  fs::remove(path, ignored);
  throw Error(fmt::format("Could not write {}: {}. Earlier files are intact; make room on that disk and try again.",
                          shown.string(), cause));
}

void move_into_place(const fs::path& from, const fs::path& to) {
  std::error_code failure;
  fs::create_directories(to.parent_path(), failure);
  if (!failure) fs::rename(from, to, failure);
  if (failure) throw Error(fmt::format("Could not write {}: {}.", to.string(), failure.message()));
  base::flush_to_disk(to.parent_path());
}

void remove_by_extension(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == extension) found.push_back(entry.path());
  }
  for (const fs::path& path : found) fs::remove(path);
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
  refuse_foreign_results();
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

void RunFolder::refuse_foreign_results() const {
  for (const char* name : result_names) {
    if (written_.contains(name) || !is_taken(path_ / name)) continue;
    throw InputError(
        fmt::format("{} has the name of a result, but barq did not write it. Move it, or give another --out.",
                    (path_ / name).string()));
  }
}

bool RunFolder::has(const std::string& name) const { return written_.contains(name) && is_taken(path_ / name); }

void RunFolder::clear(const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  for (const char* name : result_names) {
    for (const fs::path& input : inputs) {
      if (!has(name) || !fs::equivalent(input, path_ / name, ignored)) continue;
      throw InputError(fmt::format("Writing to {} would remove {}, which this command reads. Give another --out.",
                                   path_.string(), input.string()));
    }
  }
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
  written_.clear();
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
  write_at(name, [&](const fs::path& partial) { write_flushed(partial, path_ / name, writer); });
}

void RunFolder::write_at(const std::string& name, const std::function<void(const fs::path&)>& writer) {
  const fs::path partial = state_path() / (fs::path(name).filename().string() + ".tmp");
  writer(partial);
  if (!written_.contains(name)) {
    refuse_foreign_results();
    written_.insert(name);
    write_state(written_list_name, fmt::format("{}\n", fmt::join(written_, "\n")));
  }
  move_into_place(partial, path_ / name);
}

std::optional<std::string> RunFolder::record(Record record) const {
  return read_if_present(state_path() / record_name(record));
}

void RunFolder::set_record(Record record, std::string_view text) const { write_state(record_name(record), text); }

void RunFolder::write_state(const char* name, std::string_view text) const {
  const fs::path partial = state_path() / (std::string(name) + ".tmp");
  write_flushed(partial, state_path() / name, [&](std::ostream& out) { out << text; });
  move_into_place(partial, state_path() / name);
}

}  // namespace barq::scenarios
