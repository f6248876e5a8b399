#include <gtest/gtest.h>

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "assay/plugin.hpp"
#include "harness/abi/bridge.h"
#include "harness/suites/suite.h"
#include "problems/ops/signature.h"

namespace assay {
namespace {

Problem parse(const std::string& text) { return load_cases({.problems = {text}}).at(0).problem; }

// Between them, every key away from its default.
const std::vector<std::string> kProblems = {
    "{op: conv, ic: 1, oc: 1, input: 1, kernel: 1}",
    R"({op: conv, batch: 0, groups: 2, ic: 4, oc: 6, input: [9, 8, 7], kernel: [3, 2, 1],
        stride: [1, 2, 3], dilation: [2, 1, 1], pad_begin: [0, 1, 4], pad_end: 2,
        layout: groups_first, wei_layout: channels_last, dtype: "bf16:f16:f8_e5m2", bias: f16,
        compute: "tf32:bf16", math: fast, rounding: stochastic, deterministic: false,
        constant_weights: false})",
    R"({op: deconv, dir: bwd_data, ic: 2, oc: 3, input: 5, kernel: 3, stride: 2, output_padding: 1,
        post_ops: [relu, abs, tanh, sigmoid, swish, hardswish, gelu_erf, gelu_tanh, {elu: 0.1},
                   {leaky_relu: -3}, {clip: [-1e30, 6]}, {linear: [1e-40, 2]},
                   {sum: {scale: 0.3, dtype: s32}}, {add: scalar}, {sub: channel}, {mul: full},
                   {max: full}, {min: channel}]})",
    "{op: ip, dir: bwd_weights, batch: 3, ic: 2, oc: 5, bias: true}",
    R"({op: ip, ic: 2, oc: 5, input: [2, 3], layout: channels_first, dtype: "u8:s8:s32",
        scales: {src: 0.1, wei: channel, dst: tensor},
        zero_points: {src: tensor, wei: channel, dst: -7}})",
    R"({op: gemm, batch: 3, m: 2, n: 5000000000, k: 0, trans_a: true, trans_b: true, order: col,
        lda: 7, ldb: 5000000001, ldc: 9, stride_a: 0, stride_c: 0, alpha: 0.1, beta: -2.5})",
    "{op: qlinearconv, ic: 2, oc: 2, input: [4, 5], kernel: 2, auto_pad: same_lower, bias: true}"};

TEST(Bridge, EveryProblemSurvivesTheRoundTrip) {
  for (const std::string& text : kProblems) {
    const Problem problem = parse(text);
    EXPECT_TRUE(from_abi(*AbiProblem(problem).get()) == problem) << text;
  }
}

TEST(Bridge, TensorsAreTheSignatureInOrder) {
  for (const std::string& text : kProblems) {
    const Signature specs = signature(parse(text));
    const AbiProblem given(parse(text));
    ASSERT_EQ(given.get()->tensor_count, specs.size());
    plugin::Problem problem(*given.get());
    for (std::size_t index = 0; index < specs.size(); ++index) {
      const plugin::Tensor tensor = problem.tensor(specs[index].name);
      EXPECT_EQ(tensor.index, index);
      EXPECT_EQ(plugin::type_name(tensor.type), name(specs[index].type));
      EXPECT_EQ((View{tensor.shape, tensor.strides}), specs[index].view);
      EXPECT_EQ(static_cast<Index>(tensor.bytes), specs[index].bytes());
      EXPECT_EQ(tensor.constant, specs[index].constant);
    }
  }
}

struct Scripted : plugin::Plan {
  static inline std::function<void(plugin::Problem&)> script;

  Scripted(plugin::Problem& problem, const plugin::Options& /*options*/) { script(problem); }
  void run(const plugin::Call& /*call*/) const {}
};

// "ok", "declined: why" or "failed: why".
std::string create(const std::string& text, const std::function<void(plugin::Problem&)>& script) {
  Scripted::script = script;
  const AssayBackend backend = plugin::make_backend<Scripted>("scripted");
  const AbiProblem problem(parse(text));
  const AssayOptions options{sizeof(AssayOptions), 1, "", ""};
  AssayPlanInfo info{.size = sizeof(AssayPlanInfo)};
  AssayText message{};
  const AssayStatus status = backend.create(problem.get(), &options, &info, &message);
  if (status != ASSAY_OK) {
    return (status == ASSAY_DECLINED ? "declined: " : "failed: ") + std::string(message.text);
  }
  backend.destroy(info.plan);
  return "ok";
}

void read_plain_product(plugin::Problem& problem) {
  problem.op();
  problem.tensor<const float>("src");
  problem.tensor<const float>("wei");
  problem.tensor<float>("dst");
}

const std::string kConv = "{op: conv, ic: 2, oc: 2, input: [5, 5], kernel: 1";
const std::string kGemm = "{op: gemm, m: 2, n: 2, k: 2";

TEST(Wrapper, AcceptsWhatTheTensorsDescribeAndWhatOnlyPermits) {
  for (const std::string& text :
       {kConv + ", batch: 3, groups: 2, layout: nchw, stride: 1, math: fast, compute: bf16}",
        kGemm + ", trans_a: true, order: col, ldc: 9, deterministic: false}"}) {
    EXPECT_EQ(create(text, read_plain_product), "ok") << text;
  }
}

