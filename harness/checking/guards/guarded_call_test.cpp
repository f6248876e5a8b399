// Each thing that the guard watches, spoilt alone.
#include "harness/checking/guards/guarded_call.h"

#include <gtest/gtest.h>

#include <cfenv>
#include <string>
#include <utility>

// For each register, a function that runs one instruction on it and returns ASSAY_OK.
// clang-format off
#ifdef __x86_64__
#define ASSAY_RETURN_OK "xor %eax, %eax\nret\n"
#define ASSAY_SPOILERS(X)                                                                     \
  X(rbx, "not %rbx") X(rbp, "not %rbp") X(r12, "not %r12") X(r13, "not %r13") X(r14, "not %r14") \
  X(r15, "not %r15")
#else
#define ASSAY_RETURN_OK "mov w0, #0\nret\n"
#define ASSAY_GENERAL(X, n) X(x##n, "mvn x" #n ", x" #n)
#define ASSAY_VECTOR(X, n) X(d##n, "fneg d" #n ", d" #n)
#define ASSAY_SPOILERS(X)                                                                  \
  ASSAY_GENERAL(X, 19) ASSAY_GENERAL(X, 20) ASSAY_GENERAL(X, 21) ASSAY_GENERAL(X, 22)      \
  ASSAY_GENERAL(X, 23) ASSAY_GENERAL(X, 24) ASSAY_GENERAL(X, 25) ASSAY_GENERAL(X, 26)      \
  ASSAY_GENERAL(X, 27) ASSAY_GENERAL(X, 28) ASSAY_GENERAL(X, 29) ASSAY_VECTOR(X, 8)        \
  ASSAY_VECTOR(X, 9) ASSAY_VECTOR(X, 10) ASSAY_VECTOR(X, 11) ASSAY_VECTOR(X, 12)           \
  ASSAY_VECTOR(X, 13) ASSAY_VECTOR(X, 14) ASSAY_VECTOR(X, 15)
#endif
// clang-format on

#define ASSAY_DEFINE(name, instruction)                                                    \
  extern "C" __attribute__((visibility("hidden")))                                         \
  AssayStatus spoil_##name(void*, const AssayCall*, AssayText*);                           \
  asm(".pushsection .text\n.balign 4\nspoil_" #name ":\n" instruction "\n" ASSAY_RETURN_OK \
      ".popsection");
#define ASSAY_LIST(name, instruction) std::pair<std::string, CallEntry>(#name, spoil_##name),
ASSAY_SPOILERS(ASSAY_DEFINE)

namespace assay::checking {
namespace {

CallResult call(CallEntry entry) {
  AssayText message;
  return guarded_call(entry, nullptr, {}, message);
}

TEST(GuardedCall, NamesEachCalleeSavedRegister) {
  for (const auto& [name, entry] : {ASSAY_SPOILERS(ASSAY_LIST)}) {
    const CallResult result = call(entry);
    EXPECT_EQ(result.clobbered, name);
    EXPECT_EQ(result.status, ASSAY_OK);
  }
}

TEST(GuardedCall, RestoresTheRoundingModeAndKeepsTheStatus) {
  const CallResult result = call([](void*, const AssayCall*, AssayText*) -> AssayStatus {
    std::fesetround(FE_UPWARD);
    return ASSAY_FAILED;
  });
  EXPECT_TRUE(result.clobbered == "FPCR" || result.clobbered.starts_with("MXCSR"));
  EXPECT_EQ(result.status, ASSAY_FAILED);
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
}

}  // namespace
}  // namespace assay::checking
