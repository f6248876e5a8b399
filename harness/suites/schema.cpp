#include "harness/suites/schema.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "harness/suites/keys.h"
#include "problems/contract.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

using Json = nlohmann::ordered_json;

Json ref(std::string_view name) { return {{"$ref", fmt::format("#/definitions/{}", name)}}; }
Json of_type(const char* type) { return {{"type", type}}; }
Json one_of(const std::vector<std::string_view>& words) { return {{"enum", words}}; }
Json any_of(const std::vector<Json>& choices) { return {{"anyOf", choices}}; }
Json integer(Index minimum) { return {{"type", "integer"}, {"minimum", minimum}}; }
Json list_of(const Json& item) { return {{"type", "array"}, {"items", item}}; }
Json text_like(const char* pattern) { return {{"type", "string"}, {"pattern", pattern}}; }

Json map_of(const Json& properties) {
  return {{"type", "object"}, {"additionalProperties", false}, {"properties", properties}};
}

Json map_over(const std::vector<std::string>& keys, const Json& value) {
  Json properties;
  for (const std::string& key : keys) properties[key] = value;
  return map_of(properties);
}

Json side_tensor(TypeUse use) {
  const Json per = any_of({ref("short_form"), ref("blocks")});
  return any_of({ref("short_form"), map_of({{"dtype", one_of(type_names(use))}, {"per", per}})});
}

Json axes(Index minimum) {
  Json list = list_of(integer(minimum));
  list["maxItems"] = 3;
  return any_of({integer(minimum), list, text_like("^[0-9]+(x[0-9]+){0,2}$")});
}

Json value_schema(const Field& field) {
  const std::vector<std::string> roles = {"src", "wei", "dst"};
  switch (field.kind) {
    case FieldKind::integer:
      return integer(field.minimum);
    case FieldKind::integers:
      return list_of(integer(field.minimum));
    case FieldKind::axes:
      return axes(field.minimum);
    case FieldKind::real:
      return of_type("number");
    case FieldKind::boolean:
      return of_type("boolean");
    case FieldKind::word:
      if (!field.key.ends_with("layout")) return one_of(field.words);
      return any_of({one_of(field.words), text_like("^(g?[no][cdghilwx]{2,4}|\\w+:\\w+)$")});
    case FieldKind::types:
      return any_of({ref("type"), text_like("^\\w+:\\w+:\\w+$")});
    case FieldKind::bias:
      return any_of({of_type("boolean"), ref("type"), ref("operand")});
    case FieldKind::compute:
      return any_of(
          {one_of({"none"}), one_of(type_names(TypeUse::compute)), text_like("^\\w+:\\w+$")});
    case FieldKind::post_ops:
      return list_of(ref("post_op"));
    case FieldKind::pre_ops:
      return map_over({"src", "wei", "diff_dst"}, list_of(ref("post_op")));
    case FieldKind::quantities:
      return map_over(roles, ref(field.key));
    case FieldKind::strides:
      return map_over(roles, list_of(integer(0)));
  }
  return {};
}

Json fields_schema() {
  Json properties = Json::parse(R"({
      "name": {"description": "A label", "type": ["string", "number"]},
      "count": {"description": "How often the layer occurs, which weights totals",
                "type": "integer", "minimum": 1},
      "data": {"description": "A safetensors file of inputs, relative to this file",
               "type": "string"}})");
  for (const std::string_view key : problem_keys()) {
    Json& entry = properties[std::string(key)];
    entry["description"] = find_field(key)->meaning;
    entry.update(value_schema(*find_field(key)));
  }
  return map_of(properties);
}

Json post_op_schema() {
  const Json number = of_type("number");
  const Json sum =
      map_of({{"scale", number}, {"dtype", ref("type")}, {"zero_point", of_type("integer")}});
  std::vector<std::string_view> plain;
  Json arguments;
  for (const PostOpTraits& row : kPostOps) {
    if (row.form == PostOpForm::plain) {
      plain.push_back(row.word);
      continue;
    }
    arguments[std::string(row.word)] = row.form == PostOpForm::number ? number
                                       : row.form == PostOpForm::pair ? ref("pair")
                                       : row.form == PostOpForm::sum  ? any_of({number, sum})
                                                                      : ref("operand");
  }
  Json step = map_of(arguments);
  step["minProperties"] = step["maxProperties"] = 1;
  return any_of({one_of(plain), step});
}

Json contract_schema(Json rule) {
  rule["properties"].erase("check");
  for (const ContractKey& key : contract_keys()) {
    Json& entry = rule["properties"][std::string(key.key)];
    entry = key.most > 0 ? integer(0) : of_type("boolean");
    if (key.most > 0) entry["maximum"] = key.most;
    entry["description"] = key.meaning;
  }
  return rule;
}

// Whatever fits stays on one line.
std::string pretty(const Json& json, std::size_t indent, std::size_t column) {
  constexpr std::size_t kWidth = 100;
  if (!json.is_structured()) return json.dump();
  const bool is_map = json.is_object();
  std::string line, lines;
  for (const auto& item : json.items()) {
    const std::string key = is_map ? Json(item.key()).dump() + ": " : "";
    const std::string text = key + pretty(item.value(), indent + 2, indent + 2 + key.size());
    const bool joins = !is_map && !item.value().is_structured() && !lines.empty() &&
                       lines.size() - lines.rfind('\n') + text.size() + 2 <= kWidth;
    if (!lines.empty()) lines += ',';
    lines += (joins ? " " : "\n" + std::string(indent + 2, ' ')) + text;
    line += (line.empty() ? "" : ", ") + text;
  }
  const bool fits = line.find('\n') == std::string::npos && column + line.size() + 3 <= kWidth;
  const std::string inside = fits ? line : lines + "\n" + std::string(indent, ' ');
  return is_map ? "{" + inside + "}" : "[" + inside + "]";
}

}  // namespace

std::string refreshed_schema(const std::string& schema) {
  Json whole = Json::parse(schema);
  Json& definitions = whole["definitions"];
  definitions["fields"] = fields_schema();
  definitions["key"] = one_of(problem_keys());
  definitions["type"] = one_of(type_names(TypeUse::output));
  definitions["contract"] = contract_schema(definitions["rule"]);
  definitions["post_op"] = post_op_schema();
  definitions["operand"] = side_tensor(TypeUse::output);
  definitions["scales"] = any_of({of_type("number"), side_tensor(TypeUse::scale)});
  definitions["zero_points"] = any_of({of_type("integer"), side_tensor(TypeUse::zero_point)});
  return pretty(whole, 0, 0) + "\n";
}

}  // namespace assay
