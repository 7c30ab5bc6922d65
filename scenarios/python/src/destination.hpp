#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "study/store/folder_store.hpp"

namespace barq::python {

/// What Python's Result is made of.
struct Output {
  std::map<std::string, std::string> files;  ///< By their names in a run folder.
  std::string text;                          ///< The terminal's summary.
  std::vector<Warning> warnings;
  std::optional<agent::Model> model;
  std::optional<agent::Model> refit;
};

/// A run folder, or without a path nowhere. It lives for one call, since it holds the folder's lock.
class Destination {
 public:
  Destination(const std::optional<std::filesystem::path>& out, scenarios::RunFolder::Mode mode);

  scenarios::Store& store();

  /// `result` is null only for a run that the folder held already.
  Output output(const scenarios::Result* result) const;

 private:
  scenarios::MemoryStore memory_;
  std::optional<scenarios::FolderStore> folder_;
};

}  // namespace barq::python
