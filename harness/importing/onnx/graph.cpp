#include "harness/importing/onnx/graph.h"

#include <fmt/core.h>
#include <onnx/onnx_pb.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "harness/importing/draft.h"
#include "harness/importing/import_limits.h"
#include "harness/suites/input_error.h"

namespace assay::importing {
namespace {

using Kind = OnnxAttribute::Kind;

constexpr Index kSmallTensor = 1 << 16;  // Enough for one value for each channel.
constexpr std::size_t kShapeValues = 64;

void parse_file(const std::string& path, google::protobuf::MessageLite& message) {
  std::error_code error;
  const auto size = path == "-" ? 0 : std::filesystem::file_size(path, error);
  if (error) throw InputError({path}, "cannot be read: " + error.message());
  if (size > kModelBytesLimit) {
    throw InputError({path},
                     "the file is over protobuf's size limit of 2 GiB; save the model "
                     "with its weights as external data");
  }
  const google::protobuf::LogSilencer silence;
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (path != "-" && !file) throw InputError({path}, "cannot be opened; check its permissions");
  if (message.ParseFromIstream(path == "-" ? &std::cin : &file)) return;
  throw InputError({path}, "this is not an ONNX file, or it is truncated; export or copy it again");
}

// Nothing where the values are elsewhere, of a type that is not read, or too few or many.
std::optional<std::vector<double>> values_of(const onnx::TensorProto& proto, Index count) {
  const std::optional<DataType> type = data_type_of(proto.data_type());
  const bool is_long = proto.data_type() == kOnnxInt64;
  const std::string& raw = proto.raw_data();
  std::vector<double> values;
  if (!raw.empty() && (type || is_long)) {
    if (std::ssize(raw) != (is_long ? 8 * count : bytes_of(*type, count))) return std::nullopt;
    for (Index i = 0; i < count; ++i) {
      Index number = 0;
      if (is_long) std::memcpy(&number, raw.data() + 8 * i, 8);
      values.push_back(is_long ? static_cast<double>(number) : load(*type, raw.data(), i));
    }
  } else if (is_long) {
    values.assign(proto.int64_data().begin(), proto.int64_data().end());
  } else if (type == DataType::f32) {
    values.assign(proto.float_data().begin(), proto.float_data().end());
  } else if (type) {
    // Narrow floats are stored as their bits, and 4-bit values two to a word.
    for (const auto word : proto.int32_data()) {
      values.push_back(load(*type, &word, 0));
      if (bits_of(*type) == 4 && std::ssize(values) < count)
        values.push_back(load(*type, &word, 1));
    }
  }
  if (std::ssize(values) != count) return std::nullopt;
  return values;
}

OnnxTensor tensor_of(const onnx::TensorProto& proto, Index most_values) {
  OnnxTensor tensor{proto.data_type(), Dims(proto.dims().begin(), proto.dims().end())};
  tensor.is_constant = true;
  if (tensor.has_sizes() && product(*tensor.shape) <= most_values) {
    tensor.values = values_of(proto, product(*tensor.shape));
  }
  return tensor;
}

OnnxTensor tensor_of(const onnx::TypeProto& proto) {
  OnnxTensor tensor{proto.tensor_type().elem_type()};
  if (!proto.tensor_type().has_shape()) return tensor;
  tensor.shape.emplace();
  for (const auto& dim : proto.tensor_type().shape().dim()) {
    tensor.shape->push_back(dim.has_dim_value() ? std::max<Index>(dim.dim_value(), -1) : -1);
    tensor.symbols.push_back(dim.dim_param());
  }
  return tensor;
}

OnnxAttribute attribute_of(const onnx::AttributeProto& proto, Index most_values) {
  switch (proto.type()) {
    case onnx::AttributeProto::INT:
      return {Kind::integer, {proto.i()}};
    case onnx::AttributeProto::INTS:
      return {Kind::integers, Dims(proto.ints().begin(), proto.ints().end())};
    case onnx::AttributeProto::FLOAT:
      return {.kind = Kind::real, .reals = {proto.f()}};
    case onnx::AttributeProto::FLOATS:
      return {.kind = Kind::reals, .reals = {proto.floats().begin(), proto.floats().end()}};
    case onnx::AttributeProto::STRING:
      return {.kind = Kind::text, .text = proto.s()};
    case onnx::AttributeProto::TENSOR:
      return {.kind = Kind::tensor, .tensor = tensor_of(proto.t(), most_values)};
    default:
      return {};
  }
}

// Protobuf bounds the depth of this recursion.
void list_nested_ops(const onnx::NodeProto& node, std::vector<std::string>& ops) {
  for (const auto& attribute : node.attribute()) {
    for (const auto& inner : attribute.g().node()) {
      ops.push_back(inner.op_type());
      list_nested_ops(inner, ops);
    }
  }
}

void write_tensor(const OnnxTensor& tensor, onnx::TensorProto& proto) {
  proto.set_data_type(tensor.type);
  for (const Index size : tensor.shape.value_or(Dims{})) proto.add_dims(size);
  for (const double value : tensor.values.value_or(std::vector<double>{})) {
    if (tensor.type == kOnnxFloat) proto.add_float_data(static_cast<float>(value));
    if (tensor.type == kOnnxInt64) proto.add_int64_data(to_index(value));
    if (tensor.type == kOnnxInt32) proto.add_int32_data(static_cast<int>(to_index(value)));
  }
}

void write_attribute(const OnnxAttribute& attribute, onnx::AttributeProto& proto) {
  using Proto = onnx::AttributeProto;
  constexpr Proto::AttributeType kTypes[] = {Proto::INT,      Proto::INTS,   Proto::FLOAT,
                                             Proto::FLOATS,   Proto::STRING, Proto::TENSOR,
                                             Proto::UNDEFINED};
  proto.set_type(kTypes[static_cast<int>(attribute.kind)]);
  if (attribute.kind == Kind::integer) proto.set_i(attribute.integers[0]);
  if (attribute.kind == Kind::real) proto.set_f(static_cast<float>(attribute.reals[0]));
  if (attribute.kind == Kind::text) proto.set_s(attribute.text);
  if (attribute.kind == Kind::tensor) write_tensor(attribute.tensor, *proto.mutable_t());
  if (attribute.kind == Kind::integers)
    proto.mutable_ints()->Add(attribute.integers.begin(), attribute.integers.end());
  if (attribute.kind != Kind::reals) return;
  for (const double value : attribute.reals) proto.add_floats(static_cast<float>(value));
}

void write_input(const std::string& name, const OnnxTensor& tensor, onnx::GraphProto& graph) {
  onnx::ValueInfoProto& input = *graph.add_input();
  input.set_name(name);
  auto& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(tensor.type);
  auto& shape = *type.mutable_shape();
  for (const Index size : *tensor.shape) shape.add_dim()->set_dim_value(size);
  const bool may_be_sizes =
      tensor.type == kOnnxFloat || tensor.type == kOnnxInt64 || tensor.type == kOnnxInt32;
  if (!may_be_sizes || !tensor.values || tensor.values->size() > kShapeValues) return;
  onnx::TensorProto& initializer = *graph.add_initializer();
  initializer.set_name(name);
  write_tensor(tensor, initializer);
}

}  // namespace

std::optional<DataType> data_type_of(int onnx_type) {
  static const std::map<int, DataType> kTypes = {
      {1, DataType::f32},      {2, DataType::u8},
      {3, DataType::s8},       {6, DataType::s32},
      {10, DataType::f16},     {16, DataType::bf16},
      {17, DataType::f8_e4m3}, {18, DataType::f8_e4m3_fnuz},
      {19, DataType::f8_e5m2}, {20, DataType::f8_e5m2_fnuz},
      {21, DataType::u4},      {22, DataType::s4},
      {23, DataType::f4_e2m1}, {24, DataType::e8m0}};
  const auto found = kTypes.find(onnx_type);
  return found != kTypes.end() ? std::optional(found->second) : std::nullopt;
}

Index to_index(double value) {
  return std::isnan(value) ? 0 : static_cast<Index>(std::clamp(value, -0x1p62, 0x1p62));
}

bool OnnxTensor::has_sizes() const {
  if (!shape || shape->size() > kRankLimit) return false;
  double elements = 1;
  for (const Index size : *shape) {
    if (size < 0) return false;
    elements *= static_cast<double>(std::max<Index>(size, 1));
  }
  return elements <= kSizeLimit;
}

Index OnnxNode::integer(std::string_view key, Index fallback) const {
  const Dims numbers = integers(key);
  return numbers.empty() ? fallback : numbers[0];
}

double OnnxNode::real(std::string_view key, double fallback) const {
  const auto found = attributes.find(key);
  return found == attributes.end() || found->second.reals.empty() ? fallback
                                                                  : found->second.reals[0];
}

Dims OnnxNode::integers(std::string_view key, const Dims& fallback) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? fallback : found->second.integers;
}

