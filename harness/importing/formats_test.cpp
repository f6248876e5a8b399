// Each text format, as a table of what is written and what it means.
#include <gtest/gtest.h>

#include <algorithm>

#include "harness/importing/testing.h"

namespace assay::importing {
namespace {

struct Example {
  std::string text;
  Texts meaning;
};

void expect_all(Format format, const std::vector<Example>& examples) {
  for (const Example& example : examples) {
    EXPECT_EQ(contents(*imported(example.text, format)), canonical(example.meaning))
        << example.text;
  }
}

// These formats can be told without being named.
void expect_detected(Format format, const std::vector<Example>& examples) {
  expect_all(format, examples);
  expect_all(Format::automatic, examples);
}

std::string conv(const std::string& keys) { return "{op: conv, " + keys + "}"; }
std::string deconv(const std::string& keys) { return "{op: deconv, " + keys + "}"; }
std::string gemm(const std::string& keys) { return "{op: gemm, " + keys + "}"; }
std::string matmul(const std::string& keys) { return gemm(keys + ", constant_weights: true"); }

bool has_note(const std::string& text, const std::string& part) {
  const auto collection = imported(text);
  return std::ranges::any_of(collection->notes(),
                             [&](const Remark& note) { return contains(note.text, part); });
}

TEST(Benchdnn, ConvolutionDescriptors) {
  expect_all(
      Format::benchdnn_conv,
      {{"ic8ih20oc24kh3ph1",
        {conv("batch: 2, ic: 8, oc: 24, input: 20x20, kernel: 3, pad: 1, bias: true")}},
       {"mb1ic5ih10oc7oh5kh3sh2n\"stem*3\"",
        {conv("ic: 5, oc: 7, input: 10x10, kernel: 3, stride: 2, pad_end: 1, bias: true") + " *3"}},
       {"g4mb3_ic8oc12_iw30kw5dw2pw6",
        {conv("batch: 3, groups: 4, ic: 8, oc: 12, input: [30], kernel: 5, dilation: 3, pad: 6, "
              "bias: true")}},
       {"ic4ih12oc4kh1sh2",
        {conv("batch: 2, ic: 4, oc: 4, input: 12x12, kernel: 1, stride: 2, bias: true")}},
       {"ic2ih9iw14oc3kh3kw5sh2ph1",
        {conv("batch: 2, ic: 2, oc: 3, input: 9x14, kernel: 3x5, stride: 2x1, pad: 1x0, bias: "
              "true")}},
       {"ic4id9oc6kd3sd2",
        {conv("batch: 2, ic: 4, oc: 6, input: 9x9x9, kernel: 3, stride: 2, bias: true")}},
       {"ic1iw2oc1kw3sw2",
        {conv("batch: 2, ic: 1, oc: 1, input: [2], kernel: 3, stride: 2, pad_end: 1, bias: true")}},
       {"ic1iw10oc1ow4kw3", {"skipped: the output size implies a negative pad"}},
       {"mb0ic1iw1oc1kw1_n\"a*5&b\"",
        {conv("batch: 0, ic: 1, oc: 1, input: [1], kernel: 1, bias: true") + " *6"}}});
  EXPECT_EQ(imported("ic1oc1n\"x:12\"")->problems()[0].name, "x:12");
}

TEST(Benchdnn, DeconvolutionDescriptors) {
  const std::string layer = "batch: 2, ic: 16, oc: 8, input: 6x6, stride: 2, bias: true, ";
  expect_all(
      Format::benchdnn_deconv,
      {{"ic16ih6oc8kh4sh2ph1", {deconv(layer + "kernel: 4, pad: 1")}},
       {"ic16ih6oc8oh12kh3sh2ph1", {deconv(layer + "kernel: 3, pad_begin: 1")}},
       {"ic16ih6oc8oh12kh3sh2", {deconv(layer + "kernel: 3, pad_end: 1")}},
       {"ic16ih6oc8oh14kh3sh2ph0", {deconv(layer + "kernel: 3, output_padding: 1")}},
       {"g2mb1ic4iw7oc6kw3dw1",
        {deconv("groups: 2, ic: 4, oc: 6, input: [7], kernel: 3, dilation: 2, bias: true")}},
       {"ic6id4oc3kd2sd2",
        {deconv("batch: 2, ic: 6, oc: 3, input: 4x4x4, kernel: 2, stride: 2, bias: true")}}});
}

TEST(Benchdnn, InnerProductDescriptors) {
  expect_detected(
      Format::benchdnn_ip,
      {{"ic300oc17", {"{op: ip, batch: 2, ic: 300, oc: 17, bias: true}"}},
       {"mb5ic12ih3oc40", {"{op: ip, batch: 5, ic: 12, oc: 40, input: 3x3, bias: true}"}},
       {"mb1ic6iw11oc9n\"fc*2\"", {"{op: ip, ic: 6, oc: 9, input: [11], bias: true} *2"}}});
}

TEST(Benchdnn, MatrixProducts) {
  expect_detected(
      Format::benchdnn_matmul,
      {{"7x33:33x20", {matmul("m: 7, n: 20, k: 33")}},
       {"--wtag=ba 7x33:33x20", {gemm("m: 7, n: 20, k: 33, trans_b: true")}},
       {"--dtag=ba 7x33:33x20:7x20",
        {matmul("m: 7, n: 20, k: 33, order: col, trans_a: true, trans_b: true")}},
       {"6x10x8:1x8x14_n\"shared*4\"",
        {matmul("batch: 6, m: 10, n: 14, k: 8, stride_b: 0") + " *4"}},
       {"--bia-dt=f32 --bia_mask=4 3x5x9:3x9x2",
        {matmul("batch: 3, m: 5, n: 2, k: 9, bias: true")}},
       {"--bia_dt=f32 3x5x9:3x9x2", {matmul("batch: 3, m: 5, n: 2, k: 9, bias: {per: {m: 1}}")}},
       {"--strides=16x1:1x8: 4x5:5x6", {gemm("m: 4, n: 6, k: 5, lda: 16, ldb: 8, trans_b: true")}},
       {"--stag=bac 2x4x5:2x5x6", {matmul("batch: 2, m: 4, n: 6, k: 5, lda: 10, stride_a: 5")}},
       {"3x1x4x5:1x2x5x6", {matmul("batch: 6, m: 4, n: 6, k: 5")}}});
}

TEST(Benchdnn, OptionsStayInForceAndLeakOutOfNestedBatches) {
  const ScratchFolder folder;
  folder.write("my_shapes", "--mb=5 ic2iw3oc2kw1 # ic9\n");
  const std::string path = folder.write("batch", R"(
    --reset --dir=FWD_D,BWD_W --dt=f32,bf16 --mb=3      # (1)
    ic8ih20oc24kh3ph1
    --reset --dt=u8:s8:u8 --stag=axb --dtag=axb         # (2)
    --attr-scales=src:common:0.125+wei:per_oc+dst:common:4
    --attr-zero-points=src:common:7
    --attr-post-ops=, \
        sum:0.5+relu
    g2ic8ih9oc8kh3
    --reset --dir=BWD_D --batch=my_shapes               # (3)
    --dir= ic4iw9oc4kw2                                 # (4)
  )");
  Collection collection;
  import_files({path}, Format::benchdnn_conv, {}, collection);
  const std::string first = "batch: 3, ic: 8, oc: 24, input: 20x20, kernel: 3, pad: 1";
  const std::string second =
      "batch: 2, groups: 2, ic: 8, oc: 8, input: 9x9, kernel: 3, dtype: u8:s8:u8, bias: true, "
      "scales: {src: 0.125, wei: channel, dst: 4}, zero_points: {src: 7}";
  EXPECT_EQ(
      contents(collection),
      canonical({conv(first), conv(first + ", dtype: bf16"), conv(first + ", dir: bwd_weights"),
                 conv(first + ", dir: bwd_weights, dtype: bf16"), conv(second),
                 conv(second + ", post_ops: [{sum: 0.5}, relu]"),
                 conv("dir: bwd_data, batch: 5, ic: 2, oc: 2, input: [3], kernel: 1"),
                 conv("batch: 5, ic: 4, oc: 4, input: [9], kernel: 2, bias: true")}));
}

TEST(Benchdnn, AttributesAreKeptOrTheProblemIsSkipped) {
  const auto with = [](const std::string& options, const std::string& meaning) {
    return Example{
        options + " 2x3:3x4",
        {meaning.starts_with("skipped") ? meaning : matmul("m: 2, n: 4, k: 3, " + meaning)}};
  };
  expect_all(
      Format::benchdnn_matmul,
      {with("--attr-post-ops=relu:0.5+logistic+swish:1+clip:0:1e+06",
            "post_ops: [{leaky_relu: 0.5}, sigmoid, swish, {clip: [0, 1e6]}]"),
       with("--attr-post-ops=add:f32+mul:f32:per_oc+max:f32:3",
            "post_ops: [{add: scalar}, {mul: channel}, {max: full}]"),
       with("--attr-post-ops='tanh:0:0:2;sum'", "post_ops: [tanh, {linear: [2, 0]}, {sum: 1}]"),
       with("--cfg=u8s8s8 --attr-post-ops=sum:2:0:u8",
            "dtype: u8:s8:s8, post_ops: [{sum: {scale: 2, dtype: u8}}]"),
       with("--attr-scales=src:common:0.5*+wei:per_oc:0.5*", "scales: {src: 0.5, wei: channel}"),
       with("--attr-oscale=per_oc:0.5 --bia-dt=f32", "bias: true, post_ops: [{mul: channel}]"),
       with("--attr-fpmath=TF32 --skip-impl=ref --attr-scratchpad=user -v5", "compute: tf32"),
       with("--dt=FP16 --attr-rounding-mode=dst:stochastic", "dtype: f16, rounding: stochastic"),
       with("--dt=f64", "skipped: there is no type 'f64'"),
       with("--attr-post-ops=prelu:per_oc+div:bf16:3+ge:s8",
            "post_ops: [{prelu: channel}, {div: {dtype: bf16, per: full}}, {ge: {dtype: s8}}]"),
       with("--attr-post-ops=swish:2+eltwise_pow:2:3+hardswish:0.25:0.5+soft_relu:-1+mish",
            "post_ops: [{swish: 2}, {pow: [2, 3]}, {hardswish: [0.25, 0.5]}, {soft_relu: -1}, "
            "mish]"),
       with("--attr-post-ops=sum:1:3+add:f32:1",
            "post_ops: [{sum: {zero_point: 3}}, {add: {per: {m: 1}}}]"),
       with("--attr-post-ops=select:f32", "skipped: there is no post-op 'select'"),
       with("--attr-scales=wei:per_oc:f16+src:common:2:bf16+dst:per_oc",
            "scales: {src: {dtype: bf16}, wei: {dtype: f16, per: channel}, dst: channel}"),
       with("--attr-scales=dst:mx:e8m0:1x32", "skipped: the kernel works out the scales of dst"),
       with("--dt=u8:s8:f32 --attr-zero-points=src:common:-1+wei:common:-1",
            "dtype: u8:s8:f32, zero_points: {src: tensor, wei: -1}"),
       with("--attr-acc-mode=relaxed", "skipped: 'attr-acc-mode' changes the arithmetic"),
       with("--attr-dropout=0.5:1", "skipped: 'attr-dropout' changes the arithmetic"),
       with("--encoding=csr+0.9::", "skipped: --encoding changes the problem")});
}

TEST(Benchdnn, QuantisedAndGroupedProducts) {
  expect_detected(
      Format::benchdnn_matmul,
      {{"--dt=f16:u4:f16 --wtag=ba --attr-fpmath=f16:true --attr-scales=wei:per_ocic:f16:32x1 "
        "--attr-zero-points=wei:3:u4:32x1 2x64:64x8",
        {gemm("m: 2, n: 8, k: 64, trans_b: true, dtype: f16:u4:f16, compute: f16, scales: {wei: "
              "{dtype: f16, per: {k: 32, n: 1}}}, zero_points: {wei: {dtype: u4, per: {k: 32, n: "
              "1}}}")}},
       {"--dt=f8_e4m3:f8_e4m3:bf16 --attr-scales=src:per_tensor:f32:1x16+wei:per_tensor:e8m0:16x4 "
        "2x3x5x32:1x1x32x8",
        {matmul("batch: 6, m: 5, n: 8, k: 32, stride_b: 0, dtype: f8_e4m3:f8_e4m3:bf16, scales: "
                "{src: {per: {batch: 1, m: 1, k: 16}}, wei: {dtype: e8m0, per: {k: 16, n: 4}}}")}},
       {"--attr-post-ops=add:f32:9,add:f32:2 2x3x5x4:2x3x4x8",
        {matmul("batch: 6, m: 5, n: 8, k: 4, post_ops: [{add: {per: {batch: 3, n: 1}}}]"),
         matmul("batch: 6, m: 5, n: 8, k: 4, post_ops: [{add: {per: {batch: 1}}}]")}},
       {"--grouped=0:3:4+0+2:4 --wtag=acb --bia-dt=f32 --attr-scales=src:1+wei:5 "
        "--attr-post-ops=mul:f32:0+mul:f16:3:grouped 6x32:3x32x16 --reset 2x3:3x4",
        {gemm("m: 6, n: 16, k: 32, row_groups: [4, 0, 2], trans_b: true, bias: {per: {batch: 1, n: "
              "1}}, scales: {src: {per: {m: 1}}, wei: {per: {batch: 1, n: 1}}}, post_ops: [{mul: "
              "{per: {batch: 1}}}, {mul: {dtype: f16, per: full}}]"),
         matmul("m: 2, n: 4, k: 3")}},
       {"--grouped=1:2:4+4 6x8:8x5",
        {"skipped: the groups divide k, and row_groups divide only m"}}});
  EXPECT_TRUE(has_note("--attr-post-ops=add:f32:2 2x3x5x4:2x3x4x8", "values for each batch"));
  EXPECT_TRUE(has_note("--wtag=acbd 2x3x5x4:2x3x4x8", "strides are lost"));
}

TEST(Benchdnn, TagsAndStridesOfLayers) {
  const std::string sizes = " ic4iw5oc6kw3",
                    keys = "batch: 2, ic: 4, oc: 6, input: [5], kernel: 3, bias: true";
  expect_all(Format::benchdnn_deconv,
             {{"--wtag=bac,iow" + sizes, {deconv(keys) + " *2"}},
              {"--wtag=bxa" + sizes, {deconv(keys + ", wei_layout: channels_last")}},
              {"--wtag=abx" + sizes, {deconv(keys + ", strides: {wei: [72, 3, 12, 1]}")}},
              {"--wtag=acbd g2ic4iw5oc6kw3", {deconv(keys + ", groups: 2")}}});
  expect_all(
      Format::benchdnn_conv,
      {{"--stag=axb --dtag=ncw --wtag=wio" + sizes,
        {conv(keys + ", layout: nwc:ncw, strides: {wei: [72, 1, 6, 24]}")}},
       {"--strides=100x1x8:: g2ic4iw5oc6kw3",
        {conv(keys + ", groups: 2, strides: {src: [100, 2, 1, 8]}")}},
       {"--dt=u8:s8:u8 --attr-zero-points=src:per_dim_1+dst:per_dim_1 --attr-post-ops=add:f32:4" +
            sizes,
        {conv(keys + ", dtype: u8:s8:u8, zero_points: {src: {per: {ic: 1}}, dst: channel}, "
                     "post_ops: [{add: {per: {spatial: 1}}}]")}}});
}

TEST(Benchdnn, CommandsInScriptsAndInItsOwnOutput) {
  expect_detected(
      Format::benchdnn_conv,
      {{"set -e\n./benchdnn --ip --dir=FWD_D \\\n  'ic3oc4n\"a b\"' > log 2>&1\necho done\n"
        "$B/benchdnn --pool ic3ih4kh2; benchdnn --ip ic5oc6\n",
        {"{op: ip, batch: 2, ic: 3, oc: 4}", "{op: ip, batch: 2, ic: 5, oc: 6, bias: true}"}},
       {"0:FAILED (errors:1 total:8) __REPRO: --matmul --dt=bf16 2x3:3x4\ntests:1 passed:0\n",
        {matmul("m: 2, n: 4, k: 3, dtype: bf16")}},
       {"create: --matmul 2x3:3x4\nrun: --matmul 2x3:3x4\n0:PASSED __REPRO: --matmul 2x3:3x4\nrun: "
        "--matmul --dt=f16 2x3:3x4\nrun: make -j\n",
        {matmul("m: 2, n: 4, k: 3"), matmul("m: 2, n: 4, k: 3, dtype: f16")}},
       {"--matmul --dt=f16 2x3:3x4\n--matmul 2x3:3x4\n",
        {matmul("m: 2, n: 4, k: 3, dtype: f16"), matmul("m: 2, n: 4, k: 3")}},
       {"--ip --match=.*b.* ic1oc1n\"a\" ic1oc2n\"b\"",
        {"{op: ip, batch: 2, ic: 1, oc: 2, bias: true}"}}});
}

TEST(Benchdnn, ACommandInACommentLeavesTheFileABatch) {
  expect_detected(Format::benchdnn_matmul,
                  {{"2x3:3x4  # see benchdnn --help", {matmul("m: 2, n: 4, k: 3")}}});
}

TEST(OnednnVerbose, EveryDialect) {
  const std::string product = gemm("batch: 6, m: 10, n: 14, k: 8, trans_b: true");
  const std::string line =
      "onednn_verbose,exec,cpu,matmul,gemm:jit,undef,src_f32::blocked:abc:f0 "
      "wei_f32::blocked:acb:f0 dst_f32::blocked:abc:f0,,,6x10x8:6x8x14:6x10x14";
  expect_detected(
      Format::onednn_verbose,
      {{"dnnl_verbose,exec,cpu,convolution,jit:avx2,forward_inference,src_f32::blocked:acdb:f0 "
        "wei_f32::blocked:ABcd8b8a:f0 bia_undef::undef::f0 "
        "dst_f32::blocked:acdb:f0,,alg:convolution_direct,mb4_ic16oc24_ih14oh7kh3sh2dh0ph1_"
        "iw14ow7kw3sw2dw0pw1,0.071",
        {conv("batch: 4, ic: 16, oc: 24, input: 14x14, kernel: 3, stride: 2, pad_begin: 1")}},
       {line + ",0.02", {product}},
       {"onednn_verbose,v1,primitive,exec,cpu,matmul,brg,undef,src:bf16::blocked:ab::f0 "
        "wei:s4:a:blocked:BA16a64b::f0 dst:bf16::blocked:ab::f0,attr-fpmath:bf16:true "
        "attr-scales:wei:3:bf16:16x1 attr-post-ops:binary_mul:bf16:3+prelu:2,,2x32:32x4,1",
        {matmul("m: 2, n: 4, k: 32, dtype: bf16:s4:bf16, compute: bf16, scales: {wei: {dtype: "
                "bf16, per: {k: 16, n: 1}}}, post_ops: [{mul: {dtype: bf16, per: full}}, {prelu: "
                "channel}]")}},
       {"onednn_verbose,primitive,exec,cpu,inner_product,x64:gemm:jit,backward_weights,src_f32::"
        "blocked:ab::f0 wei_f32:a:blocked:ab::f0 bia_f32::blocked:a::f0 "
        "dst_f32::blocked:ab::f0,,,mb32ic100oc10,0.05",
        {"{op: ip, dir: bwd_weights, batch: 32, ic: 100, oc: 10, bias: true}"}},
       {"onednn_verbose,v1,1700000000123.5,primitive,exec,cpu,convolution,brg:avx512,forward_"
        "inference,src:u8::blocked:acb::f0 wei:s8:a:blocked:abcd::f0 bia:f32::blocked:a::f0 "
        "dst:s8::blocked:acb::f0,attr-scales:src0:0:f32+wei:3:f32 "
        "attr-post-ops:eltwise_relu:0.1,alg:convolution_direct,g2mb1_ic8oc8_iw50ow50kw3sw1dw1pw2,0."
        "01",
        {conv("groups: 2, ic: 8, oc: 8, input: [50], kernel: 3, dilation: 2, pad: 2, dtype: "
              "u8:s8:s8, bias: true, scales: {src: tensor, wei: channel}, post_ops: [{leaky_relu: "
              "0.1}]")}},
       {"dnnl_verbose,exec,cpu,inner_product,gemm,forward_inference,src_u8::blocked:ab:f0 "
        "wei_s8::blocked:ab:f0 bia_undef::undef::f0 "
        "dst_f32::blocked:ab:f0,oscale:0:0.5;post_ops:'sum;eltwise_relu;';,,mb2ic3oc4,1",
        {"{op: ip, batch: 2, ic: 3, oc: 4, dtype: u8:s8:f32, scales: {wei: 0.5}, post_ops: [{sum: "
         "1}, relu]}"}},
       {"onednn_verbose,primitive,exec,cpu,matmul,ref,undef,src_f8_e4m3::blocked:ab:8x1:f0 "
        "wei_f8_e4m3::blocked:ab::f0 bia_bf16::blocked:ab::f0_mask2 "
        "dst_f32::blocked:ab::f0,attr-scratchpad:user ,,2x3:3x4,1",
        {gemm("m: 2, n: 4, k: 3, lda: 8, dtype: f8_e4m3:f8_e4m3:f32, bias: bf16")}},
       {"Epoch 1\nonednn_verbose,info,cpu,isa:AVX2\nonednn_verbose,create:cache_miss,cpu,matmul,x\n"
        "onednn_verbose,exec,cpu,reorder,jit\n" +
            line + ",1\n[rank 0] " + line + ",2\n" + line + "\n" + line.substr(0, 70),
        {product + " *3", "skipped: malformed: the line is cut short, or run into another"}}});
}

TEST(Miopen, Convolutions) {
  const std::string plain = "layout: nchw, batch: 2, ic: 6, oc: 10, input: 32x32, kernel: 3";
  const std::string volume =
      "layout: nchw, ic: 2, oc: 4, input: 6x10x10, kernel: 1x3x3, dilation: 1x2x2";
  expect_detected(
      Format::miopen,
      {{"conv -n 2 -c 6 -k 10",
        {conv(plain), conv(plain + ", dir: bwd_data"), conv(plain + ", dir: bwd_weights")}},
       {"convfp16 -n 4 -c 16 -H 15 -W 21 -k 32 -y 3 -x 5 -p 1 -q 2 -u 2 -v 1 -g 4 -F 4",
        {conv("dir: bwd_weights, layout: nchw, dtype: f16, compute: bf16, batch: 4, groups: 4, ic: "
              "16, oc: 32, "
              "input: 15x21, kernel: 3x5, pad: 1x2, stride: 2x1")}},
       {"convbfp16 -n 1 -c 8 -H 7 -W 7 -k 4 -p 1 -q 1 -u 2 -v 2 -Y 1 -X 1 -m trans -F 1",
        {deconv("layout: nchw, dtype: bf16, ic: 8, oc: 4, input: 7x7, kernel: 3, pad: 1, stride: "
                "2, output_padding: 1")}},
       {"conv --spatial_dim 3 -n 1 -c 2 --in_d 6 -H 10 -W 10 -k 4 --fil_d 1 -l 2 -j 2 -F 3",
        {conv(volume), conv(volume + ", dir: bwd_data")}},
       {"conv -n 1 -c 4 -k 4 -H 8 -W 8 -u 2 -v 2 -z same -F 1",
        {conv("layout: nchw, ic: 4, oc: 4, input: 8x8, kernel: 3, stride: 2")}},
       {"MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver.exe convint8 -n 1 -_ 3 -! 4 "
        "-# 2 -$ 1 -I NDHWC -O NDHWC -f NDHWC -& 1 -t 1",
        {conv("dtype: s8:s8:s32, wei_layout: nhwc, ic: 3, oc: 32, input: 4x32x32, kernel: 3, "
              "stride: 2x1x1, pad: 1x0x0")}},
       {"conv -n 2 -c 6 -k 10 -F 1 -M 0 -b 1  # remark",
        {conv(plain + ", compute: tf32, bias: true")}},
       {"MIOPEN_DEBUG_CONVOLUTION_ATTRIB_FP16_ALT_IMPL=0 MIOpenDriver convfp16 -n 2 -c 6 -k 10 -F "
        "2",
        {conv(plain + ", dir: bwd_data, dtype: f16")}},
       {"\x1b[1;32m./MIOpenDriver conv \u2013n 2 \u2013in_channels 6 -k 10 -F 1\x1b[0m\n",
        {conv(plain)}},
       {"conv -F 1 -r 2", {"skipped: pad_val is not 0"}},
       {"conv --batchsise 2",
        {"skipped: malformed: unknown flag '--batchsise'; did you mean 'batchsize'?"}},
       {"Running MIOpenDriver conv tests\nMIOpenDriver bnorm -n 2\n# MIOpenDriver conv -n 2", {}}});
}

TEST(Logs, ALastLineThatIsCutIsNoProblem) {
  const Texts torn = {
      "skipped: malformed: the last line is cut short; if it is whole, give it a line end"};
  const std::string typed = "MIOpenDriver conv -n 3 -c 8 -H 7";
  EXPECT_EQ(contents(*imported(typed)), torn);
  EXPECT_EQ(imported(typed + "\n")->problems().size(), 3U);
  EXPECT_EQ(
      contents(*imported("Command [Log] MIOpenDriver conv -n 3 -c 8 -H 7 -W 7 --in_layout NHWC")),
      torn);
  EXPECT_EQ(
      contents(*imported("./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m 1")),
      torn);
  const std::string start = "rocblas-bench -f gemm -m 2 -n 3 -k 4", whole = start + " --beta 1\n";
  EXPECT_EQ(contents(*imported(whole + whole + start)).back(), torn[0]);
  EXPECT_EQ(imported(whole + start)->problems().size(), 2U);
}

TEST(Miopen, MatrixProducts) {
  expect_detected(
      Format::miopen,
      {{"gemm -m 9 -n 20 -k 31", {gemm("m: 9, n: 20, k: 31")}},
       {"gemmfp16 -m 9 -n 20 -k 31 -v 1 -b 5 -B 1",
        {gemm("batch: 5, m: 9, n: 20, k: 31, trans_b: true, beta: 1, dtype: f16")}},
       {"gemm -C 1 -m 9 -n 20 -k 31 -u 1", {gemm("m: 20, n: 9, k: 31, trans_b: true")}}});
}

TEST(Rocblas, BenchCommands) {
  expect_detected(
      Format::rocblas,
      {{"-f gemm -r s -m 200 -n 30 -k 150", {gemm("m: 30, n: 200, k: 150")}},
       {"./rocblas-bench -f gemm -m 8 -n 8 -k 8 --atomics_not_allowed",
        {gemm("m: 8, n: 8, k: 8, lda: 128, ldb: 128, ldc: 128")}},
       {"-f gemm_ex --transposeA T -m 48 -n 5 -k 96 --lda 96 --ldb 96 --ldc 48 --ldd 48 --a_type "
        "i8_r --b_type i8_r --c_type i32_r --d_type i32_r --compute_type i32_r",
        {gemm("m: 5, n: 48, k: 96, trans_b: true, dtype: s8:s8:s32")}},
       {"-f gemm_strided_batched -r h -m 16 -n 12 -k 20 --lda 16 --ldb 20 --ldc 16 --stride_a 0 "
        "--stride_b 240 --stride_c 192 --batch_count 7 --beta 1",
        {gemm("batch: 7, m: 12, n: 16, k: 20, stride_b: 0, beta: 1, dtype: f16")}},
       {"hipblaslt-bench -m 4 -n 5 -k 6 --transB T --alpha -1.5 --bias_vector --bias_type f32_r "
        "--activation_type gelu --scaleA 2 --scaleB 1",
        {gemm("m: 5, n: 4, k: 6, trans_a: true, alpha: -1.5, dtype: f16, bias: true, post_ops: "
              "[gelu_tanh], scales: {src: tensor, wei: channel}")}},
       {"hipblaslt-bench --grouped_gemm -m 1 -n 2 -k 3 -m 4 -n 5 -k 6",
        {gemm("m: 2, n: 1, k: 3, dtype: f16"), gemm("m: 5, n: 4, k: 6, dtype: f16")}},
       {"rocblas-bench -f gemm -r d", {"skipped: there is no type 'f64'"}},
       {"rocblas-bench -f gemm_ex -r h --compute_type f32_r --flags 6",
        {gemm("m: 128, n: 128, k: 128, dtype: f16, compute: bf16")}},
       {"rocblas-bench -f gemm_ex --flags 1", {"skipped: the gemm flags change the arithmetic"}},
       {"hipblaslt-bench --gradient", {"skipped: gradient changes the arithmetic"}},
       {"rocblas-bench -f axpy -n 5 --incx 1", {}}});
}

TEST(Hipblaslt, FollowsItsOwnDefaults) {
  const auto with = [](const std::string& flags, const std::string& meaning) {
    return Example{"hipblaslt-bench -m 4 -n 5 -k 64 " + flags,
                   {gemm("m: 5, n: 4, k: 64, " + meaning)}};
  };
  expect_detected(
      Format::rocblas,
      {with("--alphai 0.000000 --betai -0e0 --c_type f32_r", "dtype: f16"),
       with("--a_type f8_r --b_type bf8_r --d_type f8_r --bias_vector",
            "dtype: f8_e5m2:f8_e4m3:f8_e4m3, bias: f16"),
       with("-r f8_fnuz_r --d_type f32_r --bias_vector",
            "dtype: f8_e4m3_fnuz:f8_e4m3_fnuz:f32, bias: bf16"),
       with("-r i8_r --compute_type i32_r --bias_vector", "dtype: s8, bias: s32"),
       with("--batch_count 3 --stride_a 0", "batch: 3, dtype: f16"),
       with("--batch_count 3 --stride_a 0 --any_stride", "batch: 3, dtype: f16, stride_b: 0"),
       with("--scaleA 2 --scaleB 2", "dtype: f16, scales: {src: {per: {m: 1}}, wei: channel}"),
       with("--a_type f4_r --b_type f8_r --scaleA 6 --scaleB 3",
            "dtype: f8_e4m3:f4_e2m1:f16, scales: {src: {dtype: e8m0, per: {m: 1, k: 32}}, wei: "
            "{dtype: f8_e4m3, per: {k: 16, n: 1}}}"),
       {"hipblaslt-bench --grouped_gemm -m 4 -k 6 -n 2 -n 0 -n 3 --bias_vector --scaleA s",
        {gemm("m: 5, n: 4, k: 6, row_groups: [2, 0, 3], dtype: f16, bias: {dtype: f16, per: "
              "{batch: 1, n: 1}}, scales: {wei: {per: {batch: 1}}}")}}});
  EXPECT_TRUE(has_note("hipblaslt-bench --batch_count 3 --stride_a 0", "--any_stride"));
  EXPECT_TRUE(has_note("hipblaslt-bench -r f8_r", "OCP"));
}

TEST(Rocblas, YamlLogs) {
  const std::string first =
      R"(- { rocblas_function: "rocblas_sgemm", transA: 'N', transB: 'T', M: 40, N: 24, K: 72, alpha: 2, lda: 40, ldb: 24, beta: 0, ldc: 40, call_count: 9 })";
  const std::string first_means = gemm("m: 24, n: 40, k: 72, trans_a: true, alpha: 2");
  expect_detected(
      Format::rocblas,
      {{first + "\nloss: 0.3\n" + first, {first_means + " *18"}},
       {"- { rocblas_function: rocblas_gemm_strided_batched_ex, a_type: bf16_r, b_type: bf16_r, "
        "c_type: bf16_r, d_type: bf16_r, compute_type: f32_r, transA: T, transB: N, M: 50, N: 50, "
        "K: 32, alpha: 1, lda: 32, stride_a: 1600, ldb: 32, stride_b: 1600, beta: 0, ldc: 50, "
        "stride_c: 2500, ldd: 50, stride_d: 2500, batch_count: 6, call_count: 2 }",
        {gemm("batch: 6, m: 50, n: 50, k: 32, trans_b: true, dtype: bf16") + " *2"}},
       {"- { function: matmul, M: 384, N: 3, K: 96, lda: 96, ldb: 96, ldc: 384, ldd: 384, alpha: "
        "1.0, beta: 0.0, transA: T, transB: N, batch_count: 1, bias_vector: true, activation_type: "
        "relu, a_type: f16_r, b_type: f16_r, c_type: f16_r, d_type: f16_r, compute_type: c_f32_r, "
        "call_count: 40 }",
        {gemm("m: 3, n: 384, k: 96, trans_b: true, dtype: f16, bias: f16, post_ops: [relu]") +
         " *40"}},
       {"- rocblas_function: rocblas_sgemm\n  M: '2'\n  N: 3\n  K: 4\n  call_count: 5\n",
        {gemm("m: 3, n: 2, k: 4") + " *5"}},
       {first.substr(0, 60), {"skipped: malformed: the line is cut short"}}});
  EXPECT_EQ(imported(first)->notes().size(), 1U);  // That alpha is not known.
}

TEST(Rocblas, TestFilesMultiplyListsAndRanges) {
  const ScratchFolder folder;
  folder.write("common.yaml",
               "Definitions:\n  - &single {a_type: f32_r, b_type: f32_r, c_type: f32_r}\nDefaults: "
               "{N: 2, lda: -1}\n");
  const std::string path = folder.write("tests.yaml", R"(---
include: common.yaml
Definitions:
  - &pairs [{alpha: 1, beta: 0}, {alpha: 3, beta: 1}]
Tests:
- name: small
  category: quick
  function: {gemm: *single}
  M: 8..24..8
  K: 5
  transA: [N, T]
  alpha_beta: *pairs
...
)");
  Collection collection;
  import_files({path}, Format::automatic, {}, collection);
  const Texts found = contents(collection);
  ASSERT_EQ(found.size(), 12U);
  EXPECT_EQ((Texts{found.front(), found.back()}),
            canonical({gemm("m: 2, n: 8, k: 5"),
                       gemm("m: 2, n: 24, k: 5, trans_b: true, alpha: 3, beta: 1")}));
}

TEST(Ck, GroupedConvolutions) {
  const std::string gradient = conv(
      "dir: bwd_data, dtype: bf16, wei_layout: nhwc, batch: 2, ic: 16, oc: 32, input: 10x10, "
      "kernel: 1, stride: 2");
  expect_detected(
      Format::ck,
      {{"grouped_conv_fwd 1 1 0 1 2 0 1 2 4 8 6 3 3 3 17 17 2 2 1 1 1 1 1 1",
        {conv("dtype: f16, wei_layout: nhwc, groups: 4, batch: 8, ic: 12, oc: 24, input: 17x17, "
              "kernel: 3, stride: 2, pad: 1")}},
       {"./bin/ckProfiler grouped_conv_fwd 0 0 0 1 1 0 0 1 1 2 16 8 5 40 1 2 8 0",
        {conv("layout: gnhwc, wei_layout: nhwc, batch: 2, ic: 8, oc: 16, input: [40], kernel: 5, "
              "dilation: 2, pad_begin: 8")}},
       {"grouped_conv_bwd_data 2 1 1 1 0 0 2 1 2 32 16 1 1 10 10 2 2 1 1 0 0 0 0", {gradient}},
       {"grouped_conv_bwd_data 2 1 1 1 0 0 2 1 2 32 16 1 1 10 10 2 2 1 1 0 0 0 0 -1", {gradient}},
       {"grouped_conv_bwd_weight 2 2 1 2 0 1 3 2 1 4 4 3 3 3 6 8 8 1 1 1 1 1 1 1 1 1 1 1 1 4",
        {conv("dir: bwd_weights, dtype: bf16:f32:bf16, wei_layout: nhwc, groups: 2, ic: 8, oc: 8, "
              "input: 6x8x8, kernel: 3, pad: 1")}},
       {"grouped_conv_fwd 0 0 0 1 1 0 0 1 1 2 16 8 5 40 1 2 8",
        {"skipped: malformed: grouped_conv_fwd of rank 1 takes 18 arguments, not 17"}},
       {"grouped_conv_bwd_weight 6 4 1 2 0 1 1 1 2 4 3 3 9 1 1 0 0 1",
        {conv("dir: bwd_weights, compute: tf32, layout: nchw, batch: 2, ic: 3, oc: 4, input: [9], "
              "kernel: 3")}},
       {"ckProfiler gemm_reduce 1 1 1", {"skipped: ckProfiler's 'gemm_reduce' is not read"}}});
}

TEST(Ck, MatrixProducts) {
  const std::string sizes = "m: 24, n: 16, k: 8, ";
  expect_detected(
      Format::ck,
      {{"ckProfiler gemm_universal 2 2 1 1 0 1 24 16 8 -1 -1 32 1 5 9 0",
        {gemm(sizes + "trans_a: true, ldc: 32, dtype: bf16")}},
       {"ckProfiler batched_gemm 1 1 0 0 0 1 24 16 8 -1 -1 -1 -1 0 -1 3",
        {gemm(sizes + "batch: 3, trans_b: true, stride_b: 0, dtype: f16")}},
       {"ckProfiler gemm_bilinear 0 0 0 0 0 1 24 16 8 -1 -1 -1 -1 2 0.5",
        {gemm(sizes + "alpha: 2, beta: 0.5")}},
       {"ckProfiler gemm_add_add_fastgelu 0 0 0 0 0 1 24 16 8 8 16 0 16 16",
        {gemm(sizes + "post_ops: [{add: channel}, {add: full}, gelu_tanh]")}},
       {"ckProfiler gemm_ab_scale 7 1 1 0 0 0 1 24 16 8 -1 -1 -1",
        {gemm(sizes + "trans_b: true, dtype: f8_e4m3_fnuz:f8_e4m3_fnuz:bf16, scales: {src: {per: "
                      "{m: 1, k: 128}}, wei: {per: {k: 128, n: 128}}}")}},
       {"ckProfiler grouped_gemm 1 0 0 0 0 1 20,4 16,16 8,8 8,8 16,16 16,16",
        {gemm(sizes + "row_groups: [20, 4], dtype: f16")}},
       {"ckProfiler gemm 1 1 1", {"skipped: malformed: gemm takes 12 arguments, not 3"}}});
}

TEST(Cutlass, CommandsAndTheProfilersOutput) {
  expect_detected(
      Format::cutlass,
      {{"./cutlass_profiler --operation=Gemm --m=8:24:16 --n=4 --k=6 --A=fe5m2:t --B=fe4m3:column "
        "--D=bf16:col --profiling-iterations=1",
        {gemm("m: 8, n: 4, k: 6, order: col, trans_a: true, dtype: f8_e5m2:f8_e4m3:bf16"),
         gemm("m: 24, n: 4, k: 6, order: col, trans_a: true, dtype: f8_e5m2:f8_e4m3:bf16")}},
       {"  Arguments: --gemm_kind=universal --m=2 --n=4 --k=6 --A=tf32:row --B=tf32:row \\\n "
        "--C=f32:row --beta=1 --batch_count=3 --cta_m=128\n",
        {gemm("batch: 3, m: 2, n: 4, k: 6, beta: 1, compute: tf32")}},
       {"cutlass_profiler --operation=conv2d --n=1",
        {"skipped: cutlass_profiler's 'conv2d' is not read"}}});
  EXPECT_TRUE(has_note("cutlass_profiler --m=2 --btach_count=3", "did you mean 'batch_count'"));
}

}  // namespace
}  // namespace assay::importing
