#include "support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "support/catch.hpp"

namespace barq::test {

std::filesystem::path source_dir() {
  const char* given = std::getenv("BARQ_SOURCE_DIR");
  return given != nullptr ? given : BARQ_SOURCE_DIR;
}

std::optional<std::filesystem::path> real_data_dir() {
  const char* given = std::getenv("BARQ_TEST_DATA");
  std::filesystem::path folder = given != nullptr ? std::filesystem::path(given) : source_dir() / "../shared/data";
  if (std::filesystem::is_directory(folder)) return folder;
  WARN("skipped: no real bar files at " << folder << "; set BARQ_TEST_DATA");
  return std::nullopt;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "barq-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempDir::write(const std::string& name, std::string_view content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

}  // namespace barq::test
