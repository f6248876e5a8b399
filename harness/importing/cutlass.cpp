// cutlass_profiler's GEMM commands, and the lines of arguments in its output. Each flag is
// --name=value, where the value may be a list, and a size may be a range first:last[:step].
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/importing/formats.h"
#include "harness/importing/import_limits.h"
#include "harness/importing/matrix_product.h"
#include "harness/importing/text/command_line.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

constexpr std::string_view kProgram = "cutlass_profiler";

constexpr std::string_view kProblemFlags =
    "operation gemm_kind m/problem-size::m n/problem-size::n k/problem-size::k a b c d "
    "alpha/epilogue::alpha beta/epilogue::beta batch_count/batch-count accum/accumulator-type";

// The other flags choose kernels and steer the run. They are many, so they go by how they start.
constexpr std::string_view kRunFlags =
    "append clock cluster cta device dist enable epsilon fixed ignore init inst junit kernels "
    "library llc max min mode nonzero op_class opcode output print profiling providers raster "
    "report runtime save seed sleep sort split stages swizzle tags threadblock use verbose "
    "verification warmup warp workspace";

using Lists = std::map<std::string, Words>;

Words items_of(const std::string& key, const std::string& value) {
  Words items;
  for (const std::string& item : split(lower_case(value), ',')) {
    const Words range = split(item, ':');
    if (!is_one_of(key, "m n k batch_count") || range.size() == 1) {
      items.push_back(item);
      continue;
    }
    const Index last = read_size(key, range[1]),
                step = range.size() > 2 ? read_size(key, range[2]) : 1;
    if (step == 0 || range.size() > 3)
      throw Malformed(fmt::format("--{} must be first:last[:step]", key));
    for (Index size = read_size(key, range[0]); size <= last; size += step) {
      items.push_back(std::to_string(size));
      if (std::ssize(items) > kCombinationLimit) return items;
    }
  }
  return items;
}

Lists read_lists(const Words& words, std::vector<std::string>& notes) {
  Lists lists;
  const Words run_flags = split(kRunFlags, ' ');
  for (const std::string& word : words) {
    if (!word.starts_with("--")) throw Malformed(excerpt(word) + " stands where a flag should");
    const std::size_t equals = std::min(word.find('='), word.size());
    const std::string flag = lower_case(word.substr(2, equals - 2));
    if (const auto key = find_flag(kProblemFlags, flag)) {
      if (equals + 1 >= word.size())
        throw Malformed(fmt::format("write --{}=VALUE, with no space", flag));
      lists[std::string(*key)] = items_of(std::string(*key), word.substr(equals + 1));
    } else if (std::ranges::none_of(run_flags,
                                    [&](const auto& start) { return flag.starts_with(start); })) {
      notes.push_back(fmt::format("the unknown flag {} is ignored{}", excerpt(flag),
                                  suggest_flag({kProblemFlags}, flag)));
    }
  }
  return lists;
}

// TYPE[:LAYOUT]. Either may be left open, and the profiler then runs every kernel that it has.
struct Operand {
  std::string type;
  bool by_rows = false;
};

Operand operand_of(Draft& draft, const std::string& text, const std::string& usual_type) {
  Words parts = split(text, ':');
  parts.resize(2);
  if (is_one_of(parts[0], " * void") || is_one_of(parts[1], " *")) {
    draft.notes.emplace_back(
        "a type or layout is left open, for every kernel; it is taken as A's type or f32, and as "
        "column-major");
  }
  if (!is_one_of(parts[1], " * row t column col n")) {
    throw Unsupported("there is no layout " + excerpt(parts[1]));
  }
  static const std::map<std::string, std::string> kTypes = {{"fe4m3", "f8_e4m3"},
                                                            {"e4m3", "f8_e4m3"},
                                                            {"fe5m2", "f8_e5m2"},
                                                            {"e5m2", "f8_e5m2"},
                                                            {"fe2m1", "f4_e2m1"}};
  const std::string& type = is_one_of(parts[0], " * void") ? usual_type : parts[0];
  return {kTypes.contains(type) ? kTypes.at(type) : type, is_one_of(parts[1], "row t")};
}