std::string OnnxNode::input(std::size_t index) const {
  return index < inputs.size() ? inputs[index] : "";
}

const OnnxTensor& OnnxGraph::tensor(const std::string& name) const {
  static const OnnxTensor kNothing;
  const auto found = tensors.find(name);
  return found == tensors.end() || name.empty() ? kNothing : found->second;
}

OnnxGraph load_onnx_graph(const std::string& path, bool with_weights) {
  onnx::ModelProto model;
  parse_file(path, model);
  if (!model.has_graph() || model.opset_import().empty()) {
    throw InputError({path},
                     "this is not an ONNX model, or it is truncated; export or copy it again");
  }
  const Index most_values = with_weights ? kDataElementsLimit : kSmallTensor;
  const onnx::GraphProto& proto = model.graph();
  OnnxGraph graph;
  for (const auto& set : model.opset_import()) {
    if (is_one_of(set.domain(), " ai.onnx"))
      graph.opset = static_cast<int>(std::clamp<Index>(set.version(), 1, 1000));
  }
  for (const auto* list : {&proto.value_info(), &proto.output(), &proto.input()}) {
    for (const auto& info : *list) graph.tensors[info.name()] = tensor_of(info.type());
  }
  for (const auto& constant : proto.initializer())
    graph.tensors[constant.name()] = tensor_of(constant, most_values);
  for (const auto& info : proto.input()) {
    if (!graph.tensors[info.name()].is_constant) graph.inputs.push_back(info.name());
  }
  for (const auto& info : proto.output()) graph.outputs.push_back(info.name());
  for (const auto& source : proto.node()) {
    OnnxNode node{source.op_type(),
                  source.domain() == "ai.onnx" ? "" : source.domain(),
                  source.name(),
                  {source.input().begin(), source.input().end()},
                  {source.output().begin(), source.output().end()}};
    for (const auto& attribute : source.attribute()) {
      node.attributes[attribute.name()] = attribute_of(attribute, most_values);
    }
    graph.nodes.push_back(std::move(node));
    list_nested_ops(source, graph.nested_ops);
  }
  for (const auto& function : model.functions()) {
    for (const auto& node : function.node()) graph.nested_ops.push_back(node.op_type());
  }
  return graph;
}

