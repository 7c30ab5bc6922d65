#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// safetensors files whose metadata starts with a checksum of the whole file and names a kind and a format.
namespace barq::nn {

struct FileKind {
  std::string_view name;  ///< "model" or "checkpoint"
  int format = 1;         ///< The one to write, or the newest to read.
  std::string_view mend;  ///< What to do about a damaged one.
};

struct TensorView {
  bool floats = true;  ///< F32, else U8.
  std::vector<std::size_t> shape;
  std::span<const std::byte> bytes;
};

struct TensorFile {
  std::map<std::string, std::string> metadata;
  std::map<std::string, std::string> notes;  ///< Metadata under "note.", so that no name clashes.
  std::map<std::string, TensorView> tensors;
};

/// Writes PATH.tmp, flushes it to the disk and renames it.
void write_tensor_file(const TensorFile& file, const FileKind& kind, const std::filesystem::path& path);

/// The same in memory.
std::vector<std::byte> tensor_file_bytes(const TensorFile& file, const FileKind& kind);

/// Refuses a file that does not start like one of ours before reading the rest.
std::vector<std::byte> read_tensor_bytes(const std::filesystem::path& path, const FileKind& kind);

/// The result points into `bytes`. Throws InputError unless they are an intact file of this kind and format.
TensorFile parse_tensor_file(std::span<const std::byte> bytes, const FileKind& kind, const std::string& name);

[[noreturn]] void refuse_file(const FileKind& kind, const std::string& name, std::string_view cause);

/// Makes the checksum fit the other bytes, so that tests reach the checks behind it.
void reseal(std::span<std::byte> bytes);

}  // namespace barq::nn
