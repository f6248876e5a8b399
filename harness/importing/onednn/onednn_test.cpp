// benchdnn's files and oneDNN's logs, as tables of what is written and what it means.
#include <gtest/gtest.h>

#include "harness/importing/testing.h"

namespace assay::importing {
namespace {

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

}  // namespace
}  // namespace assay::importing
