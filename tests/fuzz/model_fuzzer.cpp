// Any bytes are refused with an InputError, or give a model whose settings read back the same. The checksum is made to
// fit first, or no change would get past it.
// Sources: agent/src/model/model*.cpp nn/src/io/tensor_file.cpp agent/src/c51/settings.cpp
// Sources: nn/src/layer_list.cpp nn/src/parameters.cpp nn/src/network.cpp
// Seeds: tests/agent/fixtures/*.safetensors

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "barq/agent/model.hpp"
#include "model/model_rules.hpp"
#include "nn/tensor_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace barq::agent;
  const auto given = std::as_bytes(std::span(data, size));
  std::vector<std::byte> bytes(given.begin(), given.end());
  // Most inputs get a header length that follows the header's end, so that text can be inserted and removed.
  const std::size_t last = std::string_view(reinterpret_cast<const char*>(data), size).rfind("]}}");
  if (last != std::string_view::npos && last >= 8 && data[0] % 8 == 0) {
    std::uint64_t length = last + 3 - 8;
    while (8 + length < size && data[8 + length] == ' ') ++length;
    std::memcpy(bytes.data(), &length, sizeof length);
  }
  barq::nn::reseal(bytes);

  Model model;
  try {
    model = parse_model(bytes, "fuzz");
  } catch (const barq::InputError&) {
    return 0;
  }
  if (settings_json(parse_settings(settings_json(model))) != settings_json(model)) std::abort();
  return 0;
}
