// cutlass_profiler's commands, as a table of what is written and what it means.
#include <gtest/gtest.h>

#include "harness/importing/testing.h"

namespace assay::importing {
namespace {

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
