#include "study/train/c51_learner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>

#include "barq/agent/pretraining.hpp"
#include "barq/kernels/build_ahead.hpp"
#include "study/train/inputs.hpp"

namespace barq::scenarios {
namespace {

/// Beyond this, more agents fill a GPU no better.
constexpr std::size_t most_agents_at_once = 512;

/// A CPU gains nothing from a large population, and an update of about a tenth of a second keeps it quick to stop.
constexpr double cpu_flops_per_core_and_update = 2e9;

/// Each fold of a group has features of its own. More of them at once would save little time.
constexpr std::size_t most_feature_bytes_at_once = std::size_t{1} << 28;

std::size_t jobs_that_the_host_holds(const MemoryBudget& memory, std::span<const Job> jobs) {
  if (const std::size_t bytes = feature_bytes(jobs.front()); bytes > memory.host_bytes) {
    throw InputError(
        fmt::format("The features of {} need {} of host memory, and {} is free for them. Shorten "
                    "features.set, or use fewer bars with data.from or data.resample.",
                    jobs.front().trial->data->source->name, as_memory(bytes), as_memory(memory.host_bytes)));
  }
  std::set<InputKey> held;
  std::size_t bytes = 0;
  for (std::size_t count = 0; count < jobs.size(); ++count) {
    if (!held.insert(input_key(jobs[count])).second) continue;
    bytes += feature_bytes(jobs[count]);
    if (count > 0 && bytes > std::min(memory.host_bytes, most_feature_bytes_at_once)) return count;
  }
  return jobs.size();
}

std::size_t largest_useful_population(const kernels::Device& device, const Job& job) {
  if (device.info().type != kernels::DeviceType::cpu) return most_agents_at_once;
  const double flops = cpu_flops_per_core_and_update * static_cast<double>(device.info().compute_units);
  const double agents = flops / agent::update_flops(agent::shape_of(agent_spec(job)));
  return static_cast<std::size_t>(std::clamp(agents, 1.0, static_cast<double>(most_agents_at_once)));
}

constexpr const char* network_keys = "training.batch, features.window or network.width";

/// Why what `measure` gives for `count` agents does not fit; empty when it does.
std::string why_too_large(const kernels::Device& device, const MemoryBudget& memory, std::size_t count,
                          const std::function<agent::MemoryNeed()>& measure) {
  agent::MemoryNeed need;
  try {
    need = measure();
  } catch (const Error& error) {  // A buffer beyond what a kernel can index.
    return fmt::format("{} Lower {}, or agent.replay.capacity.", error.what(), network_keys);
  }
  const char* keys = need.replay_bytes > need.device_bytes / 2 ? "agent.replay.capacity" : network_keys;
  const kernels::DeviceInfo& info = device.info();
  if (need.device_bytes > memory.device_bytes) {
    return fmt::format("One agent needs {} of memory on {}, and {} can be used. Lower {}.",
                       as_memory(need.device_bytes), info.name, as_memory(memory.device_bytes), keys);
  }
  if (need.largest_buffer_bytes > info.largest_buffer_bytes) {
    return fmt::format("One agent needs {} of memory in one buffer, and {} allows {}. Lower {}.",
                       as_memory(need.largest_buffer_bytes), info.name, as_memory(info.largest_buffer_bytes), keys);
  }
  if (need.state_bytes / count > memory.host_bytes) {
    return fmt::format("One agent's checkpoint needs {} of host memory, and {} is free for it. Lower {}.",
                       as_memory(need.state_bytes / count), as_memory(memory.host_bytes), keys);
  }
  return {};
}

void require_forecast_memory(const kernels::Device& device, const MemoryBudget& memory, const Job& job) {
  std::size_t bars = 0;
  for (const std::size_t symbol : job.symbols()) bars += job.trial->data->split(job.fold, symbol).train.size();
  const std::string reason =
      why_too_large(device, memory, 1, [&] { return agent::forecast_memory(device, forecast_settings(job), bars); });
  if (!reason.empty()) throw InputError(reason);
}

void rehearse(const kernels::Device& dry_run, std::span<const Job> jobs) {
  if (jobs.front().trial->data->forecasts()) agent::rehearse_forecast(dry_run, forecast_settings(jobs.front()));
  const PopulationInputs inputs(jobs, blank_inputs);
  agent::Population::memory_need(dry_run, inputs.histories, inputs.specs);
}

void pretrain_agents(const kernels::Device& device, const agent::PretrainSettings& settings, PopulationInputs& inputs,
                     const Monitor& monitor) {
  const std::size_t updates = settings.updates * inputs.specs.size();
  agent::start_pretrained(device, settings, inputs.histories, inputs.specs, [&](double share) {
    monitor.show({"pretraining", static_cast<std::uint64_t>(share * static_cast<double>(updates)), updates});
    return !monitor.stop_requested();
  });
  monitor.throw_if_stopped();
}

class C51Group final : public AgentGroup {
 public:
  C51Group(const kernels::Device& device, std::unique_ptr<const PopulationInputs> inputs)
      : device_(device), inputs_(std::move(inputs)), population_(device, inputs_->histories, inputs_->specs) {}

