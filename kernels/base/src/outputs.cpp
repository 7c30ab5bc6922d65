#include "base/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "barq/kernels/error.hpp"
#include "base/atomic_file.hpp"

namespace barq::base {
namespace {

/// With links and dots resolved, whether or not the file exists.
std::filesystem::path real_place(const std::filesystem::path& path) {
  std::error_code failure;
  const auto place = std::filesystem::weakly_canonical(std::filesystem::absolute(path), failure);
  return failure ? path : place;
}

}  // namespace

void Outputs::refuse_input(const std::filesystem::path& path, std::string_view option) const {
  for (const std::filesystem::path& input : inputs_) {
    std::error_code missing;
    if (!std::filesystem::equivalent(input, path, missing)) continue;
    throw InputError(fmt::format("{0} would remove {1}, which is being read as {2}. Give another {0}.", option,
                                 input.string(), role_));
  }
}

void Outputs::claim(const std::filesystem::path& path, std::string_view option, bool replace) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!path.has_filename() || fs::is_directory(path, ignored) ||
      !fs::is_directory(fs::absolute(path).parent_path(), ignored)) {
    throw InputError(
        fmt::format("{} {} cannot be written. Name a file in a folder that exists.", option, path.string()));
  }
  refuse_input(path, option);
  // A pipe or a device loses nothing.
  const fs::path place = real_place(path);
  const auto other =
      std::find_if(claimed_.begin(), claimed_.end(), [&](const auto& one) { return one.first == place; });
  if (other != claimed_.end() && !fs::is_other(path, ignored)) {
    throw InputError(fmt::format("{} and {} both write the same file, {}. Give each its own.", other->second, option,
                                 path.string()));
  }
  if (!replace && fs::is_regular_file(path, ignored)) {
    throw InputError(fmt::format("{} exists. Give another {}, or add --force to replace it.", path.string(), option));
  }
  claimed_.emplace_back(place, option);
}

void Outputs::write(const std::filesystem::path& path, const std::function<void(std::ostream&)>& writer) const {
  const std::filesystem::path place = real_place(path);
  if (std::none_of(claimed_.begin(), claimed_.end(), [&](const auto& one) { return one.first == place; })) {
    throw Error(fmt::format("{} was not claimed as an output", path.string()));
  }
  write_atomically(path, writer);
}

}  // namespace barq::base
