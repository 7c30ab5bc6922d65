// The only source that includes protobuf's headers, which are slow to compile.
#include <onnx/onnx_pb.h>

#include <limits>

#include "barq/kernels/error.hpp"
#include "export/graph.hpp"

namespace barq::scenarios {
namespace {

void fill_port(onnx::ValueInfoProto& proto, const OnnxGraph::Port& port) {
  proto.set_name(port.name);
  proto.set_doc_string(port.meaning);
  auto& tensor = *proto.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(port.is_double ? onnx::TensorProto::DOUBLE : onnx::TensorProto::FLOAT);
  for (const std::int64_t size : port.shape) tensor.mutable_shape()->add_dim()->set_dim_value(size);
}

void fill_attribute(onnx::AttributeProto& proto, const OnnxGraph::Attribute& attribute) {
  const auto& [name, value] = attribute;
  proto.set_name(name);
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    proto.set_type(onnx::AttributeProto::INT);
    proto.set_i(*integer);
  } else if (const auto* real = std::get_if<float>(&value)) {
    proto.set_type(onnx::AttributeProto::FLOAT);
    proto.set_f(*real);
  } else {
    proto.set_type(onnx::AttributeProto::INTS);
    for (const std::int64_t entry : std::get<OnnxGraph::Integers>(value)) proto.add_ints(entry);
  }
}

}  // namespace

OnnxGraph::Value OnnxGraph::to_float(const Value& value) {
  return node("Cast", {value}, {{"to", std::int64_t{onnx::TensorProto::FLOAT}}});
}

OnnxGraph::Value OnnxGraph::to_double(const Value& value) {
  return node("Cast", {value}, {{"to", std::int64_t{onnx::TensorProto::DOUBLE}}});
}

std::string OnnxGraph::serialise(const std::string& description) const {
  onnx::ModelProto model;
  model.set_ir_version(ir_version);
  model.add_opset_import()->set_version(opset);
  model.set_producer_name("barq");
  model.set_producer_version(BARQ_VERSION);
  model.set_doc_string(description);
  for (const auto& [key, text] : metadata_) {
    auto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(text);
  }

  auto& graph = *model.mutable_graph();
  graph.set_name("policy");
  for (const Port& port : inputs_) fill_port(*graph.add_input(), port);
  for (const Port& port : outputs_) fill_port(*graph.add_output(), port);
  for (const Stored& stored : stored_) {
    auto& tensor = *graph.add_initializer();
    tensor.set_name(stored.name);
    tensor.mutable_dims()->Add(stored.shape.begin(), stored.shape.end());
    if (const auto* reals = std::get_if<std::vector<float>>(&stored.values)) {
      tensor.set_data_type(onnx::TensorProto::FLOAT);
      tensor.mutable_float_data()->Add(reals->begin(), reals->end());
    } else if (const auto* number = std::get_if<double>(&stored.values)) {
      tensor.set_data_type(onnx::TensorProto::DOUBLE);
      tensor.add_double_data(*number);
    } else {
      const auto& whole = std::get<Integers>(stored.values);
      tensor.set_data_type(onnx::TensorProto::INT64);
      tensor.mutable_int64_data()->Add(whole.begin(), whole.end());
    }
  }
  for (const Node& source : nodes_) {
    auto& proto = *graph.add_node();
    proto.set_op_type(source.operation);
    proto.add_output(source.output);
    for (const Value& value : source.inputs) proto.add_input(value);
    for (const Attribute& attribute : source.attributes) fill_attribute(*proto.add_attribute(), attribute);
  }

  if (model.ByteSizeLong() > static_cast<std::size_t>(std::numeric_limits<int>::max())) {
    throw InputError("the policy is larger than the 2 GiB that an ONNX file holds: train with fewer seeds");
  }
  return model.SerializeAsString();
}

std::string onnx_remark(const std::string& remark) {
  onnx::ModelProto addition;
  auto& entry = *addition.add_metadata_props();
  entry.set_key("checksum");
  entry.set_value(remark);
  return addition.SerializeAsString();
}

}  // namespace barq::scenarios
