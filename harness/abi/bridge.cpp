#include "harness/abi/bridge.h"

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "assay/plugin.hpp"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"

namespace assay {
namespace {

struct Attribute {
  std::string name, text;
  Dims integers;
  std::vector<double> reals;
  bool is_default = false;
};

using Attributes = std::vector<Attribute>;

template <class Number>
Number number_in(const std::string& text) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

Attribute plain_attribute(const Problem& problem, const Field& field, const Value& value) {
  Attribute attribute{.name = std::string(field.key),
                      .text = value.is_scalar() ? value.text : to_flow(value),
                      .is_default = !must_be_read(problem, field.key)};
  if (field.kind == FieldKind::integer) attribute.integers = {number_in<Index>(value.text)};
  if (field.kind == FieldKind::boolean) attribute.integers = {value.text == "true" ? 1 : 0};
  if (field.kind == FieldKind::real) attribute.reals = {number_in<float>(value.text)};
  if (field.kind != FieldKind::axes) return attribute;
  for (const Value& item : value.items) attribute.integers.push_back(number_in<Index>(item.text));
  return attribute;
}

Attribute count_attribute(std::string_view name, Index count) {
  return {std::string(name), std::to_string(count), {count}, {}, count == 0};
}

Attribute type_attribute(const std::string& attribute, DataType type) {
  return {attribute, std::string(name(type)), {static_cast<Index>(type)}};
}

// Each choice within a step is an attribute of its own, so that an unread one is noticed.
void add_steps(const std::string& stem, const std::vector<PostOp>& steps, Attributes& attributes) {
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const PostOp& step = steps[index];
    const std::string prefix = stem + std::to_string(index), kind(name(step.kind));
    attributes.push_back({.name = prefix, .text = kind, .reals = {step.a, step.b}});
    if (traits_of(step.kind).is_extension) attributes.push_back({prefix + "_kind", kind});
    if (is_binary(step.kind)) {
      attributes.push_back({prefix + "_broadcast", std::string(name(step.broadcast))});
    }
    if (step.sum_type) attributes.push_back(type_attribute(prefix + "_dtype", *step.sum_type));
    if (step.sum_zero_point != 0) {
      attributes.push_back(count_attribute(prefix + "_zero_point", step.sum_zero_point));
    }
  }
}

// What a kernel may assume of a tensor unless it is told otherwise.
bool has_usual_type(const Signature& tensors, std::size_t index) {
  const TensorSpec& tensor = tensors[index];
  if (tensor.kind == TensorKind::zero_point) return tensor.type == DataType::s32;
  if (tensor.kind == TensorKind::scale || tensor.kind == TensorKind::post_operand) {
    return tensor.type == DataType::f32;
  }
  const bool is_weight_only =
      index == kSecondFactor && is_float(tensors[kFirstFactor].type) && !is_float(tensor.type);
  return bits_of(tensor.type) >= 8 && !is_weight_only;
}

// An operand's short forms are told by its step's `_broadcast`.
bool has_usual_shape(const Problem& problem, const TensorSpec& side) {
  if (side.kind == TensorKind::post_operand) {
    const auto step = number_in<std::size_t>(side.name.substr(std::string_view("post").size()));
    return problem.post_ops[step].broadcast != Broadcast::blocks;
  }
  const bool is_quantity = side.kind == TensorKind::scale || side.kind == TensorKind::zero_point;
  return side.view.shape.size() == 1 &&
         (!is_quantity || side.beside->parent == kSecondFactor || side.view.shape[0] == 1);
}

void add_tensor_forms(const Problem& problem, const Signature& tensors, Attributes& attributes) {
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    const TensorSpec& tensor = tensors[index];
    if (!has_usual_type(tensors, index)) {
      attributes.push_back(type_attribute(tensor.name + "_type", tensor.type));
    }
    if (!tensor.beside || has_usual_shape(problem, tensor)) continue;
    const Dims& blocks = tensor.beside->blocks;
    attributes.push_back({tensor.name + "_blocks", to_flow(Value::of_integers(blocks)), blocks});
  }
}

void add_quantities(const ByRole<Quantity>& quantities, const char* suffix,
                    Attributes& attributes) {
  using enum Quantity::Kind;
  for (const TensorRole role : kTensorRoles) {
    const Quantity::Kind kind = quantities[role].kind;
    attributes.push_back({.name = std::string(name(role)) + suffix,
                          .text = kind == absent    ? "absent"
                                  : kind == number  ? "number"
                                  : kind == tensor  ? "tensor"
                                  : kind == channel ? "channel"
                                                    : "blocks",
                          .is_default = kind != channel && kind != blocks});
    if (kind == number) attributes.back().reals = {quantities[role].number};
  }
}

