#include "export/graph.hpp"

#include <numeric>

namespace barq::scenarios {

OnnxGraph::Value OnnxGraph::input(Port port) { return inputs_.emplace_back(std::move(port)).name; }

void OnnxGraph::output(Port port, const Value& value) {
  nodes_.push_back({"Identity", {value}, port.name, {}});
  outputs_.push_back(std::move(port));
}

OnnxGraph::Value OnnxGraph::floats(std::string name, Integers shape, std::span<const float> values) {
  stored_.push_back({std::move(name), std::move(shape), std::vector<float>(values.begin(), values.end())});
  return stored_.back().name;
}

OnnxGraph::Value OnnxGraph::scalar(float value) {
  return floats("scalar_" + std::to_string(stored_.size()), {}, {&value, 1});
}

OnnxGraph::Value OnnxGraph::double_scalar(double value) {
  stored_.push_back({"double_" + std::to_string(stored_.size()), {}, value});
  return stored_.back().name;
}

OnnxGraph::Value OnnxGraph::integers(Integers values) {
  Integers shape = dims(values.size());
  stored_.push_back({"integers_" + std::to_string(stored_.size()), std::move(shape), std::move(values)});
  return stored_.back().name;
}

OnnxGraph::Value OnnxGraph::counting(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return floats("counting_" + std::to_string(stored_.size()), dims(count), values);
}

OnnxGraph::Value OnnxGraph::node(std::string operation, std::vector<Value> inputs, std::vector<Attribute> attributes) {
  Value output = operation + "_" + std::to_string(nodes_.size());
  nodes_.push_back({std::move(operation), std::move(inputs), output, std::move(attributes)});
  return output;
}

OnnxGraph::Value OnnxGraph::reshape(const Value& value, Integers shape) {
  return node("Reshape", {value, integers(std::move(shape))});
}

OnnxGraph::Value OnnxGraph::transpose(const Value& value, Integers order) {
  return node("Transpose", {value}, {{"perm", std::move(order)}});
}

OnnxGraph::Value OnnxGraph::slice(const Value& value, std::int64_t axis, std::int64_t begin, std::int64_t end) {
  return node("Slice", {value, integers({begin}), integers({end}), integers({axis})});
}

OnnxGraph::Value OnnxGraph::sum(const Value& value, std::int64_t axis) {
  return node("ReduceSum", {value, integers({axis})}, {{"keepdims", 0}});
}

OnnxGraph::Value OnnxGraph::softmax(const Value& value) { return node("Softmax", {value}, {{"axis", -1}}); }

OnnxGraph::Value OnnxGraph::clip(const Value& value, float low, float high) {
  return node("Clip", {value, scalar(low), scalar(high)});
}

}  // namespace barq::scenarios
