#include "nn/tensor_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "barq/kernels/error.hpp"
#include "base/atomic_file.hpp"
#include "io/safetensors.hpp"

namespace barq::nn {
namespace {

// The checksum's digits lie at a fixed place in the header.
constexpr std::string_view header_start = R"({"__metadata__":{"checksum":")";
constexpr std::size_t digits_begin = length_bytes + header_start.size();
constexpr std::size_t digits_end = digits_begin + 16;
constexpr std::string_view note_prefix = "note.";

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// XXH3 of everything but the checksum's own digits. `parts` are the file's pieces; the first holds the digits.
std::string checksum_of(std::span<const std::span<const std::byte>> parts) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset(&state);
  const auto take = [&](std::span<const std::byte> bytes) { XXH3_64bits_update(&state, bytes.data(), bytes.size()); };
  take(parts.front().first(digits_begin));
  take(parts.front().subspan(digits_end));
  for (const auto part : parts.subspan(1)) take(part);
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

void require_start(std::span<const std::byte> bytes, const FileKind& kind, const std::string& name) {
  if (bytes.size() < digits_end) refuse_file(kind, name, "it is cut short");
  if (!as_text(bytes).substr(length_bytes).starts_with(header_start)) {
    refuse_file(kind, name, "its start is damaged, or another program wrote it");
  }
}

std::string make_header(const TensorFile& file, const FileKind& kind) {
  nlohmann::json metadata = file.metadata;
  metadata["kind"] = fmt::format("barq {}", kind.name);
  metadata["format"] = std::to_string(kind.format);
  for (const auto& [key, text] : file.notes) metadata[std::string(note_prefix) + key] = text;

  std::string header = std::string(length_bytes, '\0') + std::string(header_start) + std::string(16, '0') + "\"," +
                       metadata.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace).substr(1);
  std::size_t offset = 0;
  for (const auto& [name, tensor] : file.tensors) {
    header +=
        fmt::format(R"(,{}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", nlohmann::json(name).dump(),
                    tensor.floats ? "F32" : "U8", fmt::join(tensor.shape, ","), offset, offset + tensor.bytes.size());
    offset += tensor.bytes.size();
  }
  header += '}';
  header.append((8 - header.size() % 8) % 8, ' ');
  const std::uint64_t length = header.size() - length_bytes;
  if (length > longest_header) throw Error(fmt::format("a {}'s notes take over 100 MB. Shorten them", kind.name));
  std::memcpy(header.data(), &length, length_bytes);
  return header;
}

TensorView locate_tensor(const std::string& name, const nlohmann::json& entry, std::span<const std::byte> data) {
  const auto type = entry.at("dtype").get<std::string>();
  const std::vector<std::size_t> offsets = header_counts(entry.at("data_offsets"));
  TensorView tensor{type == "F32", header_counts(entry.at("shape"))};
  std::size_t size = tensor.floats ? sizeof(float) : 1;
  bool valid = (tensor.floats || type == "U8") && offsets.size() == 2;
  for (const std::size_t extent : tensor.shape) valid = valid && !__builtin_mul_overflow(size, extent, &size);
  if (!valid || offsets[0] > offsets[1] || offsets[1] > data.size() || offsets[1] - offsets[0] != size) {
    throw InputError(fmt::format("the type, shape and place of tensor {} do not agree", name));
  }
  tensor.bytes = data.subspan(offsets[0], size);
  return tensor;
}

TensorFile parse_header(std::string_view text, std::span<const std::byte> data) {
  const nlohmann::json header = nlohmann::json::parse(text);
  TensorFile file;
  std::size_t bytes = 0;
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") continue;
    bytes += (file.tensors[item.key()] = locate_tensor(item.key(), item.value(), data)).bytes.size();
  }
  if (bytes != data.size()) throw InputError("its tensors do not fill it");
  for (const auto& item : header.at("__metadata__").items()) {
    const std::string& key = item.key();
    (key.starts_with(note_prefix) ? file.notes[key.substr(note_prefix.size())] : file.metadata[key]) =
        item.value().get<std::string>();
  }
  return file;
}

}  // namespace

