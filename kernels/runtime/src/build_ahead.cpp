#include "barq/kernels/build_ahead.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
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

struct OwnedFolder {
  explicit OwnedFolder(std::filesystem::path made) : path(std::move(made)) {}
  OwnedFolder(const OwnedFolder&) = delete;
  OwnedFolder& operator=(const OwnedFolder&) = delete;
  ~OwnedFolder() {
    std::error_code ignored;
    remove_all(path, ignored);
  }

  std::filesystem::path path;
};

// Processes that build sources side by side. Their folder stays until they have exited and this process has built its
// share, since all of them write marks into it.
class Helpers {
 public:
  // Starts none where they would not pay, or the folder cannot be made.
  Helpers(DeviceState& state, const std::filesystem::path& program, std::span<const Source> sources)
      : state_(&state), sources_(sources) {
    const std::size_t count =
        std::min({most_helpers, sources.size(), std::size_t{std::thread::hardware_concurrency()},
                  std::min(state.info.memory_bytes, base::available_memory_bytes()) / helper_bytes});
    std::error_code failure;
    const auto path =
        std::filesystem::temp_directory_path(failure) / fmt::format("barq-programs-{:x}", std::random_device()());
    if (count < 2 || failure || !create_directory(path, failure)) return;
    folder_ = std::make_shared<OwnedFolder>(path);
    for (std::size_t index = 0; index < sources.size(); ++index)
      std::ofstream(entry(path, index, "cl"), std::ios::binary) << sources[index].text;
    for (; count_ < count; ++count_) {
      auto run = [program, turn = count_, failed = failed_, held = folder_, last = sources.size() - 1,
                  device = std::to_string(state.info.index)]() mutable {
        const auto own = std::move(held);
        std::this_thread::sleep_for(turn * helper_interval);
        if (*failed || (turn > 0 && exists(entry(own->path, last, "taken")))) return;
        if (!base::run_quietly(program, {build_helper_flag, device, own->path})) *failed = true;
      };
      state.helpers.push_back(std::async(std::launch::async, std::move(run)));
    }
  }

  // Builds beside them until no source is left, or one has failed, as on Ctrl-C. Then waits for what they took.
  void build_and_wait() const {
    if (count_ == 0) return;
    for (std::size_t index = 0; index < sources_.size() && !*failed_; ++index)
      build_unless_taken(*state_, folder_->path, index, sources_[index]);
    // A helper takes a while to give up its context. That is worth waiting for only where it is a large share of the
    // device's memory.
    const bool needs_memory = count_ * helper_bytes > state_->info.memory_bytes / 5;
    for (std::size_t index = 0; index < sources_.size(); ++index) {
      for (const std::future<void>& helper : state_->helpers) {
        while ((needs_memory || !exists(entry(folder_->path, index, "built"))) &&
               helper.wait_for(std::chrono::milliseconds(5)) == std::future_status::timeout) {
        }
      }
    }
  }

 private:
  DeviceState* state_;
  std::span<const Source> sources_;
  std::shared_ptr<OwnedFolder> folder_;
  std::size_t count_ = 0;
  std::shared_ptr<std::atomic<bool>> failed_ = std::make_shared<std::atomic<bool>>(false);
};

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
    const auto deadline = std::chrono::steady_clock::now() + longest_cached_build;
    const auto build = std::async(std::launch::async, try_to_build, std::ref(state), sources.back());
    sources.pop_back();
    build.wait_until(deadline);
    if (std::chrono::steady_clock::now() < deadline) continue;
    const Helpers helpers(state, helper, sources);
    build.wait();
    return helpers.build_and_wait();
  }
}

void build_programs(const Device& device, const std::filesystem::path& folder) {
  for (std::size_t index = 0; exists(entry(folder, index, "cl")); ++index) {
    std::ifstream file(entry(folder, index, "cl"), std::ios::binary);
    build_unless_taken(device.state(), folder, index, {.text = {std::istreambuf_iterator(file), {}}});
  }
}

}  // namespace barq::kernels
