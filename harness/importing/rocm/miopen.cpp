// MIOpenDriver commands, as typed and as MIOPEN_ENABLE_LOGGING_CMD=1 logs them.
#include <algorithm>
#include <utility>

#include "harness/importing/formats.h"
#include "harness/importing/text/command_line.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

constexpr std::string_view kProgram = "MIOpenDriver", kLogLabel = "Command [";

// Whatever its value, it rules in every direction.
constexpr std::string_view kAlternateF16 = "MIOPEN_DEBUG_CONVOLUTION_ATTRIB_FP16_ALT_IMPL=";

constexpr FlagList kConvolutionFlags = {
    "batchsize/n in_channels/c out_channels/k group_count/g spatial_dim/_ in_d/! in_h/H in_w/W "
    "fil_d/@ fil_h/y fil_w/x conv_stride_d/# conv_stride_h/u conv_stride_w/v pad_d/$ pad_h/p "
    "pad_w/q dilation_d/^ dilation_h/l dilation_w/j trans_output_pad_d/% trans_output_pad_h/Y "
    "trans_output_pad_w/X mode/m pad_mode/z forw/F bias/b in_layout/I fil_layout/f out_layout/O "
    "tensor_vect/Z vector_length/L in_cast_type/U wei_cast_type/R out_cast_type/T pad_val/r "
    "math_type/M iter/i verify/V time/t wall/w search/s solution/S printconv/P dump_output/o "
    "gpualloc/G verification_cache/C in_data/d weights/e in_bias/a dout_data/D init_output_nan/N "
    "tuning_policy/& gpubuffer_check/~ use_hip_graph/J"};

constexpr FlagList kGemmFlags = {
    "a_h/m b_w/n a_w/k batch_count/b transA/u transB/v isColMajor/C alpha/A beta/B forw/F iter/i "
    "time/t verify/V"};

// The end of an operation's name, or a cast type.
std::string type_of(const std::string& word) {
  if (word.empty() || word == "fp32") return "f32";
  if (word == "fp16") return "f16";
  if (word == "bfp16" || word == "bf16") return "bf16";
  if (word == "int8") return "s8";
  if (word == "fp8") return "f8_e4m3_fnuz";
  if (word == "bfp8" || word == "bf8") return "f8_e5m2_fnuz";
  throw Unsupported("there is no type " + excerpt(word));
}

void set_axes(Draft& draft, const Arguments& flags, Op op) {
  const Index rank = flags.size("spatial_dim", 2);
  if (rank != 2 && rank != 3) throw Malformed("spatial_dim must be 2 or 3");
  const auto along = [&](const std::string& flag, Index fallback) {
    Dims sizes;
    for (const char axis : std::string_view("dhw").substr(3 - rank)) {
      sizes.push_back(flags.size(flag + axis, fallback));
    }
    return sizes;
  };
  const Dims input = along("in_", 32), kernel = along("fil_", 3), stride = along("conv_stride_", 1),
             dilation = along("dilation_", 1), ones(rank, 1);
  Dims pad = along("pad_", 0);
  const std::string mode = flags.text("pad_mode", "default");
  if (!is_one_of(mode, "default same valid")) throw Malformed("unknown pad_mode " + excerpt(mode));
  const bool mode_acts =
      mode != "default" && op == Op::conv && (dilation == ones || kernel == ones);
  for (Index i = 0; i < rank; ++i) {
    if (stride[i] == 0) throw Malformed("a stride is 0");
    const Index rest = input[i] % stride[i] == 0 ? stride[i] : input[i] % stride[i];
    if (mode_acts) pad[i] = mode == "same" ? std::max<Index>(kernel[i] - rest, 0) / 2 : 0;
    if (op == Op::conv &&
        output_extent(op, {input[i], kernel[i], stride[i], dilation[i], pad[i], pad[i]}) < 1) {
      throw Unsupported("the kernel is larger than the padded input");
    }
  }
  draft.set("input", input).set("kernel", kernel).set("stride", stride);
  draft.set("dilation", dilation).set("pad", pad);
  if (op == Op::deconv) draft.set("output_padding", along("trans_output_pad_", 0));
}

