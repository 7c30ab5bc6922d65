#include "support/device.hpp"

#include <cstdlib>
#include <map>
#include <optional>

#include "barq/kernels/random.hpp"

namespace barq::test {
namespace {

kernels::Device open_test_device(std::optional<kernels::KernelStyle> style) {
  const char* selector = std::getenv("BARQ_TEST_DEVICE");
  return kernels::Device::open(selector == nullptr ? "" : selector, style);
}

}  // namespace

kernels::Device device() { return device(open_test_device(std::nullopt).style()); }

kernels::Device device(kernels::KernelStyle style) {
  // Never destroyed: a driver may unload before static destructors run.
  static auto& opened = *new std::map<kernels::KernelStyle, kernels::Device>();
  if (!opened.contains(style)) opened.emplace(style, open_test_device(style));
  return opened.at(style);
}

std::vector<float> normal_values(std::size_t count, std::uint64_t seed, double scale) {
  kernels::RandomStream random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(scale * random.normal());
  return values;
}

}  // namespace barq::test
