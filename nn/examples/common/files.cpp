#include "common/files.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

namespace barq::examples {

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream stream(path, std::ios::binary);
  if (!stream || std::filesystem::is_directory(path)) {
    throw InputError(fmt::format("cannot read {}: {}. Check the path", path.string(),
                                 std::generic_category().message(stream ? EISDIR : errno)));
  }
  std::ostringstream bytes;
  bytes << stream.rdbuf();
  return std::move(bytes).str();
}

std::string read_text(const std::filesystem::path& path) {
  std::string text = read_file(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw InputError(fmt::format("{} is in UTF-16. Save it as UTF-8", path.string()));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::size_t json_size(const nlohmann::json& object, const char* key, std::size_t most, std::size_t fallback) {
  const nlohmann::json value = object.value(key, nlohmann::json());
  if (value.is_null() && fallback > 0) return fallback;
  if (!value.is_number_integer() || value < 1 || value > most) {
    throw InputError(fmt::format("{} is {}. Make it a whole number from 1 to {}", key,
                                 object.contains(key) ? value.dump() : "missing", most));
  }
  return value.get<std::size_t>();
}

void require_new_file(const std::filesystem::path& path) {
  if (std::filesystem::is_regular_file(path))
    throw InputError(fmt::format("{} exists. Name a new file", path.string()));
}

OutputFolder::OutputFolder(const std::filesystem::path& path) : marker_(path / ".training") {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error)
    throw InputError(fmt::format("cannot make the folder {}: {}. Check the path", path.string(), error.message()));
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (entry.path() != marker_) throw InputError(fmt::format("{} is not empty. Name a new folder", path.string()));
  }
  if (!lock_.emplace(marker_).acquired())
    throw InputError(fmt::format("another training will write to {}. Name a new folder", path.string()));
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  remove(marker_, ignored);
}

}  // namespace barq::examples
