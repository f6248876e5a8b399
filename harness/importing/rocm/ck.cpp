// ckProfiler's commands, and its grouped convolutions. Every argument is a number, known by its
// position:
//   type layout [index] verify init log time rank G N K C kernel input stride dilation pad_begin
//   pad_end [split_k]
#include "harness/importing/rocm/ck.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/importing/formats.h"
#include "harness/importing/text/command_line.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

constexpr std::string_view kProgram = "ckProfiler";

struct Layouts {
  std::string_view layout, wei_layout = "nhwc";
};

// The lists are in the order of the codes.
struct Operation {
  std::string_view word;
  Direction direction;
  std::size_t rank_at;
  std::size_t least_after, most_after;  // Arguments after the shape.
  std::vector<CkTypes> types;
  std::vector<Layouts> layouts;
};

const std::vector<Operation>& operations() {
  static const std::vector<Layouts> layouts = {{"gnhwc"}, {"nhwc"}, {"nchw"}, {"nchw", "nchw"}};
  static const std::vector<Operation> list = {
      {"grouped_conv_fwd",
       Direction::fwd,
       7,
       0,
       0,
       {{"f32"},
        {"f16"},
        {"bf16"},
        {"s8"},
        {"f8_e4m3_fnuz"},
        {"f8_e5m2_fnuz:f8_e5m2_fnuz:f8_e4m3_fnuz"},
        {"f8_e4m3_fnuz:f8_e5m2_fnuz:f8_e4m3_fnuz"},
        {"f8_e5m2_fnuz:f8_e4m3_fnuz:f8_e4m3_fnuz"},
        {"f32", "tf32"}},
       layouts},
      {"grouped_conv_bwd_data",
       Direction::bwd_data,
       6,
       0,
       1,
       {{"f32"}, {"f16"}, {"bf16"}, {"f32", "tf32"}},
       layouts},
      {"grouped_conv_bwd_weight",
       Direction::bwd_weights,
       6,
       1,
       1,
       {{"f32"},
        {"f16"},
        {"bf16:f32:bf16"},
        {"f16", "f8_e4m3_fnuz:f8_e5m2_fnuz"},
        {"s8"},
        {"bf16"},
        {"f32", "tf32"}},
       {{"gnchw", "nchw"}, {"gnhwc"}, {"nhwc"}, {"nchw"}, {"nchw", "nchw"}}}};
  return list;
}

Draft convolution(const Operation& operation, const Words& words) {
  // Only split_k, which says how the work is divided, may be negative or a word.
  const auto number = [&](std::size_t at) {
    if (at + 1 >= words.size()) throw Malformed(fmt::format("{} has too few arguments", words[0]));
    return read_size(fmt::format("argument {}", at + 1), words[at + 1]);
  };
  std::size_t at = operation.rank_at;
  const Index rank = number(at++);
  if (rank < 1 || rank > 3) throw Malformed("the rank is not 1, 2 or 3; is an argument missing?");
  const std::size_t shape_end = at + 4 + 6 * rank, given = words.size() - 1;
  if (given < shape_end + operation.least_after || given > shape_end + operation.most_after) {
    throw Malformed(fmt::format("{} of rank {} takes {} arguments, not {}", words[0], rank,
                                shape_end + operation.most_after, given));
  }
  if (number(0) >= std::ssize(operation.types)) throw Unsupported("unknown type code " + words[1]);
  if (number(1) >= std::ssize(operation.layouts))
    throw Unsupported("unknown layout code " + words[2]);
  const CkTypes& types = operation.types[number(0)];
  const Layouts& layouts = operation.layouts[number(1)];

  Draft draft;
  const Index groups = number(at++), batch = number(at++);
  draft.set("op", "conv")
      .set("dir", name(operation.direction))
      .set("groups", groups)
      .set("batch", batch);
  draft.set("oc", checked_multiply(groups, number(at++)));
  draft.set("ic", checked_multiply(groups, number(at++)));
  for (const char* key : {"kernel", "input", "stride", "dilation", "pad_begin", "pad_end"}) {
    Dims sizes(rank);
    for (Index& size : sizes) size = number(at++);
    draft.set(key, sizes);
  }
  draft.set("dtype", types.dtype)
      .set("compute", types.compute)
      .set("wei_layout", layouts.wei_layout);
  draft.set("layout", layouts.layout == "gnchw" ? "nchw" : layouts.layout);
  if (layouts.layout == "gnchw" && groups > 1 && batch > 1) {
    draft.notes.emplace_back(kOtherLayout);
  }
  return draft;
}

std::optional<Call> find_call(std::string_view line) {
  if (const auto command = from_program(line, kProgram)) return Call{std::string(*command)};
  if (line.starts_with("grouped_conv_")) return Call{std::string(line)};
  return std::nullopt;
}

void read_call(std::string_view call, const Location& location, Collection& collection) {
  constexpr int kNumbersInProse = 5;
  const auto is_number = [](const std::string& word) {
    return word.find_first_of("0123456789") == 0;
  };
  for (const Words& words : runs_of(kProgram, call)) {
    if (words.size() < 2) continue;
    if (!is_number(words[1]) && std::ranges::count_if(words, is_number) <= kNumbersInProse)
      continue;
    const std::string word = lower_case(words[0]);
    const auto operation = std::find_if(operations().begin(), operations().end(),
                                        [&](const Operation& known) { return known.word == word; });
    if (operation != operations().end()) {
      collection.add(convolution(*operation, words), location);
    } else if (!add_ck_gemm(words, location, collection) &&
               (contains(word, "conv") || contains(word, "gemm"))) {
      collection.skip(fmt::format("ckProfiler's {} is not read", excerpt(word)), 1, location);
    }
  }
}

}  // namespace

LineFormat ck_lines() { return {find_call, read_call}; }

}  // namespace assay::importing