  void update() override { population_.train(1); }
  void wait() override { device_.finish(); }
  std::vector<agent::Statistics> statistics() const override { return population_.statistics(); }
  void reset_statistics() override { population_.reset_statistics(); }
  std::vector<std::vector<env::Action>> validate() override { return population_.validate(); }

  void observe(std::size_t agent, double score, bool best) override {
    if (best) population_.keep_best(agent);
    const nn::ScheduleKind schedule = inputs_->specs[agent].training.optimizer_settings.schedule.kind;
    if (schedule == nn::ScheduleKind::plateau) population_.observe_score(agent, score);
  }

  void stop(std::size_t agent) override { population_.stop(agent); }

  void describe(std::size_t agent, JobRecord& record) const override {
    record.support = population_.support(agent);
    record.engine = population_.engine_name();
    if (!record.finished) return;
    if (!record.diverged) record.warnings = population_.support_warnings(agent);
    record.warnings.insert(record.warnings.end(), population_.warnings().begin(), population_.warnings().end());
  }

  std::vector<float> kept_weights(std::size_t agent) const override { return population_.best_weights(agent); }
  agent::AgentState save(std::size_t agent) const override { return population_.save(agent); }
  void restore(std::size_t agent, const agent::AgentState& state) override { population_.restore(agent, state); }

 private:
  kernels::Device device_;
  std::unique_ptr<const PopulationInputs> inputs_;
  agent::Population population_;
};

}  // namespace

bool C51Learner::compatible(const Job& one, const Job& other) const {
  const bool same_rules = one.trial == other.trial && (one.symbol == other.symbol || one.scenario().symbols.empty());
  return same_rules ||
         (one.scenario().pretrain == other.scenario().pretrain && one.scenario().network == other.scenario().network &&
          agent::shape_of(agent_spec(one)) == agent::shape_of(agent_spec(other)));
}

std::size_t C51Learner::jobs_that_fit(std::span<const Job> jobs) {
  // Groups of equal size, so that the last is not a few agents alone.
  const std::size_t groups = kernels::ceil_div(jobs.size(), largest_useful_population(device_, jobs.front()));
  jobs = jobs.first(kernels::ceil_div(jobs.size(), groups));
  jobs = jobs.first(jobs_that_the_host_holds(memory_, jobs));

  if (jobs.front().trial->data->forecasts()) require_forecast_memory(device_, memory_, jobs.front());
  const PopulationInputs inputs(jobs, blank_inputs);
  std::size_t fitting = 0;
  std::size_t too_many = jobs.size() + 1;
  for (std::size_t count = jobs.size(); count > fitting; count = (fitting + too_many) / 2) {
    const std::string reason = why_too_large(device_, memory_, count, [&] {
      return agent::Population::memory_need(device_, inputs.histories, std::span(inputs.specs).first(count));
    });
    if (count == 1 && !reason.empty()) throw InputError(reason);
    (reason.empty() ? fitting : too_many) = count;
  }
  return fitting;
}

std::unique_ptr<AgentGroup> C51Learner::start(std::span<const Job> jobs, bool fresh, const Monitor& monitor) {
  // Helpers gain nothing with a driver that may keep no cache, or that builds mostly at the first launch, as PoCL does.
  if (!build_helper_.empty() && device_.info().nvidia_compute_capability > 0)
    kernels::build_ahead(device_, build_helper_, [&](const kernels::Device& dry_run) { rehearse(dry_run, jobs); });
  auto inputs = std::make_unique<PopulationInputs>(jobs, [&](const Job& job) {
    return job.trial->data->forecasts() ? first_stages_.agent_inputs(job, monitor) : plain_inputs(job);
  });
  const agent::PretrainSettings& pretraining = jobs.front().scenario().pretrain;
  if (fresh && pretraining.updates > 0) pretrain_agents(device_, pretraining, *inputs, monitor);
  return std::make_unique<C51Group>(device_, std::move(inputs));
}

agent::Model C51Learner::empty_model(const Job& job, const JobRecord& record) {
  const Dataset& data = *job.trial->data;
  if (!data.forecasts())
    return agent::make_model(agent_spec(job), record.support, data.features, scaled_features(job).scaler);
  const FirstStages::Fitted& fitted = first_stages_.fitted(job);
  agent::Model model = agent::make_model(agent_spec(job), record.support, data.features, fitted.scaler);
  model.forecast = fitted.forecast;
  return model;
}

}  // namespace barq::scenarios
