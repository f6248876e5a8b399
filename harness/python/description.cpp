#include "harness/python/description.h"

#include <cstddef>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "harness/suites/keys.h"
#include "problems/ops/signature.h"

namespace assay::python {
namespace {

using Json = nlohmann::json;

// A key of the problem has one obvious value. Any other attribute is given whole.
Json value_of(Op op, const AssayAttribute& attribute) {
  const Dims integers(attribute.integers, attribute.integers + attribute.integer_count);
  const std::vector<double> reals(attribute.reals, attribute.reals + attribute.real_count);
  const Field* field = find_field(op, attribute.name);
  if (field == nullptr) {
    Json whole;
    whole["text"] = attribute.text;
    whole["integers"] = integers;
    whole["reals"] = reals;
    return whole;
  }
  if (field->kind == FieldKind::boolean) return integers.at(0) != 0;
  if (field->kind == FieldKind::integer) return integers.at(0);
  if (field->kind == FieldKind::real) return reals.at(0);
  if (field->kind == FieldKind::axes || !integers.empty()) return integers;
  return attribute.text;
}

}  // namespace

// A sweep may ask for tens of these for each case. Braced lists of members would be slower.
std::string describe(const Problem& problem, const AssayProblem& given) {
  Json json;
  json["op"] = given.op;
  Json &tensors = json["tensors"], &attributes = json["attributes"];
  Json& asks = json["asks"] = Json::array();
  for (const TensorSpec& spec : signature(problem)) {
    Json& tensor = tensors.emplace_back();
    tensor["name"] = spec.name;
    tensor["type"] = name(spec.type);
    tensor["reads"] = spec.access != Access::write;
    tensor["writes"] = spec.access != Access::read;
    tensor["shape"] = spec.view.shape;
    tensor["strides"] = spec.view.strides;
    tensor["file_shape"] = spec.file_shape;
    tensor["size"] = spec.bytes();
  }
  for (const AssayAttribute* attribute : std::span(given.attributes, given.attribute_count)) {
    attributes[attribute->name] = value_of(problem.op, *attribute);
    if (attribute->is_default == 0) asks.push_back(attribute->name);
  }
  return json.dump();
}

std::string describe_keys() {
  Json json;
  for (const Op op : kOps) {
    for (const Field& field : field_list(op)) json[std::string(name(op))].push_back(field.key);
  }
  return json.dump();
}

}  // namespace assay::python