Draft gemm(const Arguments& flags) {
  if (!is_one_of(flags.text("gemm_kind", "gemm"), "gemm universal")) {
    throw Unsupported(
        fmt::format("the gemm_kind {} is not read", excerpt(flags.text("gemm_kind"))));
  }
  Draft draft;
  const Operand a = operand_of(draft, flags.text("a"), "f32"),
                b = operand_of(draft, flags.text("b"), a.type);
  const Operand d = operand_of(draft, flags.text(flags.has("d") ? "d" : "c"), a.type);
  const float beta = flags.number("beta", 0);
  if (beta != 0 && flags.has("c") && operand_of(draft, flags.text("c"), d.type).type != d.type) {
    throw Unsupported("C and D have different types");
  }
  const auto stored = [](const Operand& operand) {
    return operand.type == "tf32" ? "f32" : operand.type;
  };
  draft.set_types(stored(a), stored(b), stored(d));
  if (a.type == "tf32" || b.type == "tf32") draft.set("compute", "tf32");
  const Index batch = flags.size("batch_count", 1), m = flags.size("m", 1024),
              n = flags.size("n", 1024), k = flags.size("k", 1024);
  draft.set("op", "gemm").set("batch", batch).set("m", m).set("n", n).set("k", k);
  draft.set("order", d.by_rows ? "row" : "col");
  draft.set("trans_a", a.by_rows != d.by_rows).set("trans_b", b.by_rows != d.by_rows);
  draft.fields.set("alpha", Value::of_real(flags.number("alpha", 1)))
      .set("beta", Value::of_real(beta));
  draft.sums_in_f16 = flags.text("accum") == "f16";
  return draft;
}

void add_combinations(const Lists& lists, const std::vector<std::string>& notes,
                      const Location& location, Collection& collection) {
  Index total = 1;
  for (const auto& list : lists) total = multiply_counts(total, std::ssize(list.second));
  if (total > kCombinationLimit) {
    throw InputError(
        location,
        fmt::format("the lists multiply to more than the limit of {} combinations; shorten them",
                    kCombinationLimit));
  }
  for (Index combination = 0; combination < total; ++combination) {
    Arguments flags;
    Index period = total;
    for (const auto& [key, values] : lists) {
      period /= std::ssize(values);
      flags.set(key, values[combination / period % std::ssize(values)]);
    }
    collection.attempt(1, location, [&] {
      if (flags.text("operation", "gemm") != "gemm") {
        throw Unsupported(
            fmt::format("cutlass_profiler's {} is not read", excerpt(flags.text("operation"))));
      }
      Draft draft = gemm(flags);
      draft.notes.insert(draft.notes.end(), notes.begin(), notes.end());
      collection.add(std::move(draft), location);
    });
  }
}

std::optional<Call> find_call(std::string_view line) {
  if (const auto command = from_program(line, kProgram)) return Call{std::string(*command)};
  const auto arguments = from_program(line, "Arguments:");
  if (!arguments || !contains(line, "--gemm_kind=")) return std::nullopt;
  return Call{std::string(without_indent(arguments->substr(arguments->find_first_of(" \t"))))};
}

void read_call(std::string_view call, const Location& location, Collection& collection) {
  for (const Words& words : runs_of(kProgram, call)) {
    if (words.empty() || (!words[0].starts_with("--") && !has_flag(words, {kProblemFlags})))
      continue;  // Prose.
    std::vector<std::string> notes;
    const Lists lists = read_lists(words, notes);
    if (!lists.empty()) add_combinations(lists, notes, location, collection);
  }
}

}  // namespace

LineFormat cutlass_lines() { return {find_call, read_call}; }

}  // namespace assay::importing
