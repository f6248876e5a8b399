#include "harness/generating/siblings.h"

#include <algorithm>
#include <vector>

#include "harness/generating/drawing.h"
#include "harness/generating/generators.h"
#include "harness/suites/keys.h"
#include "problems/ops/extensions.h"
#include "problems/ops/signature.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

using namespace drawing;

void gather_numbers(Value& value, std::vector<Value*>& numbers) {
  if (value.kind == Value::Kind::number) numbers.push_back(&value);
  for (Value& item : value.items) gather_numbers(item, numbers);
}

// The least change: one number of the value, as one axis's stride or one post-op's argument.
bool nudge(const Field& field, Value& value) {
  std::vector<Value*> numbers;
  gather_numbers(value, numbers);
  if (numbers.empty()) return false;
  Value& number = *numbers[between(0, std::ssize(numbers) - 1)];
  if (field.kind == FieldKind::integer || field.kind == FieldKind::axes) {
    number = Value::of_integer(read_integer(field.key, number) + one_of<Index>({1, 1, -1, 8, 16}));
  } else {
    number = Value::of_real(read_real(field.key, number) + 1);
  }
  return true;
}

Value edited(const Problem& problem, const Field& field, const Problem& donor) {
  // In the brief form, what follows from other keys keeps following them.
  const Value all = full_fields(problem);
  Value fields = percent(50) ? all : brief_fields(problem);
  const Value others = full_fields(donor);
  const Value *own = all.find(field.key), *other = others.find(field.key);
  Value value = own != nullptr ? *own : Value{};
  if (field.kind == FieldKind::boolean || (value.kind == Value::Kind::boolean && percent(70))) {
    value = Value::of_boolean(value.text != "true");
  } else if (field.kind == FieldKind::word) {
    value = Value::of_text(field.words[between(0, std::ssize(field.words) - 1)]);
  } else if (!nudge(field, value) || (field.kind == FieldKind::post_ops && percent(40))) {
    if (other == nullptr) return fields;
    value = *other;
  }
  override_field(fields, field.key, value);
  return fields;
}

}  // namespace

std::optional<Problem> draw_sibling(const Problem& problem, const Ranges& ranges,
                                    std::uint64_t seed, Index number) {
  constexpr int kAttempts = 20;
  // Drawing it also seeds the stream for what follows.
  const Problem donor =
      generate_case({{"op", {Value::of_text(name(problem.op))}}}, ~seed, number).problem;
  const std::vector<Field>& fields = field_list(problem.op);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const Field& field = fields[between(0, std::ssize(fields) - 1)];
    if (is_narrowed(ranges, field.key)) continue;
    try {
      const Problem sibling = parse_problem(edited(problem, field, donor));
      if (sibling != problem && !unimplemented_extension(sibling, extensions_of(problem)) &&
          work(sibling).multiply_adds <= 4 * work(problem).multiply_adds + 1e5)
        return sibling;
    } catch (const ProblemError&) {
      // Not every edit leaves a valid problem.
    }
  }
  return std::nullopt;
}

}  // namespace assay
