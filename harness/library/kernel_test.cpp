#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "assay/assay.hpp"
#include "harness/backends/gpu_sim/simulated_device.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kGemm = "{op: gemm, m: 2, n: 2, k: 2}";

KernelOptions on_gpu() {
  return {.gpu = std::make_shared<gpu_sim::SimulatedDevice>(
              gpu_sim::simulated_info(optimized::gpu::Architecture::sm_90))};
}

class Everywhere : public testing::TestWithParam<std::string> {
 protected:
  static Kernel kernel(std::string_view line) {
    return Kernel(line, GetParam() == "gpu"
                            ? on_gpu()
                            : KernelOptions{.reference = GetParam() == "reference"});
  }
};

INSTANTIATE_TEST_SUITE_P(Library, Everywhere, testing::Values("cpu", "reference", "gpu"));

TEST_P(Everywhere, RunsInTheCallersMemory) {
  const std::vector<float> a = {1, 2, 3, 4};
  std::array<float, 4> b = {5, 6, 7, 8}, c{};
  Kernel gemm = kernel(kGemm);
  gemm.bind("src", a);
  gemm.bind("wei", std::span(b));
  gemm.bind("dst", c);
  gemm.run();
  EXPECT_THAT(c, ElementsAre(19, 22, 43, 50));
}

TEST_P(Everywhere, TakesValuesInLogicalOrderWhateverTheLayoutAndType) {
  Kernel conv = kernel(
      "{op: conv, ic: 2, oc: 2, input: [3], kernel: 2, dtype: bf16, bias: true, post_ops: [relu]}");
  conv.set("src", {1, 2, 3, 10, 20, 30});
  conv.set("wei", {1, 1, 0, 0, 0, 0, 1, -2});
  conv.set("bias", {0.5, 35});
  conv.run();
  EXPECT_THAT(conv.values("dst"), ElementsAre(3.5, 5.5, 5, 0));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(conv.data<std::uint16_t>("dst").data()) % 64, 0U);
}

TEST_P(Everywhere, SuppliesWhatTheProblemStates) {
  Kernel gemm = kernel(
      "{op: gemm, m: 3, n: 1, k: 2, dtype: 'f32:s4:f32', row_groups: [1, 0, 2], scales: {wei: "
      "0.5}}");
  gemm.fill("src", 1);
  gemm.set("wei", {1, 2, 3, 4, -8, 1});
  gemm.run();
  EXPECT_THAT(gemm.values("dst"), ElementsAre(1.5, -3.5, -3.5));
  gemm.set("row_offsets", {0, 0, 2, 3});
  gemm.run();
  EXPECT_THAT(gemm.values("dst"), ElementsAre(3.5, 3.5, -3.5));
}

TEST_P(Everywhere, NeverRunsWithStaleWeights) {
  Kernel ip = kernel("{op: ip, ic: 2, oc: 1, dtype: 'u8:s8:s32'}");
  const auto result = [&] {
    ip.run();
    return ip.data<const std::int32_t>("dst")[0];
  };
  ip.fill("src", 1);
  ip.fill("wei", 1);
  EXPECT_EQ(result(), 2);
  ip.data<std::int8_t>("wei")[0] = 5;
  EXPECT_EQ(result(), 6);
  ip.prepare();
  EXPECT_EQ(result(), 6);
  ip.fill("wei", -2);
  EXPECT_EQ(result(), -4);
}

// The simulated device's memory is the host's.
TEST(Library, UsesMemoryThatIsOnTheGpu) {
  std::array<float, 4> a = {1, 2, 3, 4}, c{};
  Kernel gemm(kGemm, on_gpu());
  gemm.bind_on_gpu("src", a.data());
  gemm.set("wei", {5, 6, 7, 8});
  gemm.bind_on_gpu("dst", c.data());
  gemm.run();
  EXPECT_THAT(c, ElementsAre(19, 22, 43, 50));
}

TEST(Library, SaysWhatIsWrong) {
  const auto says = [](const char* text) {
    return ThrowsMessage<std::invalid_argument>(HasSubstr(text));
  };
  Kernel gemm(kGemm);
  std::vector<float> three(3);
  const std::vector<float> four(4);
  EXPECT_THAT([&] { gemm.fill("bias", 1); }, says("no tensor 'bias'; it has src, wei, dst"));
  EXPECT_THAT([&] { gemm.bind("src", three); }, says("src takes 16 bytes, and was given 12"));
  EXPECT_THAT([&] { gemm.set("src", {1}); }, says("src has 4 elements"));
  EXPECT_THAT([&] { gemm.data<int>("src"); }, says("src is f32"));
  EXPECT_THAT([&] { gemm.bind("dst", four); }, says("dst is an output"));
  EXPECT_THAT([&] { gemm.bind_on_gpu("dst", nullptr); }, says("runs on the host"));
  EXPECT_THAT([&] { gemm.values("dst"); }, says("no values yet"));
  gemm.bind("src", four);
  EXPECT_THAT([&] { gemm.fill("src", 1); }, says("bound to const"));
  EXPECT_THAT([&] { gemm.run(); }, says("wei has not been given"));
  EXPECT_THAT([] { Kernel("{op: gemm, m: 2, n: 2}"); }, says("k"));
  EXPECT_THAT([] { Kernel(kGemm, {.schedule = "gone"}); }, says("no algorithm 'gone'"));
}

}  // namespace
}  // namespace assay