OnnxTensor load_onnx_tensor(const std::string& path) {
  onnx::TensorProto proto;
  parse_file(path, proto);
  OnnxTensor tensor = tensor_of(proto, kDataElementsLimit);
  tensor.is_constant = false;
  const bool is_read = tensor.has_sizes() && product(*tensor.shape) <= kDataElementsLimit &&
                       data_type_of(tensor.type);
  if (tensor.type == kOnnxUnknown || (is_read && !tensor.values)) {
    throw InputError({path}, "the tensor is truncated, or its data do not match its shape");
  }
  return tensor;
}

std::vector<OnnxTensor> infer_outputs(const OnnxNode& node, const OnnxGraph& graph) {
  std::vector<OnnxTensor> outputs(node.outputs.size());
  const int opset = std::min(graph.opset, kKnownOpset);
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op, opset, node.domain);
  if (schema == nullptr) return outputs;

  // A model of this one node. libonnx trusts its input, so the node is checked first.
  onnx::ModelProto model;
  model.set_ir_version(onnx::IR_VERSION);
  model.add_opset_import()->set_version(opset);
  onnx::NodeProto& proto = *model.mutable_graph()->add_node();
  proto.set_op_type(node.op);
  for (const std::string& input : node.inputs) {
    proto.add_input(input.empty() ? "" : fmt::format("in{}", proto.input_size()));
    if (input.empty()) continue;
    const OnnxTensor& tensor = graph.tensor(input);
    if (!tensor.has_sizes() || tensor.type == kOnnxUnknown) return outputs;
    write_input(proto.input(proto.input_size() - 1), tensor, *model.mutable_graph());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) proto.add_output(std::to_string(i));
  for (const auto& [key, attribute] : node.attributes) {
    if (attribute.kind == Kind::other) return outputs;
    if (!schema->attributes().contains(key)) continue;
    onnx::AttributeProto& written = *proto.add_attribute();
    written.set_name(key);
    write_attribute(attribute, written);
  }
  try {
    schema->Verify(proto);
    onnx::shape_inference::InferShapes(model);
  } catch (const std::exception&) {
    return outputs;
  }
  for (const auto& info : model.graph().value_info()) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (info.name() == std::to_string(i)) outputs[i] = tensor_of(info.type());
    }
  }
  return outputs;
}

}  // namespace assay::importing
