#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "problems/ops/signature.h"
#include "problems/ops/testing.h"

namespace assay {
namespace {

std::string conv(const std::string& more) {
  return "{op: conv, ic: 4, oc: 6, input: [7, 5], kernel: 3, " + more + "}";
}
std::string gemm(const std::string& more) { return "{op: gemm, m: 2, n: 3, k: 4, " + more + "}"; }

TEST(Problem, BothWrittenFormsParseBackToTheSameProblem) {
  for (const std::string line :
       {"{op: conv, ic: 3, oc: 64, input: [224, 224], kernel: 7, stride: 2, pad: 3}",
        "{op: conv, dir: bwd_weights, batch: 0, groups: 2, ic: 4, oc: 2, input: [5, 6, 7], kernel: "
        "[1, 2, 3], dilation: 2, pad_end: [0, 1, 9], layout: groups_first, wei_layout: "
        "channels_last, bias: bf16}",
        "{op: deconv, dir: bwd_data, ic: 1, oc: 1, input: [4], kernel: 2, stride: 3, "
        "output_padding: 2, dtype: \"f16:f8_e5m2:bf16\", post_ops: [swish, {sum: {scale: 0.1, "
        "dtype: bf16}}, {clip: [-1, 6]}, {mul: full}], compute: \"tf32:bf16\", math: fast, "
        "rounding: stochastic, deterministic: false, constant_weights: false}",
        "{op: ip, batch: 3, ic: 2, oc: 5, input: [2, 2], dtype: \"s8:u8:f32\", bias: true, scales: "
        "{src: 0.3, wei: channel}, zero_points: {wei: 255, dst: -1000}}",
        "{op: gemm, batch: 2, m: 3, n: 4, k: 0, trans_b: true, order: col, lda: 9, stride_b: 0, "
        "stride_c: 0, alpha: -0.5, beta: 1e-07, constant_weights: true}",
        "{op: gemm, m: 5, n: 3, k: 70, row_groups: [2, 0, 3], dtype: \"f16:u4:f16\", bias: {dtype: "
        "f32, per: {batch: 1, n: 1}}, pre_ops: {src: [square]}, post_ops: [{swish: 1.5}, "
        "{hardswish: "
        "[1, 2]}, {ge: {dtype: u8, per: full}}, {sum: {scale: 1, zero_point: 3}}], scales: {wei: "
        "{dtype: e8m0, per: {k: 32, n: 1}}, dst: channel}, zero_points: {wei: {dtype: u4, per: "
        "tensor}}, constant_weights: true, constant_quantisation: false}",
        "{op: conv, dir: bwd_data, ic: 2, oc: 2, input: [3, 3], kernel: 1, layout: "
        "\"channels_first:channels_last\", strides: {wei: [0, 9, 1, 0, 0]}, pre_ops: {diff_dst: "
        "[relu]}, post_ops: [{div: {dtype: f32, per: {ic: 2, spatial: [0, 2]}}}]}",
        "{op: qlinearconv, ic: 2, oc: 2, input: [3], kernel: 1, bias: true, scales: {dst: 1}, "
        "zero_points: {src: 0, wei: channel}}"}) {
    const Problem problem = problem_from(line);
    EXPECT_EQ(to_string(problem), line);
    EXPECT_EQ(parse_problem(full_fields(problem)), problem) << line;
  }
}

TEST(Problem, TakesValuesAsPeopleTypeThem) {
  EXPECT_EQ(problem_from("{op: Conv, ic: 010, oc: +2, input: 8x8, kernel: 3X1, layout: NCHW, "
                         "dtype: FP16, bias: Yes}"),
            problem_from("{op: conv, ic: 10, oc: 2, input: [8, 8], kernel: [3, 1], layout: "
                         "channels_first, dtype: f16, bias: true}"));
}

TEST(Problem, AutoPadPutsTheOddElementWhereOnnxDoes) {
  const auto pads = [](const std::string& op, const std::string& more) {
    const Problem problem =
        problem_from("{op: " + op + ", ic: 1, oc: 1, input: [6], stride: 2, " + more + "}");
    const ConvAxis axis = std::get<Convolution>(problem.geometry).axes[0];
    return Dims{axis.pad_begin, axis.pad_end, output_extent(problem.op, axis)};
  };
  EXPECT_EQ(pads("conv", "kernel: 3, auto_pad: same_upper"), (Dims{0, 1, 3}));
  EXPECT_EQ(pads("conv", "kernel: 3, auto_pad: same_lower"), (Dims{1, 0, 3}));
  EXPECT_EQ(pads("conv", "kernel: 3, auto_pad: valid"), (Dims{0, 0, 2}));
  EXPECT_EQ(pads("conv", "kernel: 7"), (Dims{0, 0, 0}));
  EXPECT_EQ(pads("deconv", "kernel: 3, auto_pad: same_upper"), (Dims{0, 1, 12}));
  EXPECT_EQ(pads("deconv", "kernel: 1, auto_pad: same_lower"), (Dims{0, 0, 12}));
}

TEST(Problem, AnErrorNamesTheKeyAndTheCure) {
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {conv("strde: 2"), "strde", "did you mean 'stride'"},
      {conv("stride: 0"), "stride", "at least 1"},
      {conv("stride: 1.5"), "stride", "whole number"},
      {conv("stride: [1, 1, 1]"), "stride", "one for each axis"},
      {conv("dilation: 9"), "kernel", "add padding"},
      {conv("groups: 4"), "groups", "must divide"},
      {conv("pad: 1, pad_end: 1"), "pad_end", "keep one"},
      {conv("dtype: u8:f32:f32"), "dtype", "both float"},
      {gemm("dtype: f16:f16:u4"), "dtype", "the output is u4"},
      {gemm("dtype: e8m0:f16:f16"), "dtype", "an input is e8m0"},
      {gemm("scales: {wei: {dtype: u8}}"), "scales", "f8_e5m2 or e8m0"},
      {gemm("scales: {wei: {per: {m: 1}}}"), "scales", "name batch, k or n"},
      {gemm("scales: {wei: {per: {k: 0}}}"), "scales", "at least 1"},
      {gemm("dtype: f16:u4:f16, zero_points: {wei: {dtype: f16}}"), "zero_points", "s4 or u4"},
      {gemm("bias: {dtype: s4}"), "bias", "u8 or s32"},
      {gemm("row_groups: [1, 2]"), "row_groups", "add up to 3, but m is 2"},
      {gemm("row_groups: [1, 1], batch: 2"), "batch", "remove batch"},
      {gemm("pre_ops: {src: [{add: full}]}"), "pre_ops", "has an operand"},
      {gemm("pre_ops: {dst: [relu]}"), "pre_ops", "are src and wei"},
      {gemm("preset: awq, pre_ops: {wei: [relu]}"), "pre_ops", "float inputs"},
      {gemm("post_ops: [{soft_relu: 0}]"), "post_ops", "use 1"},
      {conv("scales: {wei: {per: {ic: 2}}}"), "scales", "only gemm and ip"},
      {conv("groups: 2, post_ops: [{add: {per: {oc: 2}}}]"), "post_ops", "straddle"},
      {conv("strides: {src: [1, 2]}"), "strides", "give 5"},
      {conv("strides: {dst: [1, 1, 1, 1, 1]}"), "strides", "overlaps itself"},
      {"{op: gemm, m: 1, m: 2}", "op", "given twice"},
      {"{op: gemm, m: [1", "op", "the text ends"},
      {conv("dtype: s8, dir: bwd_data"), "dtype", "fwd only"},
      {conv("dtype: u8, zero_points: {src: 256}"), "zero_points", "0 to 255"},
      {conv("zero_points: {src: 1}"), "zero_points", "float input"},
      {conv("scales: {src: channel}"), "scales", "only wei"},
      {conv("post_ops: [clip]"), "post_ops", "{clip: [0, 6]}"},
      {conv("post_ops: [{sum: {dtype: u8}}]"), "post_ops", "same size"},
      {conv("post_ops: [relu], dir: bwd_weights"), "post_ops", "remove"},
      {conv("batch: 4611686018427387904"), "op", "overflow"},
      {conv("pad: 9223372036854775807"), "op", "overflow"},
      {conv("batch: 99999999999999999999"), "batch", "64 bits"},
      {gemm("lda: 3"), "lda", "less than the 4"},
      {gemm("batch: 2, stride_c: 5"), "stride_c", "at least 6"},
      {gemm("ldc: 9223372036854775807"), "op", "overflow"},
      {gemm("alpha: inf"), "alpha", "finite"},
      {"{op: ip, ic: 1}", "oc", "needs the key"},
      {"{ic: 1}", "op", "missing"}};
  for (const auto& [line, key, cure] : cases) {
    try {
      problem_from(line);
      ADD_FAILURE() << "accepted " << line;
    } catch (const ProblemError& error) {
      EXPECT_EQ(error.key(), key) << line;
      EXPECT_NE(std::string(error.what()).find(cure), std::string::npos) << error.what();
    }
  }
}

TEST(Problem, TheOneLineFormMayBeJsonOrPastedFromASuite) {
  const Problem problem = problem_from(gemm("dtype: u8:s8:s32"));
  for (const char* line : {R"({"op":"gemm","m":2,"n":3,"k":4,"dtype":"u8:s8:s32"})",
                           "- {name: 'it''s, {mine}', op: gemm, m: 2, n: 3, k: 4,\r\n"
                           "   dtype: 'u8:s8:s32',}  # A remark",
                           "op: gemm, m: 2, n: 3, k: 4, dtype: u8:s8:s32"}) {
    EXPECT_EQ(parse_problem(line), problem) << line;
  }
}

TEST(Problem, APresetStandsForItsKeysAndYieldsToThem) {
  EXPECT_EQ(
      problem_from(gemm("preset: awq, dtype: bf16:u4:f32")),
      problem_from(gemm("dtype: bf16:u4:f32, scales: {wei: {dtype: f16, per: {k: 128, n: 1}}},"
                        "zero_points: {wei: {dtype: u4, per: {k: 128, n: 1}}}")));
  EXPECT_EQ(problem_from("{op: ip, ic: 4, oc: 4, preset: q4_0}"),
            problem_from("{op: ip, ic: 4, oc: 4, dtype: s8:s4:f32, scales: {src: {dtype: f16, per: "
                         "{batch: 1, ic: 32}}, wei: {dtype: f16, per: {oc: 1, ic: 32}}}}"));
}

TEST(Problem, OneBuiltByHandHasASuitesDefaults) {
  const Problem parsed = problem_from("{op: gemm, batch: 2, m: 2, n: 2, k: 3}");
  const Problem designated{.op = Op::gemm, .geometry = Gemm{.batch = 2, .m = 2, .n = 2, .k = 3}};
  Gemm sizes;
  sizes.batch = sizes.m = sizes.n = 2;
  sizes.k = 3;
  Problem assigned;
  assigned.op = Op::gemm;
  assigned.geometry = sizes;
  for (const Problem& problem : {designated, assigned}) {
    validate(problem);
    EXPECT_EQ(problem, parsed);
    EXPECT_EQ(full_fields(problem), full_fields(parsed));
    EXPECT_EQ(main_views(problem).src.strides, (Dims{6, 3, 1}));
    EXPECT_FALSE(signature(problem)[kSecondFactor].constant);
  }
  EXPECT_TRUE((Problem{.op = Op::conv, .geometry = Convolution{.axes = {{}}}}.constant_weights));
}

TEST(Signature, ASideTensorHasOneValueForEachBlock) {
  const Signature grouped = signature(problem_from(
      "{op: gemm, m: 2, n: 3, k: 70, row_groups: [2, 0], dtype: f16:s4:f16, scales: {wei: {per: "
      "{batch: 1, k: 32}}}}"));
  EXPECT_EQ(grouped[kSecondFactor].bytes(), 210);
  EXPECT_EQ(grouped[3].file_shape, (Dims{2, 3, 1}));
  EXPECT_EQ(grouped[3].beside->offset({1, 69, 2}), 5);
  EXPECT_EQ(grouped[4].name, "row_offsets");

  const TensorSpec operand = signature(
      problem_from(conv("groups: 2, post_ops: [{add: {per: {oc: 3, spatial: [2, 0]}}}]")))[3];
  EXPECT_EQ(operand.file_shape, (Dims{1, 2, 3, 1}));
  EXPECT_EQ(operand.view.shape, (Dims{1, 2, 1, 3, 1}));
  EXPECT_EQ(operand.beside->offset({0, 1, 2, 4, 2}), offset_of(operand.view, 5));
}

TEST(Signature, LayoutsAreStrides) {
  const auto views = [](const std::string& more) {
    return main_views(problem_from(conv("batch: 3, groups: 2, " + more)));
  };
  EXPECT_EQ(views("layout: channels_last").src, (View{{3, 2, 2, 7, 5}, {140, 2, 1, 20, 4}}));
  EXPECT_EQ(views("layout: channels_first").src.strides, (Dims{140, 70, 35, 5, 1}));
  EXPECT_EQ(views("layout: groups_first").src.strides, (Dims{70, 210, 1, 10, 2}));
  EXPECT_EQ(views("wei_layout: channels_last").wei, (View{{2, 3, 2, 3, 3}, {54, 18, 1, 6, 2}}));
  EXPECT_EQ(
      main_views(problem_from(gemm("batch: 5, order: col, trans_a: true, lda: 9, stride_a: 0")))
          .src,
      (View{{1, 2, 4}, {0, 9, 1}}));
}

TEST(Signature, NamesFollowTheDirection) {
  const auto names = [](const std::string& more) {
    std::string text;
    for (const TensorSpec& tensor : signature(problem_from(conv("bias: true, " + more))))
      text += tensor.name + " ";
    return text;
  };
  EXPECT_EQ(names("post_ops: [relu, {add: full}], scales: {wei: channel}"),
            "src wei dst bias wei_scale post1 ");
  EXPECT_EQ(names("dir: bwd_data"), "diff_dst wei diff_src ");
  EXPECT_EQ(names("dir: bwd_weights"), "src diff_dst diff_wei diff_bias ");
}

TEST(Signature, WorkCountsTheDirectMethod) {
  EXPECT_EQ(work(problem_from(conv("batch: 2, groups: 2, pad: 1"))).multiply_adds,
            2 * 6 * 35 * 2 * 9);
  EXPECT_EQ(
      work(problem_from("{op: deconv, ic: 2, oc: 3, input: [4], kernel: 5, stride: 2}")).flops(),
      240);
  EXPECT_EQ(work(problem_from(gemm("dtype: bf16"))).bytes, 2 * (8 + 12 + 6));
}

TEST(Value, QuotesTextThatYamlWouldMisread) {
  EXPECT_EQ(to_flow(Value::of_list({Value::of_text("a.b-1"), Value::of_text("No"),
                                    Value::of_text("1"), Value::of_text("x: \"\n")})),
            R"([a.b-1, "No", "1", "x: \"\x0a"])");
}

}  // namespace
}  // namespace assay
