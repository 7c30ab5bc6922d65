#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <sstream>

#include "bench/training_speed.hpp"
#include "cli/common.hpp"
#include "config/scalars.hpp"
#include "report/text.hpp"

namespace barq::cli {
namespace {

using scenarios::grouped;
using scenarios::TrainingSpeed;

struct Workload {
  std::string name;
  scenarios::Scenario scenario;
};

std::vector<Workload> chosen_workloads(const Arguments& arguments) {
  const scenarios::Overrides overrides{.settings = arguments.all("set"), .data_file = arguments.text("data")};
  const auto only = arguments.choice("workload", scenarios::reference_workloads());
  if (const auto file = arguments.text("scenario")) {
    if (only) throw InputError("--workload and --scenario are both given; keep one.");
    return {{std::filesystem::path(*file).stem().string(), scenarios::load_scenario(*file, overrides)}};
  }
  std::vector<Workload> workloads;
  for (const std::string& name : scenarios::reference_workloads()) {
    if (only.value_or(name) == name) workloads.push_back({name, scenarios::reference_workload(name, overrides)});
  }
  return workloads;
}

std::vector<std::size_t> listed_agent_counts(const Arguments& arguments) {
  std::vector<std::size_t> counts;
  std::istringstream list(arguments.text("agents").value_or(""));
  for (std::string item; std::getline(list, item, ',');) {
    const auto count = scenarios::whole_from_text(item);
    if (!count || *count == 0 || *count > scenarios::max_seeds) {
      throw InputError(fmt::format("--agents takes counts from 1 to {} with commas between, such as 1,64; not '{}'.",
                                   scenarios::max_seeds, item));
    }
    counts.push_back(*count);
  }
  return counts;
}

std::vector<std::size_t> default_agent_counts(const Arguments& arguments, const Workload& workload, bool on_gpu) {
  const auto settings = arguments.all("set");
  const auto sets_seeds = [](const std::string& setting) { return setting.starts_with("seeds="); };
  if (arguments.has("scenario") || std::any_of(settings.begin(), settings.end(), sets_seeds)) {
    return {workload.scenario.seeds};
  }
  return on_gpu ? std::vector<std::size_t>{1, 8, 64, 256, 512} : std::vector<std::size_t>{1, 4};
}

constexpr const char* speed_row = "{:<10} {:>6}  {:<11} {:>15} {:>10} {:>9} {:>9} {:>8} {:>8}\n";

void print_speed(const std::string& workload, const TrainingSpeed& speed) {
  if (speed.obstacle) {
    fmt::print("{:<10} {:>6}  not run: {}\n", workload, speed.agents, *speed.obstacle);
    return;
  }
  fmt::print(speed_row, workload, speed.agents, speed.kernels, grouped(speed.agent_updates_per_second(), 1),
             grouped(1e3 * speed.seconds / static_cast<double>(speed.updates), 3),
             grouped(speed.flops_per_second() / 1e9, 1), grouped(static_cast<double>(speed.device_bytes) / 1e6),
             speed.launches, grouped(speed.startup_seconds, 2));
  double total = 0;
  for (const auto& launch : speed.profile) total += launch.seconds;
  for (const auto& launch : speed.profile) {
    fmt::print("  {:>12} us {:>6}  {}\n", grouped(1e6 * launch.seconds, 1),
               scenarios::as_percent(launch.seconds / total), launch.label);
  }
  if (!speed.profile.empty()) fmt::print("  {:>12} us in kernels, of one update\n", grouped(1e6 * total, 1));
  std::fflush(stdout);
}

nlohmann::ordered_json speed_json(const std::string& workload, const TrainingSpeed& speed) {
  nlohmann::ordered_json json;
  json["workload"] = workload;
  json["agents"] = speed.agents;
  json["features"] = speed.features;
  if (speed.obstacle) {
    json["not_run"] = *speed.obstacle;
    return json;
  }
  json["device_bytes"] = speed.device_bytes;
  json["kernels"] = speed.kernels;
  json["agent_updates_per_second"] = speed.agent_updates_per_second();
  json["flops_per_second"] = speed.flops_per_second();
  json["updates"] = speed.updates;
  json["seconds"] = speed.seconds;
  json["startup_seconds"] = speed.startup_seconds;
  json["launches"] = speed.launches;
  for (const auto& launch : speed.profile)
    json["profile"].push_back({{"kernel", launch.label}, {"seconds", launch.seconds}});
  return json;
}

int run_bench(const Arguments& arguments) {
  const double seconds = arguments.number("seconds").value_or(2);
  if (seconds <= 0 || seconds > 3600) throw InputError("--seconds must be above 0 and at most 3600.");
  std::vector<Workload> workloads = chosen_workloads(arguments);
  const std::vector<std::size_t> listed = listed_agent_counts(arguments);
  const bool portable = arguments.has("portable");
  const auto device = open_device(arguments, portable ? std::optional(kernels::KernelStyle::portable) : std::nullopt);
  const kernels::DeviceInfo& info = device.info();

  nlohmann::ordered_json json{
      {"device", {{"name", info.name}, {"type", to_string(info.type)}, {"driver", info.driver}}}};
  if (!arguments.has("json")) {
    fmt::print(speed_row, "workload", "agents", "kernels", "agent-updates/s", "ms/update", "GFLOP/s", "memory MB",
               "launches", "start s");
  }
  for (Workload& workload : workloads) {
    if (portable) workload.scenario.training.precision = nn::Precision::fp32;
    const bool on_gpu = info.type == kernels::DeviceType::gpu;
    for (const std::size_t agents : listed.empty() ? default_agent_counts(arguments, workload, on_gpu) : listed) {
      workload.scenario.seeds = agents;
      const auto speed = scenarios::measure_training(device, workload.scenario, seconds, arguments.has("profile"));
      warn(speed.warnings);
      json["results"].push_back(speed_json(workload.name, speed));
      if (!arguments.has("json")) print_speed(workload.name, speed);
    }
  }
  if (arguments.has("json")) fmt::print("{}\n", json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  return exit_done;
}

}  // namespace

Command bench_command() {
  return {.name = "bench",
          .summary = "Measure the speed of training on the reference workloads",
          .details =
              "It times the loop that `barq run` uses: market steps, replay, three forward passes, the backward "
              "pass, the optimizer and target syncs. GFLOP/s counts only matrix products.",
          .options = {{"workload", "NAME", "attention or mlp (default: both)"},
                      {"scenario", "FILE", "Time this scenario instead"},
                      {"agents", "N,N", "Population sizes (default: 1,8,64,256,512 on a GPU, 1,4 on a CPU)"},
                      {"seconds", "S", "Time each for this long (default: 2)"},
                      {"profile", "", "Add the time of each kernel"},
                      {"portable", "", "Use the portable fp32 kernels, whatever the device"},
                      set_option(),
                      data_option(),
                      device_option(),
                      json_option()},
          .examples = {"barq bench", "barq bench --workload attention --agents 64 --profile",
                       "barq bench --set features.window=64 --set training.precision=fp32 --json"},
          .run = run_bench};
}

}  // namespace barq::cli
