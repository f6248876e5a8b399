// ONNX models, and backend test folders: a model.onnx with test_data_set_N/{input,output}_N.pb.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "harness/importing/formats.h"
#include "harness/importing/import_limits.h"
#include "harness/importing/onnx/fusing.h"
#include "harness/importing/onnx/shapes.h"
#include "problems/ops/fields.h"

namespace assay::importing {
namespace {

namespace fs = std::filesystem;

using Outputs = std::map<std::string, OnnxTensor>;

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> paths(fs::directory_iterator(folder, error), fs::directory_iterator());
  if (error) throw InputError({folder}, "cannot be read: " + error.message());
  std::sort(paths.begin(), paths.end());
  return paths;
}

bool multiplies_matrices(std::string_view op) {
  return contains(op, "Conv") || contains(op, "Gemm") || contains(op, "MatMul") ||
         contains(op, "Attention") || is_one_of(op, "Einsum LSTM GRU RNN");
}

std::optional<StoredTensor> convert(const OnnxSource& source, const OnnxTensor& tensor,
                                    const OnnxGraph& graph, const TensorSpec& spec) {
  const auto& scales = graph.tensor(source.scale).values;
  const Index count = product(spec.file_shape);
  if (!tensor.values || (!source.scale.empty() && (!scales || scales->empty())))
    return std::nullopt;
  if (count > kDataElementsLimit) return std::nullopt;

  View view = dense_view(source.shape.empty() ? *tensor.shape : source.shape);
  for (std::size_t axis = 0; axis < source.expanded.size(); ++axis) {
    if (view.shape[axis] != source.expanded[axis]) view.strides[axis] = 0;
    view.shape[axis] = source.expanded[axis];
  }
  const View unordered = view;
  for (std::size_t axis = 0; source.order.size() == view.shape.size() && axis < view.shape.size();
       ++axis) {
    view.shape[axis] = unordered.shape[source.order[axis]];
    view.strides[axis] = unordered.strides[source.order[axis]];
  }
  if (element_count(view) != count && spec.file_shape.size() > 1 && spec.beside)
    return std::nullopt;
  if (element_count(view) != count) {
    throw Malformed(fmt::format("{} has {} elements, but the operator needs {}",
                                excerpt(source.tensor), element_count(view), count));
  }
  StoredTensor stored{"", spec.type, spec.file_shape,
                      std::vector<std::byte>(bytes_of(spec.type, count))};
  for_each_element(view, [&](Index position, Index offset) {
    const double scale = scales ? (*scales)[offset % std::ssize(*scales)] : 1;
    store(spec.type, stored.bytes.data(), position, (*tensor.values)[offset] * scale);
  });
  return stored;
}

// A layer has data where all that it reads and writes is stored: in a test of one operator.
void add_data(OnnxLayer& layer, const OnnxGraph& graph, const Outputs& outputs) {
  Signature tensors;
  try {
    tensors = signature(parse_problem(layer.draft.fields));
  } catch (const ProblemError&) {
    return;  // The collection reports it.
  }
  for (const auto& [role, source] : layer.sources) {
    const auto index = find_tensor(tensors, role == "dst_in" ? "dst" : role);
    const auto output = outputs.find(source.tensor);
    const OnnxTensor& tensor =
        output != outputs.end() ? output->second : graph.tensor(source.tensor);
    std::optional<StoredTensor> stored =
        index && layer.has_data ? convert(source, tensor, graph, tensors[*index]) : std::nullopt;
    if (!stored) {
      layer.draft.data.clear();
      layer.draft.notes.emplace_back(
          "the test does not store this layer's tensors, or they are "
          "past the limit of 2^25 elements; it has no data");
      return;
    }
    stored->name = role;
    layer.draft.data.push_back(std::move(*stored));
  }
}

class ModelReader {
 public:
  ModelReader(const ModelOptions& options, Collection& collection)
      : sizes_(options.sizes), fuses_(options.fuse), collection_(collection) {}

  void read_model(const fs::path& path) {
    OnnxGraph graph = load_onnx_graph(path, false);
    add_layers(graph, {path}, "", nullptr);
  }

  void read_test(const fs::path& folder) {
    std::vector<fs::path> sets = entries_of(folder);
    std::erase_if(sets, [](const fs::path& set) {
      return !set.filename().string().starts_with("test_data_set_");
    });
    const fs::path model = folder / "model.onnx";
    if (sets.empty()) return read_model(model);
    for (const fs::path& set : sets) {
      OnnxGraph graph = load_onnx_graph(model, true);
      const auto load = [&](const char* kind, std::size_t index, const std::string& name) {
        const fs::path path = set / fmt::format("{}_{}.pb", kind, index);
        collection_.files.insert(path);
        OnnxTensor tensor = load_onnx_tensor(path);
        check_against(graph.tensor(name), tensor, path);
        return tensor;
      };
      for (std::size_t i = 0; i < graph.inputs.size(); ++i)
        graph.tensors[graph.inputs[i]] = load("input", i, graph.inputs[i]);
      Outputs outputs;
      for (std::size_t i = 0; i < graph.outputs.size(); ++i)
        outputs[graph.outputs[i]] = load("output", i, graph.outputs[i]);
      std::string label = fs::canonical(folder).filename();
      if (sets.size() > 1) label += "/" + set.filename().string();
      add_layers(graph, {model}, label, &outputs);
    }
  }

