#include "barq/nn/weight_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <system_error>

#include "barq/kernels/error.hpp"
#include "base/atomic_file.hpp"
#include "io/safetensors.hpp"

namespace barq::nn {
namespace {

[[noreturn]] void refuse_weights(const std::filesystem::path& path, std::string_view cause) {
  throw InputError(
      fmt::format("{} is not an intact safetensors file: {}. Download or copy it again", path.string(), cause));
}

template <typename T>
std::vector<T> read_elements(const std::filesystem::path& path, std::uint64_t offset, std::size_t count) {
  std::vector<T> elements(count);
  std::ifstream stream(path, std::ios::binary);
  if (!stream.is_open()) {
    throw InputError(
        fmt::format("cannot read {}: {}. Check the path", path.string(), std::generic_category().message(errno)));
  }
  stream.seekg(static_cast<std::streamoff>(offset));
  stream.read(reinterpret_cast<char*>(elements.data()), static_cast<std::streamsize>(count * sizeof(T)));
  if (!stream) refuse_weights(path, "it is cut short");
  return elements;
}

float from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

// Any value with the top exponent becomes infinite.
float from_fp16(std::uint16_t bits) {
  const std::uint32_t magnitude = bits & 0x7FFFU;
  float value = std::bit_cast<float>((magnitude << 13) + (112U << 23));
  if (magnitude < 0x400) value = static_cast<float>(magnitude) * 0x1p-24F;
  if (magnitude >= 0x7C00) value = std::numeric_limits<float>::infinity();
  return (bits & 0x8000U) != 0 ? -value : value;
}

bool all_finite(const HostTensor& tensor) {
  return std::ranges::all_of(tensor.values, [](float value) { return std::isfinite(value); });
}

}  // namespace

WeightFile::WeightFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path_, error);
  if (error) throw InputError(fmt::format("cannot read {}: {}. Check the path", path_.string(), error.message()));
  const std::uint64_t length = read_elements<std::uint64_t>(path_, 0, 1).front();
  if (length > longest_header) {
    const bool pointer = std::string_view(reinterpret_cast<const char*>(&length), length_bytes) == "version ";
    refuse_weights(path_, pointer ? "it is a Git LFS pointer to the weights" : "its start is of another format");
  }
  if (length > size - length_bytes) refuse_weights(path_, "it is cut short");
  const std::uint64_t data = length_bytes + length;
  const std::vector<char> text = read_elements<char>(path_, length_bytes, length);
  try {
    const nlohmann::json header = nlohmann::json::parse(text.begin(), text.end());
    if (!header.is_object()) throw InputError("its header lists no tensors");
    for (const auto& item : header.items()) {
      if (item.key() == "__metadata__") continue;
      const std::vector<std::size_t> offsets = header_counts(item.value().at("data_offsets"));
      if (offsets.size() != 2 || offsets[0] > offsets[1]) throw InputError("tensor " + item.key() + " has no place");
      if (offsets[1] > size - data) throw InputError("it is cut short before the end of tensor " + item.key());
      entries_[item.key()] = {item.value().at("dtype").get<std::string>(), header_counts(item.value().at("shape")),
                              data + offsets[0], data + offsets[1]};
    }
  } catch (const nlohmann::json::exception& wrong) {
    refuse_weights(path_, fmt::format("its header is wrong ({})", wrong.what()));
  } catch (const InputError& wrong) {
    refuse_weights(path_, wrong.what());
  }
}

std::vector<std::string> WeightFile::names() const {
  std::vector<std::string> all;
  all.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) all.push_back(name);
  return all;
}

HostTensor WeightFile::read(const std::string& name) const {
  if (!contains(name)) {
    throw InputError(fmt::format("{} has no tensor {}. Use the weights of this network", path_.string(), name));
  }
  const Entry& entry = entries_.at(name);
  const bool single = entry.type == "F32";
  if (!single && entry.type != "F16" && entry.type != "BF16") {
    throw InputError(
        fmt::format("tensor {} of {} is {}. Save it as F32, F16 or BF16", name, path_.string(), entry.type));
  }
  const std::size_t element_bytes = single ? 4 : 2;
  std::size_t bytes = element_bytes;
  bool fits = true;
  for (const std::size_t extent : entry.shape) fits = fits && !__builtin_mul_overflow(bytes, extent, &bytes);
  if (!fits || bytes != entry.end - entry.begin) {
    refuse_weights(path_, fmt::format("the type, shape and place of tensor {} do not agree", name));
  }

  HostTensor tensor{entry.shape};
  if (single) {
    tensor.values = read_elements<float>(path_, entry.begin, bytes / element_bytes);
  } else {
    const auto halves = read_elements<std::uint16_t>(path_, entry.begin, bytes / element_bytes);
    tensor.values.resize(halves.size());
    std::transform(halves.begin(), halves.end(), tensor.values.begin(), entry.type == "F16" ? from_fp16 : from_bf16);
  }
  if (!all_finite(tensor)) {
    refuse_weights(path_, fmt::format("tensor {} holds a value that is not finite", name));
  }
  return tensor;
}

void save_tensors(const std::filesystem::path& path, const std::map<std::string, HostTensor>& tensors) {
  // transformers asks for this mark of row-major tensors.
  nlohmann::json header{{"__metadata__", {{"format", "pt"}}}};
  std::vector<std::span<const std::byte>> parts(2);
  std::size_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    if (element_count(tensor.shape) != tensor.values.size()) {
      throw InputError(fmt::format("tensor {} has {} values. Give it those of its shape, [{}]", name,
                                   tensor.values.size(), fmt::join(tensor.shape, ", ")));
    }
    if (!all_finite(tensor))
      throw InputError(fmt::format(
          "tensor {} holds a value that is not finite, so {} is not written. Train with a lower learning rate", name,
          path.string()));
    parts.push_back(std::as_bytes(std::span(tensor.values)));
    const std::size_t end = offset + parts.back().size();
    header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.append((8 - text.size() % 8) % 8, ' ');
  const std::uint64_t length = text.size();
  parts[0] = std::as_bytes(std::span(&length, 1));
  parts[1] = std::as_bytes(std::span(text));
  base::write_atomically(path, parts);
}

}  // namespace barq::nn
