#include "barq/kernels/build_ahead.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <future>
#include <iterator>
#include <random>
#include <span>
#include <thread>

#include "barq/kernels/error.hpp"
#include "base/platform.hpp"
#include "state.hpp"

namespace barq::kernels {
namespace {

// Each helper has a context on the device and a compiler on the host.
constexpr std::size_t most_helpers = 8;
constexpr std::size_t helper_bytes = std::size_t{1} << 30;

std::filesystem::path source_path(const std::filesystem::path& folder, std::size_t index) {
  return folder / fmt::format("{}.cl", index);
}

void try_to_build(DeviceState& state, const Source& source) {
  try {
    built_program(state, source);
  } catch (const Error&) {
    // Its first use builds it again, and reports the error.
  }
}

void run_helpers(const DeviceInfo& device, const std::filesystem::path& helper, std::span<const Source> sources) {
  const std::size_t count = std::min({most_helpers, sources.size(), std::size_t{std::thread::hardware_concurrency()},
                                      std::min(device.memory_bytes, base::available_memory_bytes()) / helper_bytes});
  std::error_code failure;
  const std::filesystem::path folder =
      std::filesystem::temp_directory_path(failure) / fmt::format("barq-programs-{:x}", std::random_device()());
  if (count < 2 || failure || !create_directory(folder, failure)) return;
  for (std::size_t index = 0; index < sources.size(); ++index)
    std::ofstream(source_path(folder, index), std::ios::binary) << sources[index].text;
  base::run_copies(helper, {build_helper_flag, std::to_string(device.index), folder}, count);
  remove_all(folder, failure);
}

}  // namespace

void build_ahead(const Device& device, const std::filesystem::path& helper,
                 const std::function<void(const Device&)>& rehearse, std::chrono::milliseconds longest_cached_build) {
  const Device rehearsal = device.dry_run();
  const auto wanted = rehearsal.state().wanted = std::make_shared<std::vector<Source>>();
  rehearse(rehearsal);

  DeviceState& state = device.state();
  std::vector<Source>& sources = *wanted;
  std::erase_if(sources, [&](const Source& source) { return state.programs.contains(source.text); });
  // The helpers start with the longest, and this process with the shortest.
  std::ranges::sort(sources, std::greater(), [](const Source& source) { return source.text.size(); });
  for (; !sources.empty(); sources.pop_back()) {
    const auto build = std::async(std::launch::async, try_to_build, std::ref(state), sources.back());
    if (build.wait_for(longest_cached_build) == std::future_status::timeout)
      return run_helpers(state.info, helper, std::span(sources).first(sources.size() - 1));
  }
}

void build_programs(const Device& device, const std::filesystem::path& folder) {
  for (std::size_t index = 0; exists(source_path(folder, index)); ++index) {
    if (!create_directory(folder / fmt::format("{}.taken", index))) continue;
    std::ifstream file(source_path(folder, index), std::ios::binary);
    try_to_build(device.state(), {.text = {std::istreambuf_iterator(file), {}}});
  }
}

}  // namespace barq::kernels