  std::vector<std::string> symbols() const { return {symbols_.begin(), symbols_.end()}; }

 private:
  static void check_against(const OnnxTensor& declared, const OnnxTensor& stored,
                            const fs::path& path) {
    const auto agrees = [](Index wanted, Index size) { return wanted < 0 || wanted == size; };
    const Dims& sizes = *stored.shape;
    const Dims wanted = declared.shape.value_or(sizes);
    const bool both_single = wanted == Dims(wanted.size(), 1) && sizes == Dims(sizes.size(), 1);
    if ((declared.type == stored.type || declared.type == kOnnxUnknown) &&
        (both_single ||
         std::equal(wanted.begin(), wanted.end(), sizes.begin(), sizes.end(), agrees))) {
      return;
    }
    throw InputError({path}, "the tensor's type or shape is not what model.onnx declares");
  }

  // Returns the flags that would settle the inputs' other sizes. A size without a name is known
  // by its input and axis.
  std::string settle_symbols(OnnxGraph& graph) {
    std::set<std::string> unsettled;
    const std::set<std::string> inputs(graph.inputs.begin(), graph.inputs.end());
    for (auto& [name, tensor] : graph.tensors) {
      for (std::size_t axis = 0; axis < tensor.symbols.size(); ++axis) {
        if ((*tensor.shape)[axis] >= 0) continue;
        const std::string& written = tensor.symbols[axis];
        const std::string symbol = written.empty() ? fmt::format("{}:{}", name, axis) : written;
        if (inputs.contains(name) || !written.empty()) symbols_.insert(symbol);
        if (sizes_.contains(symbol)) {
          (*tensor.shape)[axis] = sizes_.at(symbol);
        } else if (inputs.contains(name)) {
          unsettled.insert(symbol);
        }
      }
    }
    std::string flags;
    for (const std::string& symbol : unsettled) flags += fmt::format(" --dim {}=SIZE", symbol);
    return flags;
  }

  void add_layers(OnnxGraph& graph, const Location& location, const std::string& label,
                  const Outputs* outputs) {
    collection_.files.insert(location.file);
    const std::string missing = settle_symbols(graph);
    const std::string disputed = infer_shapes(graph);
    const OnnxLinks links(graph);
    const auto layers = std::count_if(graph.nodes.begin(), graph.nodes.end(), is_imported);
    if (!disputed.empty()) {
      collection_.note(
          fmt::format("the model declares other sizes for {} than its operator set gives; "
                      "the operator set's are used",
                      excerpt(disputed)),
          layers, location);
    }
    for (const OnnxNode& node : graph.nodes) {
      if (!is_imported(node)) {
        if (multiplies_matrices(node.op))
          collection_.skip(fmt::format("the operator {} is not read", excerpt(node.op)), 1,
                           location);
        continue;
      }
      collection_.attempt(1, location, [&] {
        try {
          OnnxLayer layer = to_layer(node, graph, links);
          OnnxLayer fused = layer;
          if (fuse(fused, node, graph, links)) {
            layer.draft.notes.emplace_back(
                "element-wise nodes follow that a runtime would fuse; --fuse makes them the bias "
                "and post-ops");
            if (fuses_) layer = std::move(fused);
          }
          if (outputs != nullptr) add_data(layer, graph, *outputs);
          std::string& name = layer.draft.name;
          if (name.empty()) name = node.outputs[0];
          if (!label.empty()) name = layers == 1 ? label : label + "/" + name;
          collection_.add(std::move(layer.draft), location);
        } catch (const UnknownShape&) {
          if (missing.empty()) throw;
          throw InputError(location, "the model has symbolic sizes; give them with" + missing);
        } catch (const Malformed& error) {
          throw InputError(location, fmt::format("in the {} that makes {}, {}", node.op,
                                                 excerpt(node.outputs[0]), error.what()));
        }
      });
    }
    const auto nested =
        std::count_if(graph.nested_ops.begin(), graph.nested_ops.end(), multiplies_matrices);
    if (nested > 0)
      collection_.skip("the node is in a subgraph or a local function; inline it", nested,
                       location);
  }

  const SymbolSizes& sizes_;
  bool fuses_;
  Collection& collection_;
  std::set<std::string> symbols_;
};

}  // namespace

bool reads_onnx() { return true; }

std::vector<std::string> read_onnx(const std::string& path, const ModelOptions& options,
                                   Collection& collection) {
  ModelReader reader(options, collection);
  const auto is_test = [](const fs::path& folder) {
    std::error_code error;
    return fs::exists(folder / "model.onnx", error);
  };
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    reader.read_model(path);
  } else if (is_test(path)) {
    reader.read_test(path);
  } else {
    for (const fs::path& entry : entries_of(path)) {
      if (is_test(entry)) {
        reader.read_test(entry);
      } else if (entry.extension() == ".onnx") {
        reader.read_model(entry);
      }
    }
  }
  return reader.symbols();
}

}  // namespace assay::importing
