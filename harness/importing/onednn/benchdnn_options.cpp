#include "harness/importing/onednn/benchdnn_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/importing/onednn/primitive.h"
#include "harness/importing/text/command_line.h"
#include "problems/ops/fields.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

constexpr std::string_view kProblemOptions =
    "dir dt cfg bia-dt/bia_dt bia_mask/bia-mask mb stag wtag dtag strides alg attr-post-ops "
    "attr-scales attr-oscale attr-zero-points attr-fpmath attr-acc-mode attr-rounding-mode "
    "attr-dropout attr-precomputed-reductions attr grouped encoding";

// These say how benchdnn runs and what it prints. The last three are its reader's.
constexpr std::string_view kRunOptions =
    "allow-enum-tags-only allow-unimpl skip-impl impl global-impl global-skip-impl check-ref-impl "
    "attr-scratchpad attr-deterministic attr-same-pd-check cpu-isa-hints engine runtime_dims_masks "
    "runtime_mb runtime_m runtime_n runtime_k mode mode-modifier verbose canonical fast-ref "
    "fast-ref-gpu mem-check memory-kind start stream-kind summary execution-mode repeats-per-prb "
    "fix-times-per-prb max-ms-per-prb num-streams cold-cache perf-template ctx-init ctx-exe "
    "match batch reset";

constexpr std::string_view kTypes =
    "f8_e5m2 f8_e4m3 f4_e2m1 f4_e3m0 bf16 f64 f32 f16 s32 s8 u8 s4 u4";

// One type or three, joined by colons; or, in the older --cfg, by nothing.
std::vector<std::string> read_types(std::string_view key, std::string_view value) {
  std::vector<std::string> types;
  if (key != "cfg") types = split(value, ':');
  for (std::string_view rest = value; key == "cfg" && !rest.empty() && rest[0] != '_';) {
    std::size_t length = 1;
    while (length < rest.size() && !is_one_of(rest.substr(0, length), kTypes)) ++length;
    types.emplace_back(rest.substr(0, length));
    rest.remove_prefix(length);
  }
  const auto is_type = [](const std::string& type) {
    return is_one_of(type, kTypes) || parse_data_type(type);
  };
  if ((types.size() != 1 && types.size() != 3) ||
      !std::all_of(types.begin(), types.end(), is_type)) {
    throw Malformed(fmt::format("--{} is {}; it must be one type or src:wei:dst, from {}", key,
                                excerpt(value), kTypes));
  }
  types.resize(3, std::string(types[0]));
  return types;
}

void require_one_of(std::string_view key, const std::string& value, std::string_view choices) {
  if (is_one_of(value, choices)) return;
  const std::vector<std::string> words = split(choices, ' ');
  throw Malformed(fmt::format("--{} is {}; it must be {}", key, excerpt(value),
                              joined({words.begin(), words.end()})));
}

void apply(Primitive& primitive, const std::string& key, const std::string& value) {
  auto& [src, wei, dst] = primitive.memory;
  if (value.empty()) return;
  if (key == "dt" || key == "cfg") {
    const std::vector<std::string> types = read_types(key, value);
    src.type = types[0];
    wei.type = types[1];
    dst.type = types[2];
  } else if (key == "dir") {
    require_one_of(key, value, "fwd_b fwd_d fwd_i bwd_d bwd_w bwd_wb");
    if (primitive.op == Op::gemm) throw Malformed("matmul has no --dir");
    if (value.starts_with("bwd")) {
      primitive.direction = value == "bwd_d" ? Direction::bwd_data : Direction::bwd_weights;
    }
  } else if (key == "alg") {
    const std::string word = value.substr(value.find('_') + 1);
    require_one_of(key, word, "direct wino winograd auto");
    primitive.algorithm = word;
  } else if (key == "mb") {
    if (const Index batch = read_size("--mb", value)) primitive.descriptor.batch = batch;
  } else if (key == "strides") {
    const std::vector<std::string> lists = split(value, ':');
    if (lists.size() != 3) throw Malformed("--strides must be src:wei:dst, any of them empty");
    src.strides = lists[0];
    wei.strides = lists[1];
    dst.strides = lists[2];
  } else if (key.ends_with("tag")) {
    (key == "stag" ? src : key == "wtag" ? wei : dst).tag = value;
  } else if (key == "grouped") {
    primitive.grouped = value;
  } else if (key == "bia-dt") {
    primitive.bias_type = value;
  } else if (key == "bia_mask") {
    primitive.bias_mask = read_size("--bia_mask", value);
  } else if (key.starts_with("attr-")) {
    primitive.attributes[key.substr(5)] = value;
  } else {
    throw Unsupported(fmt::format("--{} changes the problem", key));
  }
}

}  // namespace

void set_option(BenchdnnOptions& options, std::string_view key, std::string_view value) {
  const std::optional<std::string_view> known = find_flag(kProblemOptions, key);
  if (!known && find_flag(kRunOptions, key)) return;
  if (!known) {
    throw Malformed(fmt::format("unknown option {}{}", excerpt(fmt::format("--{}", key)),
                                suggest_flag({kProblemOptions, kRunOptions}, key)));
  }
  const std::string name(*known);
  if (name == "dt" || name == "cfg") options.erase(name == "dt" ? "cfg" : "dt");
  options.erase(name);
  if (value.empty()) return;
  options[name] = split(lower_case(value), ',');

  // A bad value is reported here, on its own line, not at the next descriptor.
  Primitive trial;
  for (const std::string& item : options[name]) {
    if (!is_one_of(name, "attr encoding")) apply(trial, name, item);
  }
}

Index combination_count(const BenchdnnOptions& options) {
  Index count = 1;
  for (const auto& option : options) count = multiply_counts(count, std::ssize(option.second));
  return count;
}

void add_combinations(Op op, const BenchdnnOptions& options, const Descriptor& descriptor,
                      const Location& location, Collection& collection) {
  const Index total = combination_count(options);
  for (Index combination = 0; combination < total; ++combination) {
    collection.attempt(descriptor.count, location, [&] {
      Primitive primitive{.op = op, .descriptor = descriptor};
      bool forces_bias = op != Op::gemm;
      Index period = total;
      for (const auto& [key, values] : options) {
        period /= std::ssize(values);
        const std::string& value = values[combination / period % std::ssize(values)];
        apply(primitive, key, value);
        if (key == "dir" && !value.empty()) forces_bias = value.ends_with('b');
      }
      if (forces_bias) primitive.bias_type = "f32";
      collection.add(to_draft(primitive), location);
    });
  }
}

}  // namespace assay::importing
