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

// The driver opens one context at a time, so helpers that start together all wait for the last.
constexpr std::chrono::milliseconds helper_interval(100);

// Beside a source "cl" are two marks: "taken" once a process has begun to build it, and "built" once it has ended.
std::filesystem::path entry(const std::filesystem::path& folder, std::size_t index, std::string_view kind) {
  return folder / fmt::format("{}.{}", index, kind);
}

void try_to_build(DeviceState& state, const Source& source) {
  try {
    built_program(state, source);
  } catch (const Error&) {
    // Its first use builds it again, and reports the error.
  }
}

void build_unless_taken(DeviceState& state, const std::filesystem::path& folder, std::size_t index,
                        const Source& source) {
  std::error_code ignored;
  if (!create_directory(entry(folder, index, "taken"), ignored)) return;
  try_to_build(state, source);
  create_directory(entry(folder, index, "built"), ignored);
}

struct SourceFolder {
  SourceFolder() = default;
  SourceFolder(const SourceFolder&) = delete;
  SourceFolder& operator=(const SourceFolder&) = delete;
  ~SourceFolder() { remove_all(path, failure); }

  std::error_code failure;
  std::filesystem::path path =
      std::filesystem::temp_directory_path(failure) / fmt::format("barq-programs-{:x}", std::random_device()());
};

// Gives the folder in which the helpers find the sources, or null if none were started.
std::shared_ptr<const SourceFolder> start_helpers(DeviceState& state, const std::filesystem::path& helper,
                                                  std::span<const Source> sources) {
  const std::size_t count =
      std::min({most_helpers, sources.size(), std::size_t{std::thread::hardware_concurrency()},
                std::min(state.info.memory_bytes, base::available_memory_bytes()) / helper_bytes});
  const auto folder = std::make_shared<SourceFolder>();
  if (count < 2 || folder->failure || !create_directory(folder->path, folder->failure)) return nullptr;
  for (std::size_t index = 0; index < sources.size(); ++index)
    std::ofstream(entry(folder->path, index, "cl"), std::ios::binary) << sources[index].text;
  for (std::size_t turn = 0; turn < count; ++turn) {
    auto run = [=, last = sources.size() - 1, held = folder, device = std::to_string(state.info.index)]() mutable {
      const auto own = std::move(held);
      std::this_thread::sleep_for(turn * helper_interval);
      if (turn == 0 || !exists(entry(own->path, last, "taken")))
        base::run_quietly(helper, {build_helper_flag, device, own->path});
    };
    state.helpers.push_back(std::async(std::launch::async, std::move(run)));
  }
  return folder;
}

// A helper takes a while to give up its context, so this waits for the marks, and for an exit only where one is
// missing.
void await_helpers(const DeviceState& state, const std::filesystem::path& folder, std::size_t sources) {
  for (std::size_t index = 0; index < sources; ++index) {
    for (const std::future<void>& helper : state.helpers) {
      while (!exists(entry(folder, index, "built")) &&
             helper.wait_for(std::chrono::milliseconds(5)) == std::future_status::timeout) {
      }
    }
  }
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
  // The shortest are tried first. Once helpers have started, all take the longest that is left.
  std::ranges::sort(sources, std::greater(), [](const Source& source) { return source.text.size(); });
  while (!sources.empty()) {
    const auto build = std::async(std::launch::async, try_to_build, std::ref(state), sources.back());
    sources.pop_back();
    if (build.wait_for(longest_cached_build) != std::future_status::timeout) continue;
    const auto folder = start_helpers(state, helper, sources);
    if (!folder) return;
    build.wait();
    for (std::size_t index = 0; index < sources.size(); ++index)
      build_unless_taken(state, folder->path, index, sources[index]);
    return await_helpers(state, folder->path, sources.size());
  }
}

void build_programs(const Device& device, const std::filesystem::path& folder) {
  for (std::size_t index = 0; exists(entry(folder, index, "cl")); ++index) {
    std::ifstream file(entry(folder, index, "cl"), std::ios::binary);
    build_unless_taken(device.state(), folder, index, {.text = {std::istreambuf_iterator(file), {}}});
  }
}

}  // namespace barq::kernels
