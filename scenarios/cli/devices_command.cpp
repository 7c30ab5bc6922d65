#include <fmt/format.h>

#include <cstdio>
#include <limits>
#include <nlohmann/json.hpp>

#include "barq/agent/checks.hpp"
#include "barq/env/device_market.hpp"
#include "barq/nn/checks.hpp"
#include "cli/common.hpp"

namespace barq::cli {
namespace {

/// A library whose kernels do not build or run fails as one check, and the others are still tried.
std::vector<kernels::Check> check_device(const kernels::DeviceInfo& info, bool portable) {
  using Checks = std::vector<kernels::Check>;
  const auto device = kernels::Device::open(std::to_string(info.index),
                                            portable ? std::optional(kernels::KernelStyle::portable) : std::nullopt);
  const std::pair<std::string, Checks (*)(const kernels::Device&)> libraries[]{
      {"env", env::check_device_market}, {"nn", nn::check_kernels}, {"agent", agent::check_kernels}};
  Checks checks;
  for (const auto& [library, check_library] : libraries) {
    try {
      for (const auto& check : check_library(device)) {
        checks.push_back(check);
        if (!check.name.starts_with(library + ' ')) checks.back().name.insert(0, library + ' ');
      }
    } catch (const Error& error) {
      warn(Warning{"check_failed", error.what()});
      checks.push_back({library + " kernels build and run", std::numeric_limits<double>::infinity(), 0});
    }
  }
  return checks;
}

void print_device(const kernels::DeviceInfo& info, bool is_default) {
  fmt::print("{}  {}  {}{}\n   {} compute units, {:.1f} GB; {}, driver {}\n", info.index, to_string(info.type),
             info.name, is_default ? "  (default)" : "", info.compute_units,
             static_cast<double>(info.memory_bytes) / 1e9, info.platform, info.driver);
  std::fflush(stdout);
}

nlohmann::ordered_json device_json(const kernels::DeviceInfo& info, bool is_default) {
  return {{"index", info.index},
          {"type", to_string(info.type)},
          {"name", info.name},
          {"default", is_default},
          {"vendor", info.vendor},
          {"platform", info.platform},
          {"driver", info.driver},
          {"compute_units", info.compute_units},
          {"memory_bytes", info.memory_bytes}};
}

int list_and_check_devices(const Arguments& arguments) {
  const bool as_json = arguments.has("json");
  const auto devices = kernels::list_devices();
  const auto selector = arguments.text("device");
  const std::size_t chosen = kernels::Device::open(selector.value_or("")).info().index;
  if (const auto advice = kernels::hidden_gpu_advice(devices)) warn({"hidden_gpu", *advice});

  auto json = nlohmann::ordered_json::array();
  std::size_t passed = 0;
  std::size_t failed = 0;
  for (const kernels::DeviceInfo& info : devices) {
    if (selector && info.index != chosen) continue;
    const bool is_default = !selector && info.index == chosen;
    json.push_back(device_json(info, is_default));
    if (!as_json) print_device(info, is_default);
    if (!arguments.has("check")) continue;
    note(arguments, "   Building and checking the kernels; the first time can take a minute.");
    for (const kernels::Check& check : check_device(info, arguments.has("portable"))) {
      ++(check.passed() ? passed : failed);
      json.back()["checks"].push_back(
          {{"name", check.name}, {"passed", check.passed()}, {"error", check.error}, {"tolerance", check.tolerance}});
      if (as_json) continue;
      fmt::print("   {:<6}  error {:7.1e}  limit {:.0e}  {}\n", check.passed() ? "ok" : "FAILED", check.error,
                 check.tolerance, check.name);
    }
  }
  if (as_json) {
    fmt::print("{}\n", json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
  } else if (arguments.has("check")) {
    fmt::print("{} passed, {} failed\n", passed, failed);
  }
  if (failed > 0) throw Error("A device failed its checks. Update its driver, or choose another with --device.");
  return exit_done;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .summary = "List the OpenCL devices, and check the kernels' numbers on each",
          .options = {{"check", "", "Compare each kernel's results with a reference; exit 1 if any is wrong"},
                      {"portable", "", "Check the portable kernels, whatever the device"},
                      {"device", "WHICH", "Only this one: gpu, cpu, an index or part of a name"},
                      json_option()},
          .examples = {"barq devices", "barq devices --check --device gpu"},
          .run = list_and_check_devices};
}

}  // namespace barq::cli
