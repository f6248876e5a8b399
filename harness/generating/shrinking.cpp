#include "harness/generating/shrinking.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <string>

#include "harness/suites/keys.h"
#include "problems/ops/extensions.h"
#include "problems/ops/signature.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

using Edits = std::vector<Value>;

bool is_size(const Field& field) {
  return field.kind == FieldKind::integer || field.kind == FieldKind::axes;
}

// The keys that differ from their defaults, with every axis and both ends of the padding apart.
Value editable_fields(const Problem& problem) {
  const Value full = full_fields(problem);
  Value fields = brief_fields(problem);
  if (fields.find("pad") != nullptr) override_field(fields, "pad_begin", *full.find("pad_begin"));
  for (std::size_t i = 0; i < fields.keys.size(); ++i) {
    if (is_size(*find_field(fields.keys[i]))) fields.items[i] = *full.find(fields.keys[i]);
  }
  return fields;
}

Value with(Value fields, std::string_view key, const Value& value) {
  return fields.set(key, value);
}

// Faults often hang on a remainder, so steps of a vector's width are among these. An empty size
// is a special case, so it only ever becomes 1, and nothing becomes empty.
std::set<Index> smaller_sizes(Index size, Index least) {
  if (size == 0) return least == 1 ? std::set<Index>{1} : std::set<Index>{};
  const auto power = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(size)));
  std::set<Index> sizes = {least, 1, 2, 3, 4, 8, 9, 16, 17, power / 2, power, power + 1, size / 2};
  if (size <= 128) {
    sizes.insert({size - 8, size - 2, size - 1});
  } else {
    sizes.insert({size - power / 2, size - power / 4, size - power / 16});
  }
  std::erase_if(sizes, [&](Index other) { return other < least || other >= size; });
  return sizes;
}

void drop_keys(const Value& fields, Edits& edits) {
  Value sizes_only = fields;
  for (const std::string& key : fields.keys) {
    const Field& field = *find_field(key);
    if (!is_size(field) && key != "op" && key != "dir") sizes_only.erase(key);
  }
  edits.push_back(sizes_only);
  for (const std::string& key : fields.keys) {
    edits.push_back(fields);
    edits.back().erase(key);
  }
}

void drop_axes(const Value& fields, Edits& edits) {
  const Value* input = fields.find("input");
  for (std::size_t axis = 0; input != nullptr && axis < input->items.size(); ++axis) {
    Value& edit = edits.emplace_back(fields);
    for (std::size_t i = 0; i < edit.keys.size(); ++i) {
      if (find_field(edit.keys[i])->kind != FieldKind::axes) continue;
      edit.items[i].items.erase(edit.items[i].items.begin() + axis);
    }
  }
}

// One representative of each kind of type, so that like failures end in the same form.
std::vector<DataType> plainer_types(DataType type) {
  using enum DataType;
  if (type == s8) return {f32, u8};
  if (type == s4 || type == u4) return {f32, type == s4 ? s8 : u8};
  if (type == f32 || type == bf16 || !is_float(type)) return {f32};
  return size_of(type) == 1 ? std::vector{f32, bf16, f8_e4m3} : std::vector{f32, bf16};
}

void simplify_types(const Problem& problem, const Value& fields, Edits& edits) {
  using enum DataType;
  const auto add = [&](DataType src, DataType wei, DataType dst) {
    const std::string text = fmt::format("{}:{}:{}", name(src), name(wei), name(dst));
    edits.push_back(with(fields, "dtype", Value::of_text(text)));
  };
  const auto [src, wei, dst] = problem.types;
  add(f32, f32, dst);
  if (is_float(src)) {
    for (const DataType type : plainer_types(src))
      add(type, wei == src ? type : wei, dst == src ? type : dst);
    for (const DataType type : plainer_types(wei)) add(src, type, dst);
  } else {
    add(src, s8, dst);
  }
  for (const DataType type : plainer_types(src)) add(type, wei, dst);
  for (const DataType type : plainer_types(dst)) add(src, wei, type);
  if (problem.bias) edits.push_back(with(fields, "bias", Value::of_boolean(true)));
}

