#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace barq::base {

/// The files that one command writes. Each is claimed before the work and written atomically after it, and none may be
/// a file that the command reads, under any name.
class Outputs {
 public:
  /// `role` says in messages what any of the inputs is.
  explicit Outputs(std::vector<std::filesystem::path> inputs, std::string role = "an input")
      : inputs_(std::move(inputs)), role_(std::move(role)) {}

  /// Throws InputError, naming `option`, if writing or removing `path` would lose an input.
  void refuse_input(const std::filesystem::path& path, std::string_view option) const;

  /// Also throws for a path that cannot be a file or is claimed already, and for a file that exists unless `replace`.
  void claim(const std::filesystem::path& path, std::string_view option, bool replace);

  /// `path` must have been claimed.
  void write(const std::filesystem::path& path, const std::function<void(std::ostream&)>& writer) const;

 private:
  std::vector<std::filesystem::path> inputs_;
  std::string role_;
  std::vector<std::pair<std::filesystem::path, std::string>> claimed_;  ///< with the option that names each
};

}  // namespace barq::base