TEST(Wrapper, DeclinesWhatWasNeverRead) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {kConv + ", stride: [1, 2]}", "attribute stride"},
      {kConv + ", dilation: 2}", "attribute dilation"},
      {kConv + ", pad_end: 1}", "attribute pad_end"},
      {kConv + ", post_ops: [relu]}", "attribute post_ops"},
      {kConv + ", scales: {wei: channel}}", "attribute wei_scale"},
      {kConv + ", scales: {src: 2}}", "tensor src_scale"},
      {kConv + ", bias: true}", "tensor bias"},
      {kGemm + ", alpha: 2}", "attribute alpha"},
      {kGemm + ", beta: 1}", "attribute beta"},
      {kGemm + ", batch: 2, stride_a: 0, stride_b: 0, stride_c: 0}", "attribute batch"}};
  for (const auto& [text, unread] : cases) {
    EXPECT_EQ(create(text, read_plain_product), "declined: the plug-in never read " + unread);
  }
  EXPECT_EQ(create(kGemm + "}", [](auto&) {}), "declined: the plug-in never read the operator");
}

// A kernel that knows every attribute and tensor but those of the extensions.
void read_all_but_extensions(plugin::Problem& problem) {
  problem.op();
  for (const char* name : {"src", "wei", "dst", "diff_dst", "diff_wei", "bias", "post0",
                           "src_scale", "wei_scale", "src_zero_point", "dir", "dtype", "layout",
                           "post_ops", "post0_broadcast", "post0_dtype", "constant_weights"}) {
    problem.find_tensor(name);
    problem.find_attribute(name);
  }
}

TEST(Wrapper, EveryExtensionHasAnAttributeThatMustBeRead) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {kGemm + ", dtype: 's8:s4:f32'}", "wei_type"},
      {kGemm + ", dtype: 'f32:s8:f32'}", "wei_type"},
      {kGemm + ", scales: {src: {dtype: f16}}}", "src_scale_type"},
      {kGemm + ", scales: {wei: {per: {k: 1}}}}", "wei_scale_blocks"},
      {kGemm + ", bias: {per: {m: 1}}}", "bias_blocks"},
      {kConv + ", dtype: u8, zero_points: {src: channel}}", "src_zero_point_blocks"},
      {kGemm + ", row_groups: [1, 1]}", "row_groups"},
      {kGemm + ", post_ops: [{swish: 2}]}", "post0_kind"},
      {kGemm + ", post_ops: [{sum: {zero_point: 2}}]}", "post0_zero_point"},
      {kGemm + ", pre_ops: {wei: [relu]}}", "wei_pre_ops"},
      {kConv + ", dir: bwd_weights, post_ops: [{sum: 1}]}", "accumulates"},
      {kConv + ", layout: 'nchw:nhwc'}", "strides"},
      {kConv + ", constant_quantisation: false}", "constant_quantisation"}};
  std::set<Extension> seen;
  const AssayBackend old{.size = offsetof(AssayBackend, device) + sizeof(void*)};
  for (const auto& [text, unread] : cases) {
    EXPECT_EQ(create(text, read_all_but_extensions),
              "declined: the plug-in never read attribute " + unread);
    const Problem problem = parse(text);
    EXPECT_TRUE(too_new_for(old, problem)) << text;
    EXPECT_THROW(from_abi(*AbiProblem(problem).get()), plugin::Declined) << text;
    EXPECT_TRUE(from_abi(*AbiProblem(problem).get(), all_extensions()) == problem) << text;
    for (const Extension used : extensions_of(problem)) seen.insert(used);
  }
  EXPECT_EQ(seen.size(), all_extensions().size());
  EXPECT_FALSE(too_new_for(old, parse(kConv + "}")));
}

TEST(Wrapper, DeclinesAnUnreadChoiceWithinAPostOp) {
  const auto read_kind = [](plugin::Problem& problem) {
    read_plain_product(problem);
    EXPECT_EQ(problem.integer("post_ops"), 1);
    EXPECT_EQ(problem.text("post0"), "sum");
    EXPECT_EQ(problem.real("post0"), 0.5);
  };
  EXPECT_EQ(create(kGemm + ", post_ops: [{sum: 0.5}]}", read_kind), "ok");
  EXPECT_EQ(create(kGemm + ", post_ops: [{sum: {scale: 0.5, dtype: s32}}]}", read_kind),
            "declined: the plug-in never read attribute post0_dtype");
}

TEST(Wrapper, AnOperandInAShortFormNeedsOnlyItsBroadcastRead) {
  for (const std::string form : {"scalar", "channel", "full"}) {
    const auto read_step = [&](plugin::Problem& problem) {
      read_plain_product(problem);
      EXPECT_EQ(problem.integer("post_ops"), 1);
      EXPECT_EQ(problem.text("post0"), "add");
      EXPECT_EQ(problem.text("post0_broadcast"), form);
      problem.tensor("post0");
    };
    EXPECT_EQ(create(kGemm + ", post_ops: [{add: " + form + "}]}", read_step), "ok") << form;
  }
}

TEST(Wrapper, TurnsExceptionsIntoStatuses) {
  EXPECT_EQ(create(kGemm + ", dtype: bf16}", read_plain_product), "declined: src must be f32");
  EXPECT_EQ(create(kGemm + "}", [](auto&) { throw std::runtime_error("no"); }), "failed: no");
  EXPECT_TRUE(create(kGemm + "}", [](auto&) { throw 1; }).starts_with("failed: "));
  EXPECT_EQ(create(kGemm + "}", [](auto&) { throw plugin::Declined(std::string(900, 'x')); }),
            "declined: " + std::string(ASSAY_TEXT_SIZE - 1, 'x'));
}

}  // namespace
}  // namespace assay
