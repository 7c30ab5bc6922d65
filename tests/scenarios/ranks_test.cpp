#include "study/train/ranks.hpp"

#include <vector>

#include "support/catch.hpp"

namespace barq::scenarios {

TEST_CASE("ranks take the cards in turn, and an integrated GPU only if there is no card", "[ranks]") {
  using enum kernels::DeviceType;
  std::vector<kernels::DeviceInfo> devices{{.index = 0, .type = cpu}};
  CHECK_FALSE(gpu_for_rank(devices, 0));
  devices.push_back({.index = 1, .type = gpu});
  CHECK(gpu_for_rank(devices, 3) == 1U);
  devices.push_back({.index = 2, .type = gpu, .has_own_memory = true});
  devices.push_back({.index = 3, .type = gpu, .has_own_memory = true});
  CHECK(gpu_for_rank(devices, 0) == 2U);
  CHECK(gpu_for_rank(devices, 1) == 3U);
  CHECK(gpu_for_rank(devices, 2) == 2U);
}

}  // namespace barq::scenarios
