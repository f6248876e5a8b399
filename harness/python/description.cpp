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
  if (field == nullptr) return {{"text", attribute.text}, {"integers", integers}, {"reals", reals}};
  if (field->kind == FieldKind::boolean) return integers.at(0) != 0;
  if (field->kind == FieldKind::integer) return integers.at(0);
  if (field->kind == FieldKind::real) return reals.at(0);
  if (field->kind == FieldKind::axes || !integers.empty()) return integers;
  return attribute.text;
}

}  // namespace

std::string describe(const Problem& problem, const AssayProblem& given) {
  Json json = {{"op", given.op}, {"asks", Json::array()}};
  for (const TensorSpec& spec : signature(problem)) {
    json["tensors"].push_back({{"name", spec.name},
                               {"type", name(spec.type)},
                               {"reads", spec.access != Access::write},
                               {"writes", spec.access != Access::read},
                               {"shape", spec.view.shape},
                               {"strides", spec.view.strides},
                               {"file_shape", spec.file_shape},
                               {"size", spec.bytes()}});
  }
  for (const AssayAttribute* attribute : std::span(given.attributes, given.attribute_count)) {
    json["attributes"][attribute->name] = value_of(problem.op, *attribute);
    if (attribute->is_default == 0) json["asks"].push_back(attribute->name);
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
