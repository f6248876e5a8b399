// What the formats with one call a line share: cut lines, and damage from terminals and web pages.
#include <gtest/gtest.h>

#include "harness/importing/testing.h"

namespace assay::importing {
namespace {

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

TEST(Logs, NoStartOfALoggedCallGetsDefaults) {
  // Each ends with the last flag that matters.
  for (const std::string& call :
       Texts{("./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB N -m 64 -n 64 -k 64 "
              "--alpha 1 --lda 64 --ldb 64 --beta 0 --ldc 9"),
             ("./rocblas-bench -f gemm_strided_batched -r f32_r --transposeA N --transposeB T -m 8 "
              "-n 8 -k 8 --alpha 1 --lda 8 --stride_a 64 --ldb 8 --stride_b 64 --beta 0 --ldc 8 "
              "--stride_c 64 --batch_count 3"),
             ("./rocblas-bench -f gemm_ex --transposeA N --transposeB N -m 64 -n 16 -k 8 --alpha 1 "
              "--a_type f16_r --lda 64 --b_type f16_r --ldb 8 --beta 0 --c_type f16_r --ldc 64 "
              "--d_type f16_r --ldd 64 --compute_type f32_r --algo 0 --solution_index 0 --flags 4"),
             ("hipblaslt-bench --api_method c -m 16 -n 24 -k 32 --transA T --a_type f16_r "
              "--compute_type s"),
             "MIOpen(HIP): Command [LogCmdGemm] ./bin/MIOpenDriver gemm -m 24 -n 16 -k 32 -t 1",
             ("MIOpenDriver conv -n 2 -c 64 -H 14 -W 14 -k 8 -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j "
              "1 --in_layout NHWC -m conv -g 2 -F 1"),
             ("MIOpenDriver conv -n 2 -c 64 --in_d 56 -H 14 -W 14 -k 8 --fil_d 3 -y 3 -x 3 --pad_d "
              "1 -p 1 -q 1 --conv_stride_d 1 -u 1 -v 1 --dilation_d 1 -l 1 -j 1 --spatial_dim 3 -m "
              "conv -g 1 -F 1"),
             ("onednn_verbose,exec,cpu,matmul,ref,undef,src_f32::blocked:ab:f0 "
              "wei_f32::blocked:ab:f0 dst_f32::blocked:ab:f0,,,2x3:3x48,")}) {
    EXPECT_EQ(imported(call)->problems().size(), 1U) << call;
    for (std::size_t size = 30; size < call.size(); ++size)
      EXPECT_TRUE(imported(call.substr(0, size))->problems().empty()) << call.substr(0, size);
  }
}

TEST(Logs, ATypedCommandWithoutALineEndGetsANote) {
  for (const std::string& call :
       Texts{"MIOpenDriver conv -n 2 -k 8", "MIOpenDriver gemm -m 2", "rocblas-bench -f gemm -m 4",
             "hipblaslt-bench -m 4", "cutlass_profiler --m=2", "benchdnn --matmul 2x3:3x4",
             "ckProfiler gemm 1 1 0 0 0 1 2 3 4 -1 -1 3"}) {
    EXPECT_EQ(contents(*imported(call)), contents(*imported(call + "\n")));
    EXPECT_TRUE(has_note(call, "no line end")) << call;
    EXPECT_FALSE(has_note(call + "\n", "no line end")) << call;
  }
  EXPECT_EQ(imported("MIOpenDriver conv -n 2 -k 8")->notes().at(0).count, 3);
}

TEST(Logs, WhatTerminalsAndWebPagesPutInDoesNoHarm) {
  for (const std::string& flag :
       Texts{"\x1b[1m-n\x1b(B\x1b[m", "\x1b[m\x0f-n", "\x1b[2 q\x1b=\x1b[>4;2m-n",
             "\x1b]0;a title\a-n", "\x1b]8;;file:a\x1b\\-n\x1b]8;;\x1b\\", "\u200b-n", "-\u2060n",
             "\u3000-n\u2009", "\uff0dn", "\uff0d\uff0dbatchsize"}) {
    EXPECT_EQ(contents(*imported("MIOpenDriver conv " + flag + " 7 -F 1\x1b(B\x1b[m\x1b\n")),
              canonical({conv("layout: nchw, batch: 7, ic: 3, oc: 32, input: 32x32, kernel: 3")}))
        << flag;
  }
}

TEST(Logs, ADamagedCommandIsNamedAndASentenceIsNot) {
  const auto stray = [](const std::string& word) {
    return Texts{"skipped: malformed: '" + word + "' stands where a flag should"};
  };
  expect_all(Format::automatic,
             {{"MIOpenDriver conv n 7 -c 3 -F 1\n", stray("n")},
              {"MIOpenDriver gemm m 7 k 3\n", stray("m")},
              {"MIOpenDriver conv \u2022n 7\n", stray("\u2022n")},
              {"rocblas-bench f gemm -m 3\n", stray("f")},
              {"cutlass_profiler operation=gemm --m=3\n", stray("operation=gemm")},
              {"ckProfiler gemm l 1 0 0 0 1 2 3 4 -1 -1 -1\n",
               {"skipped: malformed: the type is 'l'; it must be a whole number, 0 or more"}},
              {"MIOpenDriver conv took 3 ms - a record\nrocblas-bench ran gemm 3 times\nckProfiler "
               "gemm took 3 ms",
               {}}});
}

const std::string kLogged = "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver conv",
                  kLoggedCall = kLogged +
                                " -n 7 -c 4 -H 18 -W 18 -k 4 -y 3 -x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j "
                                "1 -m conv -g 1 -F 1 -t 1\n";

TEST(Logs, ADamagedLineCostsOnlyItself) {
  const std::string whole = contents(*imported(kLoggedCall)).at(0);
  EXPECT_EQ(contents(*imported(kLogged + " -n 2 -c 64 -H 5\nKilled\n" + kLoggedCall)),
            (Texts{whole, "skipped: malformed: the line is cut short"}));
  for (const char* bad : {"4x8:", "4x8:9x2\n"}) {
    const auto found = imported(std::string("run: --matmul 4x8:8x2\nrun: --matmul ") + bad);
    EXPECT_EQ(found->problems().size(), 1U) << bad;
    EXPECT_EQ(found->skips().size(), 1U) << bad;
  }
  const std::string start = "rocblas-bench -f gemm -r f32_r --transposeA N --transposeB T -m 4",
                    call = start + " -n 2 -k 3 --alpha 1 --lda 4 --ldb 2 --beta 0 --ldc 4\n";
  EXPECT_TRUE(has_note(call + call + start + "\n", "stops sooner"));
}

TEST(Logs, AWrappedCallIsJoinedOrNamed) {
  for (const std::string& call :
       Texts{kLoggedCall,
             ("./rocblas-bench -f gemm -r f32_r --transposeA N --transposeB T -m 4096 -n 64 -k 32 "
              "--alpha 1 --lda 4096 --ldb 64 --beta 0 --ldc 4096 -i 1\n")}) {
    const Texts whole = contents(*imported(call));
    for (std::size_t at = call.find(" -") + 9; at < call.rfind(" -"); ++at) {
      const auto found = imported(std::string(call).insert(at, "\n"));
      if (call[at] == ' ' || call[at - 1] == ' ' || !found->problems().empty()) {
        EXPECT_EQ(contents(*found), whole) << call.substr(0, at);
      } else {
        EXPECT_EQ(found->skips().size(), 1U) << call.substr(0, at);
      }
    }
    EXPECT_EQ(contents(*imported(call + "-rw-r--r-- 1 a b\n- an item\n12 of 40 - done\n")), whole);
  }
}

TEST(Logs, CallsAreFoundHoweverTheyWerePassedOn) {
  std::string wide;
  for (const char letter : kLoggedCall) wide += {letter, '\0'};
  const std::string command = kLoggedCall.substr(kLoggedCall.find("./bin"));
  for (const std::string& text : {"#12 3.456 " + kLoggedCall, "A start in UTF-8\n" + wide,
                                  std::string(100, '\0') + kLoggedCall,
                                  "Run `" + command.substr(0, command.size() - 1) + "` twice.\n",
                                  std::string(command).insert(command.find("-k"), "`\n")}) {
    EXPECT_EQ(contents(*imported(text)), contents(*imported(kLoggedCall))) << text;
  }
  EXPECT_TRUE(contents(*imported("#1 " + kLoggedCall)).empty());
  EXPECT_EQ(contents(*imported("benchdnn\t--matmul\t4x8:8x2\n")),
            contents(*imported("benchdnn --matmul 4x8:8x2\n")));
}

TEST(Logs, MendingInventsNothing) {
  const std::string start = "rocblas-bench -f gemm -r f32_r -m 64 ", end = "-n 32 -k 16\n";
  const Texts whole = contents(*imported(start + end));
  EXPECT_EQ(contents(*imported(start + "-i `nproc` " + end)), whole);
  EXPECT_EQ(contents(*imported(start + end + "-m 128 -n 8 -k 4\n")), whole);
  EXPECT_TRUE(imported(start + "`cat more` " + end)->problems().empty());
  EXPECT_TRUE(imported(start + "-n 3" + std::string(8, '\0') + "512\n")->problems().empty());
}

}  // namespace
}  // namespace assay::importing