void simplify_attributes(const Problem& problem, const Value& fields, Edits& edits) {
  if (problem.op == Op::deconv || problem.op == Op::qlinearconv) {
    Value conv = with(full_fields(problem), "op", Value::of_text("conv"));
    conv.erase("output_padding");
    edits.push_back(conv);
  }
  if (fields.find("beta") != nullptr) edits.push_back(with(fields, "beta", Value::of_real(1)));
  if (fields.find("alpha") != nullptr) edits.push_back(with(fields, "alpha", Value::of_real(2)));
  for (const std::string_view key : {"post_ops", "scales", "zero_points"}) {
    const Value* value = fields.find(key);
    for (std::size_t i = 0; value != nullptr && i < value->items.size(); ++i) {
      Value plainer = *value;

      // This operator's default for a weight zero point is a number, which dropping brings back.
      if (problem.op == Op::qlinearconv && value->items[i].text != "channel") continue;
      plainer.items[i] = Value::of_text(key == "post_ops" ? "relu" : "tensor");
      edits.push_back(with(fields, key, plainer));
    }
  }
}

// The value with one entry of a map or list left out, or one block size smaller, at any depth.
std::vector<Value> thinned(const Value& value, bool holds_blocks) {
  std::vector<Value> all;
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    const bool is_map = value.kind == Value::Kind::map;
    Value& fewer = all.emplace_back(value);
    fewer.items.erase(fewer.items.begin() + i);
    if (is_map) fewer.keys.erase(fewer.keys.begin() + i);

    std::vector<Value> inner = thinned(value.items[i], is_map && value.keys[i] == "per");
    if (holds_blocks && value.items[i].is_scalar()) {
      for (const Index size : smaller_sizes(integer_of(value.items[i]), 1))
        inner.push_back(Value::of_integer(size));
    }
    for (const Value& item : inner) all.emplace_back(value).items[i] = item;
  }
  return all;
}

void thin_maps(const Value& fields, Edits& edits) {
  for (std::size_t i = 0; i < fields.keys.size(); ++i) {
    const FieldKind kind = find_field(fields.keys[i])->kind;
    if (kind == FieldKind::axes || kind == FieldKind::integers) continue;
    for (const Value& value : thinned(fields.items[i], false))
      edits.push_back(with(fields, fields.keys[i], value));
  }
}

// The rows of a group that shrinks or goes leave m too.
void shrink_row_groups(const Problem& problem, const Value& fields, Edits& edits) {
  const auto add = [&](const Dims& groups) {
    const Index rows = std::accumulate(groups.begin(), groups.end(), Index{0});
    if (rows == 0 && std::get<Gemm>(problem.geometry).m > 0) return;
    edits.push_back(
        with(fields, "row_groups", Value::of_integers(groups)).set("m", Value::of_integer(rows)));
  };
  for (std::size_t i = 0; i < problem.row_groups.size(); ++i) {
    Dims groups = problem.row_groups;
    for (const Index rows : smaller_sizes(problem.row_groups[i], 0)) {
      groups[i] = rows;
      add(groups);
    }
    groups.erase(groups.begin() + i);
    add(groups);
  }
}

// Channels are totals, so they move in whole groups, and groups take their channels with them.
void shrink_integers(const Value& fields, Edits& edits) {
  const Index groups = fields.find("groups") != nullptr ? integer_of(*fields.find("groups")) : 1;
  for (std::size_t i = 0; i < fields.keys.size(); ++i) {
    const std::string& key = fields.keys[i];
    if (find_field(key)->kind != FieldKind::integer) continue;
    const Index unit = key == "ic" || key == "oc" ? groups : 1;
    const Index size = integer_of(fields.items[i]) / unit;
    if (size == 0 && key.starts_with("stride_")) continue;
    for (const Index smaller : smaller_sizes(size, 1)) {
      Value& edit = edits.emplace_back(with(fields, key, Value::of_integer(smaller * unit)));
      if (key != "groups") continue;
      for (const std::string_view total : {"ic", "oc"}) {
        edit.set(total, Value::of_integer(integer_of(*fields.find(total)) / groups * smaller));
      }
    }
  }
}