void set_layouts(Draft& draft, const Arguments& flags) {
  const auto layout = [&](std::string_view flag) {
    const std::string word = flags.text(flag, "nchw");
    if (is_one_of(word, "nhwc ndhwc")) return Layout::channels_last;
    if (!is_one_of(word, "nchw ncdhw") || flags.is_on("tensor_vect")) {
      draft.notes.emplace_back(kOtherLayout);
    }
    return Layout::channels_first;
  };
  draft.set_layouts(layout("in_layout"), layout("out_layout"));
  draft.set("wei_layout", name(layout("fil_layout")));
}

// A cast rounds a tensor as it is read, so it matters in the two passes that read that tensor.
void set_casts(Draft& draft, const Arguments& flags, Direction direction, const std::string& type) {
  const auto cast = [&](std::string_view flag) {
    return flags.text(flag, "-1") == "-1" ? type : type_of(flags.text(flag));
  };
  const std::string first =
      cast(direction == Direction::bwd_data ? "out_cast_type" : "in_cast_type");
  const std::string second =
      cast(direction == Direction::bwd_weights ? "out_cast_type" : "wei_cast_type");
  if (first != type || second != type) {
    draft.set("compute", first + ":" + second);
  } else if (cast("in_cast_type") != type || cast("wei_cast_type") != type ||
             cast("out_cast_type") != type) {
    throw Unsupported("a cast type is set for the result alone");
  } else if (type == "f32" && flags.text("math_type") == "0") {
    draft.set("compute", "tf32");
  }
}

// What a call's text says before the program's name.
struct Context {
  bool is_logged = false;
  std::optional<bool> alternate_f16;
};

// On gfx90a the alternate f16 kernels multiply in bf16. By default the backward passes use them.
void set_alternate_f16(Draft& draft, Direction direction, std::optional<bool> chosen) {
  if (!chosen.value_or(direction != Direction::fwd) || draft.fields.find("compute") != nullptr)
    return;
  draft.set("compute", "bf16");
  if (!chosen)
    draft.notes.emplace_back(
        "on gfx90a, MIOpen's f16 backward passes multiply in bf16; for another GPU, remove "
        "compute");
}

void add_convolution(const std::string& type, const Arguments& flags, const Context& context,
                     const Location& location, Collection& collection) {
  const std::string mode = flags.text("mode", "conv");
  if (!is_one_of(mode, "conv trans")) throw Malformed("unknown mode " + excerpt(mode));
  const Op op = mode == "trans" ? Op::deconv : Op::conv;
  Index passes = flags.size("forw", 0);
  if (passes > 7) throw Malformed("forw must be from 0 to 7");
  if (passes == 0) passes = type == "s8" ? 1 : 7;

  for (const Direction direction : {Direction::fwd, Direction::bwd_data, Direction::bwd_weights}) {
    if ((passes >> static_cast<int>(direction) & 1) == 0) continue;
    collection.attempt(1, location, [&] {
      if (flags.number("pad_val", 0) != 0) throw Unsupported("pad_val is not 0");
      Draft draft;
      draft.set("op", name(op))
          .set("dir", name(direction))
          .set("batch", flags.size("batchsize", 100));
      draft.set("ic", flags.size("in_channels", 3)).set("oc", flags.size("out_channels", 32));
      draft.set("groups", flags.number("group_count", 1) < 1 ? 1 : flags.size("group_count", 1));
      draft.set_types(type, type, type == "s8" ? "s32" : type);
      if (flags.is_on("bias")) draft.set("bias", type == "s8" ? "f32" : type);
      set_axes(draft, flags, op);
      set_layouts(draft, flags);
      set_casts(draft, flags, direction, type);
      if (type == "f16") set_alternate_f16(draft, direction, context.alternate_f16);
      if (context.is_logged && op == Op::deconv) {
        draft.notes.emplace_back(
            "MIOpen may log a transposed convolution without its output padding, and with -k "
            "for one group; it is read as logged");
      }
      collection.add(std::move(draft), location);
    });
  }
}

