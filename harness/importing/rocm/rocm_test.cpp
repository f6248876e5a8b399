// ROCm's tools and logs, as tables of what is written and what it means.
#include <gtest/gtest.h>

#include "harness/importing/testing.h"

namespace assay::importing {
namespace {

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
       {"- { rocblas_function: rocblas_dgemm, M: 2, N: 3, K: 4 }",
        {"skipped: there is no type 'f64'"}},
       {"- rocblas_function: rocblas_dgemm\n  M: 2\n", {"skipped: there is no type 'f64'"}},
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

TEST(Ck, ProductsWithPostOpsScalesOrShuffledWeights) {
  const auto with = [](const std::string& head, const std::string& tail, const std::string& keys) {
    return Example{"ckProfiler " + head + " 0 0 0 1 24 16 256 " + tail + "\n",
                   {gemm("m: 24, n: 16, k: 256, " + keys)}};
  };
  const std::string mx =
      "trans_b: true, scales: {src: {dtype: e8m0, per: {m: 1, k: 32}}, wei: {dtype: e8m0, per: {k: "
      "32, n: 1}}}, ";
  expect_detected(
      Format::ck,
      {with("gemm_add 0 0", "300 20 -1 32",
            "lda: 300, ldb: 20, ldc: 32, dtype: f16:s8:f16, post_ops: [{add: {dtype: f16, per: "
            "full}}]"),
       with("gemm_add_relu 1 0", "-1 -1 0 -1",
            "dtype: bf16:s8:bf16, post_ops: [{add: {dtype: bf16, per: channel}}, relu]"),
       with("gemm_add_silu 2 0", "-1 -1 16 -1",
            "dtype: f16, post_ops: [{add: {dtype: f16, per: full}}, swish]"),
       with("gemm_add_fastgelu 4 0", "-1 -1 16 -1",
            "dtype: f16:s8:f16, post_ops: [{add: {dtype: f16, per: full}}, gelu_tanh]"),
       with("gemm_multiply_add 1 1", "-1 -1 0 16 32",
            "trans_b: true, ldc: 32, dtype: f16:f8_e4m3_fnuz:f16, post_ops: [{mul: channel}, {add: "
            "full}]"),
       with("gemm_universal_reduce 5 0", "-1 -1 -1 4", "dtype: bf16:s8:bf16"),
       with("gemm_universal_preshuffle 0 1", "-1 -1 -1 1 5 9 0",
            "trans_b: true, dtype: f8_e4m3_fnuz:f8_e4m3_fnuz:f16"),
       with("gemm_b_scale 8 1 1", "-1 -1 -1 1",
            "trans_b: true, dtype: f16:s4:f16, compute: f16, scales: {wei: {dtype: f16, per: {k: "
            "128, n: 1}}}"),
       with("gemm_mx 0 2", "", mx + "dtype: f4_e2m1:f4_e2m1:f16"),
       with("gemm_mx 2 1", "-1 -1 32 1 5 9 0", mx + "ldc: 32, dtype: f8_e4m3:f8_e4m3:bf16"),
       {"ckProfiler grouped_gemm_fastgelu 1 0 0 0 0 1 20,4 16,16 8,8 8,8 16,16 16,16",
        {gemm("m: 24, n: 16, k: 8, row_groups: [20, 4], dtype: f16, post_ops: [gelu_tanh]")}}});
  EXPECT_TRUE(
      has_note("ckProfiler gemm_universal_preshuffle 0 1 0 0 0 1 8 8 8 8 8 8 1", kOtherLayout));
}

}  // namespace
}  // namespace assay::importing
