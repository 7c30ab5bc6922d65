#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "barq/nn/parameters.hpp"

// Weights by name, in safetensors files of any program. Errors name the file and the tensor.
namespace barq::nn {

struct HostTensor {
  std::vector<std::size_t> shape;
  std::vector<float> values;
};

/// Reads a file's header, and each tensor when it is asked for.
class WeightFile {
 public:
  explicit WeightFile(std::filesystem::path path);

  std::vector<std::string> names() const;
  bool contains(const std::string& name) const { return entries_.contains(name); }

  /// Widens F32, F16 and BF16 to floats. Refuses other types and values that are not finite.
  HostTensor read(const std::string& name) const;

  const std::filesystem::path& path() const { return path_; }

 private:
  struct Entry {
    std::string type;
    std::vector<std::size_t> shape;
    std::uint64_t begin = 0;  ///< In bytes from the file's start.
    std::uint64_t end = 0;
  };

  std::filesystem::path path_;
  std::map<std::string, Entry> entries_;
};

/// Where another program keeps a parameter, or some of its columns. A column is an index of the last axis.
struct TensorLink {
  std::string parameter;
  std::string tensor;
  std::vector<std::size_t> shape;  ///< The tensor's, as stored.

  /// The tensor's axes in the parameter's order, if that differs: {1, 0} for a linear layer of PyTorch, and
  /// {2, 3, 1, 0} for a 2-D convolution.
  std::vector<std::size_t> axes;

  /// Columns are matched from these two on, until either side has no more.
  std::size_t parameter_column = 0;
  std::size_t tensor_column = 0;
};

/// Every parameter under its own name and shape.
std::vector<TensorLink> own_links(const ParameterLayout& layout);

/// One agent's weights from a file that save_weights wrote.
std::vector<float> load_weights(const std::filesystem::path& path, const ParameterLayout& layout);

/// Overwrites the linked parameters among one agent's `weights`. The links must cover each of those whole.
void load_weights(const WeightFile& file, const ParameterLayout& layout, std::span<const TensorLink> links,
                  std::span<float> weights);

/// These write fp32. After a failure, `path` holds its old content.
void save_weights(const std::filesystem::path& path, const ParameterLayout& layout, std::span<const float> weights);
void save_weights(const std::filesystem::path& path, const ParameterLayout& layout, std::span<const TensorLink> links,
                  std::span<const float> weights);
void save_tensors(const std::filesystem::path& path, const std::map<std::string, HostTensor>& tensors);

}  // namespace barq::nn