void refuse_file(const FileKind& kind, const std::string& name, std::string_view cause) {
  throw InputError(fmt::format("{} is not an intact barq {}: {}. {}", name, kind.name, cause, kind.mend));
}

void write_tensor_file(const TensorFile& file, const FileKind& kind, const std::filesystem::path& path) {
  std::string header = make_header(file, kind);
  std::vector<std::span<const std::byte>> parts{std::as_bytes(std::span(header))};
  for (const auto& [name, tensor] : file.tensors) parts.push_back(tensor.bytes);
  checksum_of(parts).copy(header.data() + digits_begin, digits_end - digits_begin);
  base::write_atomically(path, parts);
}

std::vector<std::byte> tensor_file_bytes(const TensorFile& file, const FileKind& kind) {
  const std::string header = make_header(file, kind);
  const auto start = std::as_bytes(std::span(header));
  std::vector<std::byte> bytes(start.begin(), start.end());
  for (const auto& [name, tensor] : file.tensors) bytes.insert(bytes.end(), tensor.bytes.begin(), tensor.bytes.end());
  reseal(bytes);
  return bytes;
}

std::vector<std::byte> read_tensor_bytes(const std::filesystem::path& path, const FileKind& kind) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  std::ifstream stream;
  if (!error) stream.open(path, std::ios::binary);
  if (!stream.is_open()) {
    throw InputError(fmt::format("cannot read the {} {}: {}. Check the path", kind.name, path.string(),
                                 error ? error.message() : std::generic_category().message(errno)));
  }
  std::vector<std::byte> bytes;
  for (const std::size_t end : {std::min(size, digits_end), size}) {
    const std::size_t begin = bytes.size();
    bytes.resize(end);
    if (!stream.read(reinterpret_cast<char*>(bytes.data() + begin), static_cast<std::streamsize>(end - begin))) {
      throw InputError(fmt::format("cannot read all of the {} {}. Check the disk", kind.name, path.string()));
    }
    require_start(bytes, kind, path.string());
  }
  return bytes;
}

TensorFile parse_tensor_file(std::span<const std::byte> bytes, const FileKind& kind, const std::string& name) {
  require_start(bytes, kind, name);
  if (checksum_of({&bytes, 1}) != as_text(bytes).substr(digits_begin, digits_end - digits_begin)) {
    refuse_file(kind, name, "its checksum does not match, so it was cut short or changed");
  }
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), length_bytes);
  if (length > std::min(longest_header, bytes.size() - length_bytes)) refuse_file(kind, name, "its header is too long");

  TensorFile file;
  try {
    file = parse_header(as_text(bytes.subspan(length_bytes, length)), bytes.subspan(length_bytes + length));
  } catch (const nlohmann::json::exception& error) {
    refuse_file(kind, name, fmt::format("its header is wrong ({})", error.what()));
  } catch (const InputError& error) {
    refuse_file(kind, name, error.what());
  }
  if (file.metadata["kind"] != fmt::format("barq {}", kind.name)) {
    throw InputError(
        fmt::format("{} is a '{}', not a barq {}. Check the path", name, file.metadata["kind"], kind.name));
  }
  bool known = false;
  for (int format = 1; format <= kind.format; ++format)
    known = known || file.metadata["format"] == std::to_string(format);
  if (!known) {
    throw InputError(fmt::format("{} is a {} of format {}, but this barq reads up to format {}. Use a newer barq", name,
                                 kind.name, file.metadata["format"], kind.format));
  }
  return file;
}

void reseal(std::span<std::byte> bytes) {
  if (bytes.size() < digits_end) return;
  const std::span<const std::byte> whole = bytes;
  std::memcpy(bytes.data() + digits_begin, checksum_of({&whole, 1}).data(), digits_end - digits_begin);
}

}  // namespace barq::nn
