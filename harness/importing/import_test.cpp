// What all formats share: encodings, errors, limits, the suite written, and the way back.
#include <gtest/gtest.h>

#include "harness/importing/export.h"
#include "harness/importing/suite_writer.h"
#include "harness/importing/testing.h"
#include "harness/suites/suite.h"

namespace assay::importing {
namespace {

testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (contains(text, part)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in: " << text;
}

std::string refusal(const std::string& text, Format format = Format::benchdnn_conv) {
  return error_of([&] { imported(text, format); });
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

std::string utf16(const std::u16string& text) {
  return {reinterpret_cast<const char*>(text.data()), 2 * text.size()};
}

TEST(Import, ReadsTextHoweverItWasSaved) {
  const Texts expected = contents(*imported("--dt=bf16\nic3oc4\n"));
  for (const std::string& text : Texts{"\xef\xbb\xbf--dt=bf16\r\nic3oc4n\"caf\xc3\xa9\"\r\n",
                                       "--DT=BFloat16\rIC3OC4N\"caf\xe9\"",
                                       "--dt=bf16\xc2\xa0ic3\\\n# between\n\toc4n\"caf\xc3\xa9\"",
                                       utf16(u"\ufeff--dt=bf16\r\nic3oc4n\"café\"\r\n")}) {
    const auto collection = imported(text);
    EXPECT_EQ(contents(*collection), expected);
    EXPECT_EQ(collection->problems().at(0).name, "café");
  }
}

TEST(Import, ABlockMayEndAnywhere) {
  constexpr std::size_t kBlock = 1 << 20;
  const std::u16string pair = u"#" + std::u16string(kBlock / 2 - 2, u' ') + u"\U0001F600\nic3oc4";
  EXPECT_EQ(imported(utf16(pair), Format::benchdnn_ip)->problems().size(), 1U);
  EXPECT_TRUE(has(refusal(std::string(kBlock - 1, '#') + "\r\nbad"), "in:2:"));
}

TEST(Import, BadInputNamesTheLineAndTheCause) {
  EXPECT_TRUE(has(refusal("\n--atr-post-ops=relu"),
                  "in:2: unknown option '--atr-post-ops'; did you mean 'attr-post-ops'?"));
  EXPECT_TRUE(has(refusal("--dir=FWD\nic1iw1oc1kw1"), "in:1: --dir is 'fwd'"));
  EXPECT_TRUE(has(refusal("--dt f32"), "write --dt=VALUE"));
  EXPECT_TRUE(has(refusal("--batch=absent"), "'absent' is neither beside"));
  EXPECT_TRUE(has(refusal("--match=("), "not a regular expression"));
  for (const char* word :
       {"_ic1iw1oc1kw1", "ic1__iw1oc1kw1", "ic1iw-1oc1kw1", "iw1oc1kw1", "ic1oc1", "ic1iw1oc1",
        "ic1oc1id2kd1iw2kw1", "ic1oc1iw1kw9", "ic1oc1iw1kw1sw0"}) {
    EXPECT_TRUE(has(refusal(word), std::string("in:1: in the descriptor '") + word));
  }
  EXPECT_TRUE(has(refusal("2x3:4x5", Format::automatic), "cannot be multiplied"));
  EXPECT_TRUE(has(refusal("ic1iw1oc1kw1", Format::automatic), "--from benchdnn-deconv"));
  EXPECT_TRUE(
      has(refusal("- { function: matmul, M: 1, M: 2 }", Format::rocblas), "duplicate key 'M'"));
  EXPECT_TRUE(has(refusal("\x1f\x8b\x08"), "zcat"));
}

TEST(Import, RefusalsNameTheLimit) {
  const std::string list = repeated("1,", 200) + "1";
  EXPECT_TRUE(
      has(refusal("--mb=" + list + " --bia_mask=" + list + " --stag=" + list + " ic1iw1oc1kw1"),
          "limit of 1000000 combinations"));
  EXPECT_TRUE(has(refusal(std::string(20 << 20, 'x'), Format::miopen), "limit of 16 MiB"));
  EXPECT_TRUE(has(refusal(std::string(5000, 'x')), "limit of 4096 bytes"));
  EXPECT_TRUE(has(refusal("conv " + repeated("-n 1 ", 20000), Format::miopen), "limit of 64 KiB"));
  EXPECT_TRUE(has(refusal("ic99999999999999999999"), "limit of 2^48"));
  EXPECT_TRUE(
      has(refusal("Tests:\n- {function: gemm, M: 1..9999, N: 1..9999}", Format::rocblas), "limit"));

  const ScratchFolder folder;
  const auto refusal_of = [&](const std::string& name) {
    return refusal("--batch=" + folder.path(name));
  };
  folder.write("a", "--batch=b");
  folder.write("b", "--batch=./a");
  EXPECT_TRUE(has(refusal_of("a"), "a cycle that would pass any limit"));
  for (int i = 0; i < 40; ++i)
    folder.write(std::to_string(i), repeated("--batch=" + std::to_string(i + 1) + " ", 2));
  folder.write("40", "");
  EXPECT_TRUE(has(refusal_of("0"), "depth limit of 32"));
  EXPECT_TRUE(has(refusal_of("15"), "limit of 20000 times"));
}

TEST(Import, APatternWithNestedRepeatsEnds) {
  EXPECT_TRUE(imported("--match=(.*)*(.*)*x ic1oc1n" + std::string(60, 'a'))->problems().empty());
}

TEST(Import, TheSuiteReadsBackAsWhatWasImported) {
  const auto collection = imported(
      "--dt=bf16 --stag=aBx16b ic3oc4n\"x:{y},#\x01'*2\" ic5ih2oc6 ic3oc4n\"later\" --dt=f64 "
      "ic1oc1");
  const ScratchFolder folder;
  write_suite(*collection, folder.path("suite.yaml"));
  const std::vector<Case> cases = load_cases({.suites = {folder.path("suite.yaml")}});
  ASSERT_EQ(cases.size(), 2U);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(cases[i].problem, collection->problems()[i].problem);
    EXPECT_EQ(cases[i].name, collection->problems()[i].name);
  }
  EXPECT_EQ(cases[0].count, 3);
  const std::string text = suite_text(*collection, "");
  EXPECT_TRUE(has(text, "defaults: {op: ip, batch: 2, dtype: bf16, bias: true}\n"));
  EXPECT_TRUE(has(text, "  - {ic: 5, oc: 6, input: [2, 2]}\n"));
  EXPECT_TRUE(has(text, "1  there is no type 'f64' (first at in:1)"));
  EXPECT_TRUE(has(text, std::string("4  ") + kOtherLayout));
}

TEST(Import, SumsInF16ComeWithTheirContract) {
  const std::string call = "rocblas-bench -f gemm_ex -r f16_r --compute_type ";
  const auto collection = imported(call + "f16_r\n" + call + "f32_r\n");
  ASSERT_EQ(collection->problems().size(), 2U);
  EXPECT_EQ(collection->problems()[1].name, "");
  EXPECT_TRUE(has(suite_text(*collection, ""),
                  "contracts:\n  - {match: {name: [f16-sums]}, sum_bits: 11}\n"));
  const ScratchFolder folder;
  write_suite(*collection, folder.path("suite.yaml"));
  EXPECT_EQ(load_cases({.suites = {folder.path("suite.yaml")}}).at(0).name, "f16-sums");
}

TEST(Import, KnowsTheFilesThatItsInputsInclude) {
  const ScratchFolder folder;
  const std::string shapes = folder.write("shapes", "ic3oc4");
  EXPECT_TRUE(imported("--batch=" + shapes)->files.contains(shapes));
}

std::string command(Exported (*convert)(const Problem&), const std::string& problem) {
  std::string line;
  try {
    for (const std::string& word : convert(problem_from(problem)).words)
      line += (line.empty() ? "" : " ") + word;
  } catch (const Unsupported& error) {
    return error.what();
  }
  return line;
}

TEST(Export, SpellsTheOtherToolsCommands) {
  const std::string layer =
      "{op: conv, batch: 2, ic: 3, oc: 8, input: 9x7, kernel: 3, dilation: 2x1, pad: 1, layout: "
      "nchw, bias: true}";
  EXPECT_EQ(command(to_benchdnn, layer),
            "benchdnn --conv --dt=f32:f32:f32 --dir=FWD_B --stag=abx --dtag=abx "
            "mb2_ic3oc8_ih9oh7kh3sh1dh1ph1_iw7ow7kw3sw1dw0pw1");
  EXPECT_EQ(command(to_miopen, layer),
            "MIOpenDriver conv -n 2 -c 3 -k 8 -g 1 -H 9 -y 3 -p 1 -u 1 -l 2 -W 7 -x 3 -q 1 -v 1 -j "
            "1 -m conv -b 1 -F 1 -V 1");
  EXPECT_TRUE(
      has(command(to_benchdnn, "{op: gemm, m: 2, n: 3, k: 4, alpha: 2, beta: 3, post_ops: [relu]}"),
          "--attr-scales=src:common:2 --attr-post-ops=sum:3+relu 2x4:4x3"));
}

TEST(Export, RefusesWhatTheToolCannotRun) {
  EXPECT_TRUE(has(command(to_miopen, "{op: conv, ic: 1, oc: 1, input: [5], kernel: 2, pad_end: 1}"),
                  "two ends"));
  EXPECT_TRUE(
      has(command(to_miopen, "{op: gemm, m: 1, n: 1, k: 1, post_ops: [relu]}"), "no post-ops"));
  EXPECT_TRUE(
      has(command(to_benchdnn, "{op: gemm, batch: 2, m: 1, n: 1, k: 1, stride_c: 0}"), "one C"));
  const std::string layer = "ic: 1, oc: 1, input: [5], kernel: 2, dtype: bf16";
  EXPECT_TRUE(
      has(command(to_benchdnn, "{op: conv, dir: bwd_data, rounding: stochastic, " + layer + "}"),
          "cannot round a gradient"));
  EXPECT_FALSE(has(command(to_benchdnn, "{op: deconv, math: fast, " + layer + "}"), "--alg"));
}

TEST(Export, ImportsBackAsTheSameProblem) {
  const Texts for_both = {
      ("{op: conv, dir: bwd_weights, groups: 2, ic: 4, oc: 6, input: 5x6x7, kernel: 1x2x3, pad: "
       "0x1x2, wei_layout: nhwc, bias: true}"),
      ("{op: deconv, dir: bwd_data, ic: 4, oc: 6, input: 5x6, kernel: 3, stride: 2, "
       "output_padding: "
       "1, dtype: bf16, layout: nchw}"),
      "{op: conv, ic: 4, oc: 6, input: 5x6, kernel: 3, compute: tf32, layout: nhwc:nchw}",
      "{op: conv, dir: bwd_data, ic: 4, oc: 6, input: 5x6, kernel: 3, dtype: f16}",
      "{op: deconv, groups: 2, ic: 4, oc: 6, input: 5x6, kernel: 3, wei_layout: nhwc}",
      "{op: gemm, batch: 3, m: 4, n: 5, k: 6, trans_a: true, dtype: f16}"};
  Texts for_benchdnn = {
      "{op: gemm, m: 4, n: 8, k: 256, preset: awq, constant_weights: true, compute: f16}",
      "{op: gemm, m: 4, n: 8, k: 64, trans_b: true, preset: mxfp4}",
      ("{op: gemm, m: 4, n: 8, k: 64, row_groups: [1, 0, 3], dtype: s8:s4:bf16, "
       "bias: {dtype: bf16, per: {batch: 1, n: 1}}, "
       "scales: {src: {per: {m: 1}}, wei: {per: {batch: 1, k: 32, n: 1}}}}"),
      ("{op: gemm, batch: 2, m: 4, n: 8, k: 3, bias: {per: {m: 1}}, post_ops: [exp, {swish: 2}, "
       "{hardsigmoid: [1, 2]}, {prelu: channel}, {lt: {dtype: s8, per: {batch: 1}}}, {sum: "
       "{zero_point: 2}}]}"),
      ("{op: conv, batch: 2, groups: 2, ic: 4, oc: 6, input: [5], kernel: 3, strides: {src: [100, "
       "2, 1, 8]}}"),
      "{op: deconv, ic: 4, oc: 6, input: [5], kernel: 3, strides: {wei: [72, 3, 12, 1]}}",
      ("{op: ip, batch: 3, ic: 4, oc: 5, input: 2x3, layout: nchw, bias: bf16, post_ops: "
       "[hardswish, swish, {elu: 0.1}]}"),
      ("{op: conv, ic: 4, oc: 6, input: [5], kernel: 2, pad_end: 3, dtype: u8:s8:u8, math: fast, "
       "scales: {src: 0.1, wei: channel}, zero_points: {dst: 7}}"),
      ("{op: gemm, batch: 3, m: 4, n: 5, k: 6, order: col, lda: 9, stride_b: 0, bias: true, "
       "post_ops: [{add: channel}, {min: full}]}")};
  for_benchdnn.insert(for_benchdnn.end(), for_both.begin(), for_both.end());
  for (const std::string& problem : for_benchdnn) {
    EXPECT_EQ(contents(*imported(command(to_benchdnn, problem))), canonical({problem}));
  }
  for (const std::string& problem : for_both) {
    EXPECT_EQ(contents(*imported(command(to_miopen, problem))), canonical({problem}));
  }
}

}  // namespace
}  // namespace assay::importing
