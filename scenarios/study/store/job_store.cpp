#include "study/store/job_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <string_view>

#include "config/checksum.hpp"

namespace barq::scenarios {
namespace {

constexpr std::string_view action_letters = "bsf";

/// JSON has no NaN, so the loss of a diverged agent is stored as null.
double stored_number(const nlohmann::json& value) {
  return value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.get<double>();
}

nlohmann::json encode_point(const CurvePoint& point) {
  auto row = nlohmann::json::array({point.update, point.loss, point.value, point.epsilon, point.learning_rate,
                                    point.gradient_norm, point.clipped.low, point.clipped.high});
  if (point.validation_profit && point.validation_score) {
    row.push_back(*point.validation_profit);
    row.push_back(*point.validation_score);
  }
  return row;
}

CurvePoint decode_point(const nlohmann::json& row) {
  const auto at = [&](std::size_t index) { return stored_number(row.at(index)); };
  CurvePoint point{row.at(0).get<std::size_t>(), at(1), at(2), at(3), at(4), at(5), {at(6), at(7)}};
  if (row.size() > 8) {
    point.validation_profit = at(8);
    point.validation_score = at(9);
  }
  return point;
}

std::string encode_record(const Job& job, const JobRecord& record) {
  std::string validation;
  for (const env::Action action : record.validation) validation += action_letters[static_cast<std::size_t>(action)];
  nlohmann::json stored{{"job", job.name},
                        {"updates", record.updates},
                        {"finished", record.finished},
                        {"diverged", record.diverged},
                        {"stopped_early", record.stopped_early},
                        {"validation", validation},
                        {"support", {record.support.vmin, record.support.vmax, record.support.atoms}},
                        {"engine", record.engine},
                        {"curve", nlohmann::json::array()},
                        {"warnings", nlohmann::json::array()}};
  for (const CurvePoint& point : record.curve) stored["curve"].push_back(encode_point(point));
  for (const Warning& warning : record.warnings) {
    stored["warnings"].push_back({{"code", warning.code}, {"message", warning.message}});
  }
  return stored.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

JobRecord decode_record(const Job& job, const std::string& text) {
  const auto stored = nlohmann::json::parse(text);
  if (stored.at("job") != job.name) throw InputError("It is another agent's checkpoint.");
  const auto& support = stored.at("support");
  JobRecord record{
      .updates = stored.at("updates").get<std::size_t>(),
      .finished = stored.at("finished").get<bool>(),
      .diverged = stored.at("diverged").get<bool>(),
      .stopped_early = stored.at("stopped_early").get<bool>(),
      .support = {support.at(0).get<double>(), support.at(1).get<double>(), support.at(2).get<std::size_t>()},
      .engine = stored.at("engine").get<std::string>()};
  for (const auto& row : stored.at("curve")) record.curve.push_back(decode_point(row));
  for (const auto& warning : stored.at("warnings")) {
    record.warnings.push_back({warning.at("code").get<std::string>(), warning.at("message").get<std::string>()});
  }
  for (const char letter : stored.at("validation").get_ref<const std::string&>()) {
    record.validation.push_back(env::every_action[std::min(action_letters.find(letter), env::action_count - 1)]);
  }
  return record;
}

/// Which run a folder of checkpoints belongs to.
struct RunMark {
  std::string checksum;   ///< of its identity; empty where there is none
  bool required = false;  ///< a run of format 1 has checkpoints without it
};

RunMark run_mark(const std::filesystem::path& folder) {
  const auto identity = nlohmann::json::parse(std::ifstream(folder / "identity.json"), nullptr, false);
  if (identity.is_discarded()) return {};
  return {checksum(identity.dump()), identity.contains("checkpoints_name_run")};
}

}  // namespace

std::vector<float> SavedJob::weights() const {
  std::vector<float> values(state.size() / sizeof(float));
  const auto bytes = std::as_writable_bytes(std::span(values));
  std::copy_n(state.begin(), bytes.size(), bytes.begin());
  return values;
}

void SavedJob::set_weights(std::span<const float> weights) {
  const auto bytes = std::as_bytes(weights);
  state.assign(bytes.begin(), bytes.end());
}

SavedJob JobStore::load(const Job& job) const {
  if (memory_) {
    const std::scoped_lock lock(memory_->mutex);
    return memory_->jobs[job.name];
  }
  const std::filesystem::path path = path_of(job);
  if (!std::filesystem::exists(path)) return {};
  const auto refusal = [&](const char* cause) {
    return InputError(fmt::format("{}\nDelete {} and resume: only that agent trains again.", cause, path.string()));
  };
  try {
    agent::Checkpoint checkpoint = agent::load_checkpoint(path);
    const RunMark run = run_mark(folder_);
    const std::string& owner = checkpoint.notes["run"];
    if (owner != run.checksum && (run.required || !owner.empty()))
      throw InputError("It is a checkpoint of another run.");
    SavedJob saved{decode_record(job, checkpoint.notes["record"])};
    if (!checkpoint.agents.empty()) saved.state = std::move(checkpoint.agents.front());
    return saved;
  } catch (const InputError& error) {
    throw refusal(error.what());
  } catch (const nlohmann::json::exception&) {
    throw refusal("A checkpoint holds no record of its training.");
  }
}

void JobStore::save(const Job& job, SavedJob saved) const {
  if (memory_) {
    const std::scoped_lock lock(memory_->mutex);
    memory_->jobs[job.name] = std::move(saved);
    return;
  }
  agent::Checkpoint checkpoint{
      .notes = {{"record", encode_record(job, saved.record)}, {"run", run_mark(folder_).checksum}}};
  if (!saved.state.empty()) checkpoint.agents.push_back(std::move(saved.state));
  agent::save_checkpoint(checkpoint, path_of(job));
}

std::optional<agent::Forecast> JobStore::load_forecast(const std::string& name) const {
  const std::filesystem::path path = folder_ / (name + ".safetensors");
  if (memory_ || !std::filesystem::exists(path)) return std::nullopt;
  return agent::load_forecast(path);
}

void JobStore::save_forecast(const std::string& name, const Job& job, const agent::Forecast& forecast) const {
  if (memory_) return;
  // Two ranks may fit the same forecast, so each writes it under the name of its own job first.
  const std::filesystem::path own = folder_ / (job.name + "-forecast.tmp");
  agent::save_forecast(forecast, own);
  std::filesystem::rename(own, folder_ / (name + ".safetensors"));
}

void JobStore::refresh() const {
  if (memory_) return;
  if (!std::filesystem::is_directory(folder_)) {
    throw InputError(
        fmt::format("This rank cannot see {}. Give an --out that all hosts share.", folder_.parent_path().string()));
  }
  const std::filesystem::directory_iterator reopened(folder_);
}

}  // namespace barq::scenarios