// Column-major memory, read by rows, is the product of the same matrices the other way round.
Draft gemm(const std::string& type, const Arguments& flags) {
  const bool swap = flags.is_on("isColMajor");
  Draft draft;
  draft.set("op", "gemm")
      .set("batch", flags.size("batch_count", 1))
      .set("k", flags.size("a_w", 256));
  draft.set(swap ? "n" : "m", flags.size("a_h", 256)).set(swap ? "m" : "n", flags.size("b_w", 256));
  draft.set(swap ? "trans_b" : "trans_a", flags.size("transA", 0) != 0);
  draft.set(swap ? "trans_a" : "trans_b", flags.size("transB", 0) != 0);
  draft.fields.set("alpha", Value::of_real(flags.number("alpha", 1)));
  draft.fields.set("beta", Value::of_real(flags.number("beta", 0)));
  draft.set_types(type, type, type);
  return draft;
}

bool stops_early(std::string_view call) {
  return stops_before(call, "-n -c -H -W -k -y -x -p -q -u -v -l -j ", "-F ") ||
         stops_before(call, "-n -c --in_d -H -W -k --fil_d ", "-F ");
}

std::optional<Call> find_call(std::string_view line) {
  if (const auto command = from_program(line, kProgram)) {
    std::string text(contains(line, kLogLabel) ? kLogLabel : "");
    if (const std::size_t at = line.find(kAlternateF16); at != line.npos)
      text += line.substr(at, kAlternateF16.size() + 1);
    // Older releases log no -F.
    const bool is_cut =
        text.starts_with(kLogLabel) && !contains(*command, " -t ") && stops_early(*command);
    return Call{.text = text.append(*command), .is_cut = is_cut};
  }
  const std::size_t end = line.find_first_of(" \t");
  if (end == line.npos || !without_indent(line.substr(end)).starts_with('-') ||
      !is_one_of(line.substr(0, end),
                 "conv convfp16 convbfp16 convint8 convfp8 convbfp8 gemm gemmfp16")) {
    return std::nullopt;
  }
  return Call{std::string(line)};
}

void read_call(std::string_view call, const Location& location, Collection& collection) {
  Context context{call.starts_with(kLogLabel)};
  if (context.is_logged) call.remove_prefix(kLogLabel.size());
  if (call.starts_with(kAlternateF16) && call.size() > kAlternateF16.size()) {
    context.alternate_f16 = call[kAlternateF16.size()] != '0';
    call.remove_prefix(kAlternateF16.size() + 1);
  }
  for (Words& words : runs_of(kProgram, call)) {
    if (words.empty()) continue;
    const std::string operation = lower_case(words[0]);
    const FlagList& flags = operation.starts_with("gemm") ? kGemmFlags : kConvolutionFlags;
    if (words.size() > 1 && !words[1].starts_with('-') && !has_flag(words, flags))
      continue;  // Prose.
    // The driver reads only the first letter after a single dash.
    for (std::size_t i = 1; i < words.size(); i += contains(words[i], "=") ? 1 : 2) {
      if (words[i].size() > 2 && words[i][0] == '-' && words[i][1] != '-') words[i].resize(2);
    }
    if (operation.starts_with("conv")) {
      add_convolution(type_of(operation.substr(4)), read_flags(words, 1, flags), context, location,
                      collection);
    } else if (operation.starts_with("gemm")) {
      collection.add(gemm(type_of(operation.substr(4)), read_flags(words, 1, flags)), location);
    } else if (operation.starts_with("cbainfer")) {
      collection.skip("MIOpenDriver's fused operation CBAInfer is not read", 1, location);
    }
  }
}

bool looks_cut(std::string_view call) {
  return call.starts_with(kLogLabel) ? stops_before(call, "", "-t ") : stops_early(call);
}

}  // namespace

LineFormat miopen_lines() { return {find_call, read_call, looks_cut}; }

}  // namespace assay::importing
