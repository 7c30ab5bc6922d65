#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string_view>

#include "barq/kernels/device.hpp"

// NVIDIA's compiler builds one program at a time in a process, but all processes share the driver's cache. So helper
// processes can fill that side by side.
namespace barq::kernels {

/// A helper is started as `HELPER --build-programs DEVICE_INDEX FOLDER`, and should then call build_programs().
inline constexpr std::string_view build_helper_flag = "--build-programs";

/// Gets the programs that `rehearse` makes on a dry run into the driver's cache. Helpers start once a build takes
/// longer than a cached one would. Whatever fails here is built, or reported, where it is first used.
/// This process builds too. Helpers may outlive the call, and the device waits for them when it closes.
void build_ahead(const Device& device, const std::filesystem::path& helper,
                 const std::function<void(const Device&)>& rehearse,
                 std::chrono::milliseconds longest_cached_build = std::chrono::milliseconds(150));

/// Builds the sources 0.cl, 1.cl and so on in `folder` that no other helper has taken.
void build_programs(const Device& device, const std::filesystem::path& folder);

}  // namespace barq::kernels
