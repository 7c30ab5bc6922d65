#include "study/store/folder_store.hpp"

#include <fstream>
#include <future>
#include <iterator>

#include "config/load.hpp"
#include "study/store/identity.hpp"
#include "study/store/tables.hpp"

namespace barq::scenarios {

std::string FolderStore::summary() const {
  std::ifstream file(path_ / file_names::summary, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::optional<Warning> FolderStore::begin(const Design& design, const std::string& device_name) {
  std::optional<Warning> warning = prepare_folder(*folder_, design, device_name);
  if (finished()) {
    text_ = folder_->record(RunFolder::Record::outcome).value_or("");
  } else {
    folder_->write(file_names::scenario, to_yaml(design.scenario));
  }
  return warning;
}

bool FolderStore::finished() const { return is_finished(*folder_); }

void FolderStore::save(const Outcome& outcome) {
  folder_->write_at(file_names::model, [&](const auto& path) { agent::save_model(outcome.model, path); });
  write_result(outcome.result);
  folder_->set_record(RunFolder::Record::outcome, text_);
}

void FolderStore::save_refit(const agent::Model& model, const std::string& summary) {
  folder_->write_at(file_names::refit_model, [&](const auto& path) { agent::save_model(model, path); });
  folder_->write(file_names::refit_summary, summary);
}

void FolderStore::replace(const Result& result, const std::vector<std::filesystem::path>& inputs) {
  folder_->clear(inputs);
  write_result(result);
}

/// summary.json comes last, since it marks a whole result.
void FolderStore::write_result(const Result& result) {
  RunFolder& folder = *folder_;
  auto report = std::async(std::launch::async, [&] { return renderers_.page(result); });
  folder.write(file_names::scenario, result.scenario_yaml);
  folder.write(file_names::decisions, [&](std::ostream& out) { write_decisions(out, result); });
  folder.write(file_names::trades, [&](std::ostream& out) { write_trades(out, result); });
  folder.write(file_names::equity, [&](std::ostream& out) { write_equity(out, result); });
  if (!result.training.empty()) {
    folder.write(file_names::training, [&](std::ostream& out) { write_training(out, result.training); });
  }
  if (const auto& search = result.search)
    folder.write(file_names::trials, [&](std::ostream& out) { write_trials(out, *search); });
  folder.write(file_names::report, report.get());
  folder.write(file_names::summary, summary_json(result));
  text_ = renderers_.text(result);
}

}  // namespace barq::scenarios