Attributes attributes_of(const Problem& problem, const Signature& tensors) {
  Attributes attributes;
  const Value fields = full_fields(problem);
  for (const Field& field : field_list(problem.op)) {
    const Value* value = fields.find(field.key);
    if (value == nullptr || field.key == "op" || field.kind == FieldKind::quantities) continue;
    if (field.kind == FieldKind::post_ops || field.kind == FieldKind::integers) {
      attributes.push_back(count_attribute(field.key, std::ssize(value->items)));
    } else if (field.kind != FieldKind::pre_ops && field.kind != FieldKind::strides) {
      attributes.push_back(plain_attribute(problem, field, *value));
    }
  }
  add_steps("post", problem.post_ops, attributes);
  add_quantities(problem.scales, "_scale", attributes);
  add_quantities(problem.zero_points, "_zero_point", attributes);
  for (const std::size_t factor : {kFirstFactor, kSecondFactor}) {
    const std::vector<PostOp>& steps = problem.pre_ops[roles_in(problem.direction)[factor]];
    attributes.push_back(count_attribute(tensors[factor].name + "_pre_ops", std::ssize(steps)));
    add_steps(tensors[factor].name + "_pre", steps, attributes);
  }
  add_tensor_forms(problem, tensors, attributes);

  // The tensors show these two, but a kernel that goes by `layout` or `dir` would not look.
  for (const Extension used : extensions_of(problem)) {
    if (used == Extension::strides) attributes.push_back(count_attribute("strides", 1));
    if (used == Extension::accumulated_gradient) {
      attributes.push_back(count_attribute("accumulates", 1));
    }
  }
  return attributes;
}

template <class T>
std::vector<const T*> addresses_of(const std::vector<T>& items) {
  std::vector<const T*> addresses;
  addresses.reserve(items.size());
  for (const T& item : items) addresses.push_back(&item);
  return addresses;
}

}  // namespace

struct AbiProblem::Storage {
  std::string op, text;
  Signature specs;
  std::vector<Attribute> values;
  std::vector<AssayTensor> tensors;
  std::vector<AssayAttribute> attributes;
  std::vector<const AssayTensor*> tensor_list;
  std::vector<const AssayAttribute*> attribute_list;
  AssayProblem problem{};
};

AbiProblem::AbiProblem(const Problem& problem) {
  auto owned = std::make_shared<Storage>();
  owned->op = name(problem.op);
  owned->text = to_string(problem);
  owned->specs = signature(problem);
  owned->values = attributes_of(problem, owned->specs);
  for (const TensorSpec& spec : owned->specs) {
    owned->tensors.push_back({.size = sizeof(AssayTensor),
                              .name = spec.name.c_str(),
                              .type = static_cast<std::int32_t>(spec.type),
                              .access = static_cast<std::int32_t>(spec.access),
                              .constant = spec.constant ? 1 : 0,
                              .rank = static_cast<std::int32_t>(spec.view.shape.size()),
                              .shape = spec.view.shape.data(),
                              .strides = spec.view.strides.data(),
                              .bytes = static_cast<std::uint64_t>(spec.bytes())});
  }
  for (const Attribute& value : owned->values) {
    owned->attributes.push_back({.size = sizeof(AssayAttribute),
                                 .name = value.name.c_str(),
                                 .text = value.text.c_str(),
                                 .integer_count = value.integers.size(),
                                 .integers = value.integers.data(),
                                 .real_count = value.reals.size(),
                                 .reals = value.reals.data(),
                                 .is_default = value.is_default ? 1 : 0});
  }
  owned->tensor_list = addresses_of(owned->tensors);
  owned->attribute_list = addresses_of(owned->attributes);
  owned->problem = {.size = sizeof(AssayProblem),
                    .op = owned->op.c_str(),
                    .text = owned->text.c_str(),
                    .tensor_count = owned->tensor_list.size(),
                    .tensors = owned->tensor_list.data(),
                    .attribute_count = owned->attribute_list.size(),
                    .attributes = owned->attribute_list.data()};
  storage_ = std::move(owned);
}

const AssayProblem* AbiProblem::get() const { return &storage_->problem; }

Problem from_abi(const AssayProblem& given, const Extensions& implemented) {
  Problem problem = parse_problem(std::string_view(given.text));
  if (const auto why = unimplemented_extension(problem, implemented)) throw plugin::Declined(*why);
  return problem;
}

std::optional<std::string> too_new_for(const AssayBackend& backend, const Problem& problem) {
  // This member came with the extensions.
  if (backend.size > offsetof(AssayBackend, convert_inputs)) return std::nullopt;
  const Extensions used = extensions_of(problem);
  if (used.empty()) return std::nullopt;
  return "the plug-in was built before Assay had " + std::string(name(used[0]));
}

}  // namespace assay
