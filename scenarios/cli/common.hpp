#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "barq/kernels/device.hpp"
#include "barq/kernels/error.hpp"
#include "cli/command.hpp"
#include "config/scenario.hpp"

// The options that several commands share, and what they mean.
namespace barq::cli {

Option set_option();
Option data_option();
Option device_option();
Option out_option();
Option force_option();
Option json_option();

/// The scenario named by the first operand, after --set and --data. The name of a ready-made one, such as "demo",
/// stands for its file.
scenarios::Scenario load_scenario(const Arguments& arguments);

/// `first`, which is the scenario's or the model's file, and the files that the scenario names.
std::vector<std::filesystem::path> files_read(const std::filesystem::path& first, const scenarios::Scenario& scenario);

/// The device that --device asks for. Prints which it is, and says plainly when that is a CPU.
kernels::Device open_device(const Arguments& arguments, std::optional<kernels::KernelStyle> style = std::nullopt);

/// The same in two steps, so that bars can be read while a GPU's driver starts.
std::future<kernels::Device> open_device_soon(const Arguments& arguments);
kernels::Device announced(const Arguments& arguments, kernels::Device device);

/// Prints a line of progress to stderr, unless --quiet.
void note(const Arguments& arguments, const std::string& line);

/// Prints warnings to stderr, also under --quiet.
void warn(const Warning& warning);
void warn(const std::vector<Warning>& warnings);

}  // namespace barq::cli
