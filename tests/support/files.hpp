#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace barq::test {

/// The checkout's root: $BARQ_SOURCE_DIR, else where the tests were built from.
std::filesystem::path source_dir();

/// Real bar files, which are not in the repository: $BARQ_TEST_DATA, else ../shared/data. Reports a skip when absent.
std::optional<std::filesystem::path> real_data_dir();

std::string read_file(const std::filesystem::path& path);

/// A new folder that is removed with its contents.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

  /// Writes a file in the folder and gives its path.
  std::filesystem::path write(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace barq::test
