#include "cli/common.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>

#include "base/platform.hpp"
#include "config/load.hpp"
#include "study/plan/bar_files.hpp"
#include "study/store/identity.hpp"

namespace barq::cli {
namespace {

/// A file of that name comes first; then the scenarios that were installed or built with this program.
std::filesystem::path find_scenario(const std::filesystem::path& name) {
  std::error_code ignored;
  if (name.has_parent_path() || std::filesystem::is_regular_file(name, ignored)) return name;
  const auto program_dir = base::program_path().parent_path();
  for (const char* folder : {BARQ_SCENARIOS_FROM_PROGRAM, "../scenarios", "scenarios"}) {
    auto file = (program_dir / folder / name).lexically_normal() += ".yaml";
    if (std::filesystem::is_regular_file(file, ignored)) return file;
  }
  return name;
}

/// A log that cannot be written is no reason to stop the work.
void print_to_stderr(const std::string& line) { std::fputs((line + '\n').c_str(), stderr); }

}  // namespace

Option set_option() {
  return {.name = "set", .value = "KEY=VALUE", .help = "Set a scenario key to a YAML value", .repeatable = true};
}

Option data_option() {
  return {.name = "data",
          .value = "FILE",
          .help = "Read this bar file, folder or pattern in place of the scenario's data",
          .repeatable = true};
}

Option device_option() {
  return {"device", "WHICH", "gpu, cpu, an index or part of a name (default: the best GPU, else a CPU)"};
}

Option out_option() { return {.name = "out", .value = "DIR", .help = "The folder to write", .required = true}; }

Option force_option() { return {"force", "", "Replace what barq wrote in DIR before"}; }

Option json_option() { return {"json", "", "Print JSON"}; }

scenarios::Scenario load_scenario(const Arguments& arguments) {
  scenarios::Overrides overrides{.settings = arguments.all("set")};
  overrides.set_data(arguments.all("data"));
  if (arguments.has("resume")) overrides.format = scenarios::scenario_format_of(arguments.text("out").value_or(""));
  return scenarios::load_scenario(find_scenario(arguments.operand()), overrides);
}

std::vector<std::filesystem::path> files_read(const std::filesystem::path& first, const scenarios::Scenario& scenario) {
  std::vector<std::filesystem::path> files = scenarios::expand_paths(scenario.data.paths());
  files.push_back(first);
  return files;
}

kernels::Device open_device(const Arguments& arguments, std::optional<kernels::KernelStyle> style) {
  return announced(arguments, kernels::Device::open(arguments.text("device").value_or(""), style));
}

std::future<kernels::Device> open_device_soon(const Arguments& arguments) {
  return std::async(std::launch::async,
                    [selector = arguments.text("device").value_or("")] { return kernels::Device::open(selector); });
}

kernels::Device announced(const Arguments& arguments, kernels::Device device) {
  const kernels::DeviceInfo& info = device.info();
  if (info.type == kernels::DeviceType::gpu) {
    note(arguments,
         fmt::format("Device: {} (GPU, {:.0f} GB)", info.name, static_cast<double>(info.memory_bytes) / 1e9));
    return device;
  }
  note(arguments, fmt::format("Device: {} (a CPU with {} threads, not a GPU)", info.name, info.compute_units));
  if (!arguments.has("device")) {
    if (const auto advice = kernels::hidden_gpu_advice(kernels::list_devices())) warn({"hidden_gpu", *advice});
  }
  return device;
}

void note(const Arguments& arguments, const std::string& line) {
  if (!arguments.quiet()) print_to_stderr(line);
}

void warn(const Warning& warning) { print_to_stderr(fmt::format("warning [{}]: {}", warning.code, warning.message)); }

void warn(const std::vector<Warning>& warnings) {
  for (const Warning& warning : warnings) warn(warning);
}

}  // namespace barq::cli
