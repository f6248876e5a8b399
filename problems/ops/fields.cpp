// Parsing and printing: a walk down the operator's field table.
#include <algorithm>
#include <map>
#include <stdexcept>

#include "problems/ops/geometry/geometry.h"
#include "problems/ops/text/presets.h"

namespace assay {
namespace {

FieldRow direction_row(Op op) {
  FieldRow row = member_row(&Problem::direction, "dir", "The pass");
  if (op == Op::gemm || op == Op::qlinearconv) row.field.words = {name(Direction::fwd)};
  row.read = [read = row.read](const GivenField& given, Problem& problem) {
    read(given, problem);
    if (problem.direction == Direction::bwd_weights) problem.constant_weights = false;
  };
  return row;
}

struct Tables {
  FieldTable rows;
  std::vector<Field> fields;
};

Tables make_tables(Op op) {
  FieldTable rows = {member_row(&Problem::op, "op", "The operator", 0, true), direction_row(op)};
  const auto append = [&](const FieldTable& more) {
    rows.insert(rows.end(), more.begin(), more.end());
  };
  append(op == Op::gemm ? gemm_rows() : op == Op::ip ? inner_product_rows() : convolution_rows(op));
  if (op == Op::gemm || op == Op::ip) rows.push_back(preset_row());
  append(arithmetic_rows());
  std::vector<Field> fields(rows.size());
  std::ranges::transform(rows, fields.begin(), &FieldRow::field);
  return {rows, fields};
}

const Tables& tables(Op op) {
  static const std::map<Op, Tables> all = [] {
    std::map<Op, Tables> made;
    for (const auto& [word, each] : words::table<Op>()) made[each] = make_tables(each);
    return made;
  }();
  return all.at(op);
}

void check_keys(const Value& fields, Op op) {
  std::vector<std::string_view> known;
  for (const Field& field : field_list(op)) known.push_back(field.key);
  for (const std::string& key : fields.keys) {
    if (std::ranges::count(known, key) > 0) continue;
    std::string cure = suggestion(key, known);
    if (cure.empty()) cure = suggestion(key, {"name", "count", "data"});
    if (cure.empty()) cure = "; remove it, or use one of " + joined(known);
    throw ProblemError(key, fmt::format("unknown key '{}' for {}{}", key, name(op), cure));
  }
  for (const Field& field : field_list(op)) {
    if (!field.required || fields.find(field.key) != nullptr) continue;
    require(false, field.key, "{} needs the key '{}': {}", name(op), field.key,
            lower_case(field.meaning));
  }
}

Value fields_of(const Problem& problem, bool brief) {
  const FieldTable& rows = field_table(problem.op);
  Value fields;
  fields.keys.reserve(rows.size());
  fields.items.reserve(rows.size());
  for (const FieldRow& row : rows) {
    auto value = row.write(problem, brief);
    if (!value) continue;
    fields.keys.emplace_back(row.field.key);
    fields.items.push_back(std::move(*value));
  }
  return fields;
}

}  // namespace

const FieldTable& field_table(Op op) { return tables(op).rows; }
const std::vector<Field>& field_list(Op op) { return tables(op).fields; }

Index read_bounded(const GivenField& given) {
  const Index number = read_integer(given.field.key, given.value);
  if (number >= given.field.minimum) return number;
  reject(given.field.key, given.value, fmt::format("at least {}", given.field.minimum));
}

Problem parse_problem(const Value& fields) {
  const Value* op = fields.find("op");
  if (op == nullptr) {
    throw ProblemError("op", "the key 'op' is missing; set it to " + joined(words::list<Op>()));
  }
  Problem problem = default_problem(words::read<Op>("op", *op));
  check_keys(fields, problem.op);
  try {
    for (const FieldRow& row : field_table(problem.op)) {
      const Value* value = fields.find(row.field.key);
      if (value != nullptr) row.read({row.field, *value, fields}, problem);
    }
    if (auto* gemm = std::get_if<Gemm>(&problem.geometry)) *gemm = with_strides(*gemm);
  } catch (const std::overflow_error&) {
    throw ProblemError("op", "the sizes overflow 64 bits when multiplied; make them smaller");
  }
  validate(problem);
  return problem;
}

Problem parse_problem(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t\r\n-"), line.size()));
  Value fields;
  try {
    fields = parse_flow(line.starts_with('{') ? std::string(line) : fmt::format("{{{}\n}}", line));
  } catch (const std::invalid_argument& error) {
    throw ProblemError(
        "op", fmt::format("{}; write a problem like {{op: gemm, m: 2, n: 3, k: 4}}", error.what()));
  }
  require(fields.find("data") == nullptr, "data",
          "data is for suites; remove it, and pass the tensors");
  fields.erase("name");
  fields.erase("count");
  return parse_problem(fields);
}

Value full_fields(const Problem& problem) { return fields_of(problem, false); }
Value brief_fields(const Problem& problem) { return fields_of(problem, true); }
std::string to_string(const Problem& problem) { return to_flow(brief_fields(problem)); }

bool must_be_read(const Problem& problem, std::string_view key) {
  for (const FieldRow& row : field_table(problem.op)) {
    if (row.field.key != key) continue;
    return row.must_be_read ? row.must_be_read(problem) : row.write(problem, true).has_value();
  }
  return false;
}

}  // namespace assay
