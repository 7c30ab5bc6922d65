#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "barq/kernels/error.hpp"
#include "base/platform.hpp"

namespace barq::examples {

std::string read_file(const std::filesystem::path& path);

/// The same without a byte order mark.
std::string read_text(const std::filesystem::path& path);

/// What `read` makes of a JSON file. Any fault that it finds becomes an InputError that names the file.
template <typename Read>
auto read_json(const std::filesystem::path& path, Read read) {
  const std::string text = read_text(path);
  try {
    return read(nlohmann::json::parse(text));
  } catch (const nlohmann::json::exception& error) {
    throw InputError(path.string() + " is damaged (" + error.what() + "). Download or copy it again");
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
}

/// A whole number from 1 to `most`. If `fallback` is not 0, the key may be missing or null.
std::size_t json_size(const nlohmann::json& object, const char* key, std::size_t most, std::size_t fallback = 0);

void require_new_file(const std::filesystem::path& path);

/// Makes an empty folder, or takes one, and keeps other trainings from it.
class OutputFolder {
 public:
  explicit OutputFolder(const std::filesystem::path& path);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

 private:
  std::filesystem::path marker_;
  std::optional<base::FileLock> lock_;
};

}  // namespace barq::examples
