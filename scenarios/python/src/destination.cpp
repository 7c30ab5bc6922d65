#include "destination.hpp"

#include <fstream>
#include <sstream>

#include "report/renderers.hpp"
#include "study/store/tables.hpp"

namespace barq::python {
namespace {

namespace names = scenarios::file_names;

Output output_in_memory(const scenarios::Result& result) {
  Output output{.text = scenarios::renderers().text(result)};
  const auto add = [&](const char* name, const auto& write, const auto& content) {
    std::ostringstream text;
    write(text, content);
    output.files[name] = std::move(text).str();
  };
  add(names::decisions, scenarios::write_decisions, result);
  add(names::trades, scenarios::write_trades, result);
  add(names::equity, scenarios::write_equity, result);
  if (!result.training.empty()) add(names::training, scenarios::write_training, result.training);
  if (const auto& search = result.search) add(names::trials, scenarios::write_trials, *search);
  output.files[names::summary] = summary_json(result);
  output.files[names::report] = report_html(result);
  return output;
}

Output output_in_folder(const scenarios::FolderStore& folder) {
  Output output{.text = folder.text()};
  for (const char* name : {names::decisions, names::trades, names::equity, names::training, names::trials,
                           names::summary, names::report}) {
    const std::ifstream file(folder.path() / name, std::ios::binary);
    if (file) output.files[name] = (std::ostringstream() << file.rdbuf()).str();
  }
  const auto model_at = [&](const char* name) {
    const std::filesystem::path path = folder.path() / name;
    return exists(path) ? std::optional(agent::load_model(path)) : std::nullopt;
  };
  output.model = model_at(names::model);
  output.refit = model_at(names::refit_model);
  return output;
}

}  // namespace

Destination::Destination(const std::optional<std::filesystem::path>& out, scenarios::RunFolder::Mode mode) {
  if (out) folder_.emplace(*out, mode, scenarios::renderers());
}

scenarios::Store& Destination::store() {
  if (folder_) return *folder_;
  return memory_;
}

Output Destination::output(const scenarios::Result* result) const {
  Output output = folder_ ? output_in_folder(*folder_) : output_in_memory(*result);
  if (result != nullptr) output.warnings = result->warnings;
  if (!folder_) output.refit = memory_.refit();
  return output;
}

}  // namespace barq::python