// A window that shrinks may take its input along, so that the output's size stays as it was.
void shrink_axes(const Problem& problem, const Value& fields, Edits& edits) {
  const auto* conv = std::get_if<Convolution>(&problem.geometry);
  for (std::size_t i = 0; i < fields.keys.size(); ++i) {
    const Field& field = *find_field(fields.keys[i]);
    for (std::size_t at = 0; field.kind == FieldKind::axes && at < fields.items[i].items.size();
         ++at) {
      for (const Index smaller :
           smaller_sizes(integer_of(fields.items[i].items[at]), field.minimum)) {
        Value edit = fields;
        edit.items[i].items[at] = Value::of_integer(smaller);
        edits.push_back(edit);
        if (conv == nullptr || field.key == "input" || field.minimum == 0) continue;
        const ConvAxis& old = conv->axes[at];
        const Index saved = field.key == "kernel" ? (old.kernel - smaller) * old.dilation
                            : field.key == "dilation"
                                ? (old.dilation - smaller) * (old.kernel - 1)
                                : old.input - ceil_div(old.input, old.stride) * smaller;
        Value input = *edit.find("input");
        input.items[at] = Value::of_integer(std::clamp<Index>(old.input - saved, 1, old.input));
        edits.push_back(edit.set("input", input));
      }
    }
  }
}

bool covers_sizes(const Value& large, const Value& small) {
  if (small.is_scalar()) {
    const Index needed = integer_of(small), given = integer_of(large);
    return needed == 0 ? given == 0 : given >= needed;
  }
  std::size_t matched = 0;  // Axes may have been dropped, but not reordered.
  for (const Value& size : large.items) {
    if (matched < small.items.size() && integer_of(size) >= integer_of(small.items[matched]))
      ++matched;
  }
  return matched == small.items.size();
}

bool covers_types(const ByRole<DataType>& large, const ByRole<DataType>& small) {
  const auto covers = [](DataType given, DataType needed) {
    const std::vector<DataType> plainer = plainer_types(given);
    return given == needed || std::count(plainer.begin(), plainer.end(), needed) != 0;
  };
  const bool covers_weights = is_float(small.wei)
                                  ? covers(large.wei, small.wei)
                                  : large.wei == small.wei || large.wei == DataType::u8;
  return covers(large.src, small.src) && covers_weights && covers(large.dst, small.dst);
}

}  // namespace

std::vector<Problem> simpler_problems(const Problem& problem) {
  const Value fields = editable_fields(problem);
  Edits edits;
  drop_keys(fields, edits);
  drop_axes(fields, edits);
  thin_maps(fields, edits);
  simplify_attributes(problem, fields, edits);
  simplify_types(problem, fields, edits);
  shrink_row_groups(problem, fields, edits);
  shrink_integers(fields, edits);
  shrink_axes(problem, fields, edits);

  // Dropping a key such as `groups` or `stride` can make a problem vastly larger.
  const Work now = work(problem);
  const auto is_affordable = [&now](const Problem& next) {
    constexpr double kGrowth = 2, kTrifle = 1e6;
    const Work then = work(next);
    return then.multiply_adds <= kGrowth * now.multiply_adds + kTrifle &&
           then.bytes <= kGrowth * now.bytes + kTrifle;
  };
  std::vector<Problem> simpler;
  for (const Value& edit : edits) {
    try {
      const Problem next = parse_problem(edit);
      if (next != problem && is_affordable(next) &&
          std::find(simpler.begin(), simpler.end(), next) == simpler.end()) {
        simpler.push_back(next);
      }
    } catch (const ProblemError&) {
      // Not every edit leaves a valid problem.
    }
  }
  return simpler;
}

bool contains(const Problem& large, const Problem& small) {
  if (!covers_types(large.types, small.types)) return false;
  if (unimplemented_extension(small, extensions_of(large))) return false;
  Problem recast = large;  // Operators differ in their defaults, and so in which keys they show.
  if (small.op == Op::conv && std::holds_alternative<Convolution>(large.geometry))
    recast.op = Op::conv;
  const Value has = editable_fields(recast), needs = editable_fields(small);
  for (std::size_t i = 0; i < needs.keys.size(); ++i) {
    const Value *given = has.find(needs.keys[i]), &needed = needs.items[i];
    if (given == nullptr) return false;
    const Field& field = *find_field(needs.keys[i]);
    if (is_size(field) && !covers_sizes(*given, needed)) return false;
    if (field.kind == FieldKind::word && *given != needed) return false;
    for (const std::string& role : needed.keys) {
      if (given->find(role) == nullptr) return false;
    }
  }
  std::size_t matched = 0;
  for (const PostOp& step : large.post_ops) {
    if (matched == small.post_ops.size()) break;
    const PostOpKind needed = small.post_ops[matched].kind;
    if (needed == step.kind || needed == PostOpKind::relu) ++matched;
  }
  return matched == small.post_ops.size();
}

}  // namespace assay
