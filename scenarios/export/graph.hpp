#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace barq::scenarios {

/// An ONNX graph of tensors with static shapes, built node by node.
class OnnxGraph {
 public:
  static constexpr int ir_version = 8;
  static constexpr int opset = 17;

  /// The name of a tensor in the graph.
  using Value = std::string;
  using Integers = std::vector<std::int64_t>;
  using Attribute = std::pair<std::string, std::variant<std::int64_t, float, Integers>>;

  struct Port {
    std::string name;
    Integers shape;
    std::string meaning;
    bool is_double = false;  ///< Else float32.
  };

  Value input(Port port);
  void output(Port port, const Value& value);

  /// Stored tensors.
  Value floats(std::string name, Integers shape, std::span<const float> values);
  Value scalar(float value);
  Value double_scalar(double value);
  Value integers(Integers values);
  /// 0, 1, 2 and so on, as floats.
  Value counting(std::size_t count);

  Value node(std::string operation, std::vector<Value> inputs, std::vector<Attribute> attributes = {});

  Value reshape(const Value& value, Integers shape);
  Value transpose(const Value& value, Integers order);
  Value slice(const Value& value, std::int64_t axis, std::int64_t begin, std::int64_t end);
  /// Drops the axis.
  Value sum(const Value& value, std::int64_t axis);
  Value softmax(const Value& value);
  Value clip(const Value& value, float low, float high);
  Value to_float(const Value& value);
  Value to_double(const Value& value);

  void add_metadata(std::string key, std::string text) { metadata_.emplace_back(std::move(key), std::move(text)); }

  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }

  /// The bytes of an .onnx file. Throws an InputError past the format's limit of 2 GiB.
  std::string serialise(const std::string& description) const;

 private:
  struct Node {
    std::string operation;
    std::vector<Value> inputs;
    Value output;
    std::vector<Attribute> attributes;
  };

  struct Stored {
    Value name;
    Integers shape;
    std::variant<std::vector<float>, Integers, double> values;
  };

  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<Node> nodes_;
  std::vector<Stored> stored_;
  std::vector<std::pair<std::string, std::string>> metadata_;
};

/// ONNX counts in signed 64-bit numbers.
template <typename... Sizes>
OnnxGraph::Integers dims(Sizes... sizes) {
  return {static_cast<std::int64_t>(sizes)...};
}

/// Bytes that, appended to a model's, add `remark` to its metadata.
std::string onnx_remark(const std::string& remark);

}  // namespace barq::scenarios
