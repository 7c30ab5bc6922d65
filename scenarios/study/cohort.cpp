#include "study/cohort.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <utility>

namespace barq::scenarios {
namespace {

using FoldOfData = std::pair<const Dataset*, std::size_t>;

/// Beyond this, more agents fill a GPU no better.
constexpr std::size_t most_agents_at_once = 512;

/// A CPU gains nothing from a large population, and an update of about a tenth of a second keeps it quick to stop.
constexpr double cpu_flops_per_core_and_update = 2e9;

std::size_t available_host_bytes() {
  auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::ifstream figures("/proc/meminfo");
  for (std::string word; figures >> word;) {
    if (std::size_t kibibytes = 0; word == "MemAvailable:" && figures >> kibibytes) bytes = kibibytes * 1024;
  }
  for (const char* container_limit : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::size_t limit = 0; std::ifstream(container_limit) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

std::string as_memory(std::size_t bytes) {
  const auto amount = static_cast<double>(bytes);
  return amount < 1e9 ? fmt::format("{:.4g} MB", amount / 1e6) : fmt::format("{:.2f} GB", amount / 1e9);
}

std::size_t jobs_that_the_host_holds(const Workplace& place, std::span<const Job> jobs) {
  std::set<FoldOfData> held;
  std::size_t bytes = 0;
  for (std::size_t count = 0; count < jobs.size(); ++count) {
    const Dataset& data = *jobs[count].trial->data;
    if (held.emplace(&data, jobs[count].fold).second) bytes += data.feature_bytes();
    if (bytes <= place.host_bytes) continue;
    if (count > 0) return count;
    throw InputError(
        fmt::format("The features of {} bars need {} of host memory, and {} is free for them. Shorten "
                    "features.set, or use fewer bars with data.from or data.resample.",
                    data.bars().size(), as_memory(bytes), as_memory(place.host_bytes)));
  }
  return jobs.size();
}

std::size_t largest_useful_population(const kernels::Device& device, const Job& job) {
  if (device.info().type != kernels::DeviceType::cpu) return most_agents_at_once;
  const double flops = cpu_flops_per_core_and_update * static_cast<double>(device.info().compute_units);
  const double agents = flops / agent::update_flops(agent::shape_of(agent_spec(job)));
  return static_cast<std::size_t>(std::clamp(agents, 1.0, static_cast<double>(most_agents_at_once)));
}

/// Why the first `count` agents do not fit the device; empty when they do.
std::string why_too_large(const Workplace& place, const Cohort& cohort, std::size_t count) {
  constexpr const char* network_keys = "training.batch, features.window or network.width";
  const auto specs = std::span(cohort.specs).first(count);
  // Histories are numbered in the order of their first use.
  const auto last =
      std::max_element(specs.begin(), specs.end(), [](auto& a, auto& b) { return a.history < b.history; });
  agent::MemoryNeed need;
  try {
    need = agent::Population::memory_need(place.device, std::span(cohort.histories).first(last->history + 1), specs);
  } catch (const Error& error) {  // A buffer beyond what a kernel can index.
    return fmt::format("{} Lower {}, or agent.replay.capacity.", error.what(), network_keys);
  }
  const char* keys = need.replay_bytes > need.device_bytes / 2 ? "agent.replay.capacity" : network_keys;
  const kernels::DeviceInfo& device = place.device.info();
  if (need.device_bytes > place.device_bytes) {
    return fmt::format("One agent needs {} of memory on {}, and {} can be used. Lower {}.",
                       as_memory(need.device_bytes), device.name, as_memory(place.device_bytes), keys);
  }
  if (need.largest_buffer_bytes > device.largest_buffer_bytes) {
    return fmt::format("One agent needs {} of memory in one buffer, and {} allows {}. Lower {}.",
                       as_memory(need.largest_buffer_bytes), device.name, as_memory(device.largest_buffer_bytes), keys);
  }
  if (need.state_bytes / count > place.host_bytes) {
    return fmt::format("One agent's checkpoint needs {} of host memory, and {} is free for it. Lower {}.",
                       as_memory(need.state_bytes / count), as_memory(place.host_bytes), keys);
  }
  return {};
}

}  // namespace

Cohort::Cohort(std::span<const Job> jobs) {
  std::map<FoldOfData, std::size_t> known;
  for (const Job& job : jobs) {
    const Dataset& data = *job.trial->data;
    const auto [entry, is_new] = known.emplace(FoldOfData(&data, job.fold), histories.size());
    if (is_new) histories.push_back({&data.bars(), &features_.emplace_back(data.scaled(job.fold).features)});
    specs.emplace_back(agent_spec(job)).history = entry->second;
  }
}

Workplace Workplace::of(const kernels::Device& device, std::optional<std::size_t> limit, std::size_t sharers) {
  const std::size_t host = available_host_bytes() / sharers;
  std::size_t device_bytes = device.info().memory_bytes / 5 * 4;
  if (device.info().type == kernels::DeviceType::cpu) device_bytes = std::min(device_bytes, host / 5 * 3);
  return {device, std::min(device_bytes, limit.value_or(device_bytes)), host / 3};
}

std::size_t jobs_that_fit(const Workplace& place, std::span<const Job> jobs) {
  // Turns of equal size, so that the last is not a few agents alone.
  const std::size_t turns = kernels::ceil_div(jobs.size(), largest_useful_population(place.device, jobs.front()));
  jobs = jobs.first(kernels::ceil_div(jobs.size(), turns));
  jobs = jobs.first(jobs_that_the_host_holds(place, jobs));

  const Cohort cohort(jobs);
  std::size_t fitting = 0;
  std::size_t too_many = jobs.size() + 1;
  for (std::size_t count = jobs.size(); count > fitting; count = (fitting + too_many) / 2) {
    const std::string reason = why_too_large(place, cohort, count);
    if (count == 1 && !reason.empty()) throw InputError(reason);
    (reason.empty() ? fitting : too_many) = count;
  }
  return fitting;
}

}  // namespace barq::scenarios
