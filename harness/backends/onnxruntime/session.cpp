#include "session.h"

#include <array>
#include <cstring>
#include <stdexcept>
#include <vector>

#include <onnxruntime_c_api.h>

namespace assay::onnx {
namespace {

const OrtApi& api() {
  static const OrtApi* const table = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  plugin::require(table != nullptr, "ONNX Runtime is older than the one that Assay was built with");
  return *table;
}

const OrtModelEditorApi& editor() {
  const OrtModelEditorApi* table = api().GetModelEditorApi();
  plugin::require(table != nullptr, "this is a minimal build of ONNX Runtime");
  return *table;
}

void check(OrtStatus* status) {
  if (status == nullptr) return;
  const std::string message = api().GetErrorMessage(status);
  api().ReleaseStatus(status);
  throw std::runtime_error("ONNX Runtime: " + message);
}

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Calls a function whose last parameter receives a new object.
template <class T, class Create, class... Arguments>
Owned<T> make(void (*release)(T*), Create create, Arguments... arguments) {
  T* object = nullptr;
  check(create(arguments..., &object));
  return {object, release};
}

// Neither of these is ever released: ONNX Runtime's own statics may go first at exit.
const OrtEnv* environment() {
  static const OrtEnv* const instance =
      make(api().ReleaseEnv, api().CreateEnv, ORT_LOGGING_LEVEL_FATAL, "assay").release();
  return instance;
}

const OrtMemoryInfo* host_memory() {
  static const OrtMemoryInfo* const instance =
      make(api().ReleaseMemoryInfo, api().CreateCpuMemoryInfo, OrtDeviceAllocator,
           OrtMemTypeDefault)
          .release();
  return instance;
}

ONNXTensorElementDataType type_of(const Port& port) {
  return static_cast<ONNXTensorElementDataType>(element_type(port.type));
}

Owned<OrtValueInfo> declare(const Port& port) {
  const auto tensor = make(api().ReleaseTensorTypeAndShapeInfo, api().CreateTensorTypeAndShapeInfo);
  check(api().SetTensorElementType(tensor.get(), type_of(port)));
  check(api().SetDimensions(tensor.get(), port.shape.data(), port.shape.size()));
  const auto type = make(api().ReleaseTypeInfo, editor().CreateTensorTypeInfo, tensor.get());
  return make(api().ReleaseValueInfo, editor().CreateValueInfo, port.name.c_str(), type.get());
}

Owned<OrtValue> initializer(const Port& port, const plugin::Call& call) {
  OrtAllocator* allocator = nullptr;
  check(api().GetAllocatorWithDefaultOptions(&allocator));
  auto value = make(api().ReleaseValue, api().CreateTensorAsOrtValue, allocator, port.shape.data(),
                    port.shape.size(), type_of(port));
  void* data = nullptr;
  check(api().GetTensorMutableData(value.get(), &data));
  if (port.write) {
    port.write(call, data);
  } else if (port.tensor) {
    if (!port.tensor->empty()) std::memcpy(data, call.data(*port.tensor), port.tensor->bytes);
  } else if (port.type == ASSAY_F32) {
    *static_cast<float*>(data) = 1;
  } else {
    *static_cast<std::uint8_t*>(data) = 0;
  }
  return value;
}

Owned<OrtValue> borrow(const Port& port, void* data) {
  return make(api().ReleaseValue, api().CreateTensorWithDataAsOrtValue, host_memory(), data,
              port.tensor->bytes, port.shape.data(), port.shape.size(), type_of(port));
}

Owned<OrtOpAttr> make_attribute(const Attribute& attribute) {
  const auto of = [&](const void* data, std::size_t count, OrtOpAttrType type) {
    return make(api().ReleaseOpAttr, api().CreateOpAttr, attribute.first.c_str(), data,
                static_cast<int>(count), type);
  };
  if (const auto* list = std::get_if<plugin::Dims>(&attribute.second)) {
    return of(list->data(), list->size(), ORT_OP_ATTR_INTS);
  }
  if (const auto* real = std::get_if<float>(&attribute.second)) {
    return of(real, 1, ORT_OP_ATTR_FLOAT);
  }
  return of(&std::get<plugin::Index>(attribute.second), 1, ORT_OP_ATTR_INT);
}

// Each editor function takes ownership of the objects that it is given.
Owned<OrtNode> make_node(const Node& node) {
  std::vector<const char*> inputs;
  for (const std::string& input : node.inputs) inputs.push_back(input.c_str());
  std::vector<OrtOpAttr*> attributes;
  for (const Attribute& attribute : node.attributes) {
    attributes.push_back(make_attribute(attribute).release());
  }
  const char* output = node.output.c_str();
  return make(api().ReleaseNode, editor().CreateNode, node.op.c_str(), node.domain.c_str(), output,
              inputs.data(), inputs.size(), &output, 1, attributes.data(), attributes.size());
}

Owned<OrtModel> make_model(const Graph& graph, const plugin::Call& constants) {
  auto body = make(api().ReleaseGraph, editor().CreateGraph);
  std::vector<OrtValueInfo*> inputs;
  for (const Port& port : graph.inputs) {
    if (port.constant()) {
      check(editor().AddInitializerToGraph(body.get(), port.name.c_str(),
                                           initializer(port, constants).release(), false));
    } else {
      inputs.push_back(declare(port).release());
    }
  }
  OrtValueInfo* output = declare(graph.output).release();
  check(editor().SetGraphInputs(body.get(), inputs.data(), inputs.size()));
  check(editor().SetGraphOutputs(body.get(), &output, 1));
  for (const Node& node : graph.nodes) {
    check(editor().AddNodeToGraph(body.get(), make_node(node).release()));
  }

  // The optimiser also puts operators of the other two domains in the place of standard ones.
  constexpr std::array kDomains = {"", "com.microsoft", "com.microsoft.nchwc"};
  constexpr std::array kOpsets = {21, 1, 1};
  auto model = make(api().ReleaseModel, editor().CreateModel, kDomains.data(), kOpsets.data(),
                    kDomains.size());
  check(editor().AddGraphToModel(model.get(), body.release()));
  return model;
}

}  // namespace

std::string runtime_version() {
  editor();  // Declines a library that cannot serve.
  return OrtGetApiBase()->GetVersionString();
}

Session::Session(const Graph& graph, const plugin::Call& constants, int threads) : graph_(graph) {
  const OrtEnv* runtime = environment();  // First, because everything else logs through it.
  const auto options = make(api().ReleaseSessionOptions, api().CreateSessionOptions);
  check(api().SetIntraOpNumThreads(options.get(), threads));
  check(api().SetSessionGraphOptimizationLevel(options.get(), ORT_ENABLE_ALL));
  session_ = make(api().ReleaseSession, editor().CreateSessionFromModel, runtime,
                  make_model(graph, constants).get(), options.get());
}

void Session::run(const plugin::Call& call) const {
  std::vector<Owned<OrtValue>> owned;
  std::vector<const OrtValue*> values;
  std::vector<const char*> names;
  for (const Port& port : graph_.inputs) {
    if (port.constant()) continue;
    owned.push_back(
        borrow(port, port.holds_prior_output() ? call.workspace() : call.data(*port.tensor)));
    values.push_back(owned.back().get());
    names.push_back(port.name.c_str());
  }
  const Owned<OrtValue> result = borrow(graph_.output, call.data(*graph_.output.tensor));
  OrtValue* output = result.get();
  const char* output_name = graph_.output.name.c_str();
  check(api().Run(session_.get(), nullptr, names.data(), values.data(), values.size(), &output_name,
                  1, &output));
}

}  // namespace assay::onnx
