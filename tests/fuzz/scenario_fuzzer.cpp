// Any text is refused with an InputError, or gives a scenario whose resolved form reads back the same.
// Sources: scenarios/config/*.cpp scenarios/config/keys/*.cpp
// Seeds: scenarios/*.yaml tests/scenarios/many_keys.yaml

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "barq/kernels/error.hpp"
#include "config/load.hpp"
#include "config/value.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace barq::scenarios;
  std::string_view yaml(reinterpret_cast<const char*>(data), size);
  // A first line that holds "=" goes to --set.
  Overrides overrides;
  if (const std::string_view first = yaml.substr(0, yaml.find('\n')); first.find('=') != std::string_view::npos) {
    overrides.settings.emplace_back(first);
    yaml.remove_prefix(first.size());
  }
  std::optional<Scenario> scenario;
  try {
    scenario = parse_scenario(yaml, "/fuzz/scenario.yaml", overrides);
  } catch (const barq::InputError&) {
    return 0;
  }
  const std::string resolved = to_yaml(*scenario);
  if (resolved.size() <= max_yaml_bytes && to_yaml(parse_scenario(resolved, "/elsewhere/scenario.yaml")) != resolved) {
    std::fprintf(stderr, "This scenario reads back as another:\n%s", resolved.c_str());
    std::abort();
  }
  return 0;
}
