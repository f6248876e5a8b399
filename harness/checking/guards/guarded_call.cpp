#include "harness/checking/guards/guarded_call.h"

#include <array>
#include <cfenv>
#include <cstdint>

#ifdef __x86_64__
// Returns the status, and in the upper half one bit for each thing that was not restored.
extern "C" std::uint64_t assay_guarded_call(void* plan, const AssayCall* call, AssayText* message,
                                            assay::checking::CallEntry entry);
#endif

namespace assay::checking {

#ifdef __x86_64__
namespace {

// Says whether they held anything. The CPU's own flag for that may be set for no reason.
bool clear_upper_halves() {
  if (!__builtin_cpu_supports("avx")) return false;
  bool any = false;
  asm volatile(
      ".irp other, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
      "vorps %%ymm\\other, %%ymm0, %%ymm0\n"
      ".endr\n"
      "vextractf128 $1, %%ymm0, %%xmm0\n"
      "vptest %%xmm0, %%xmm0\n"
      "vzeroupper"
      : "=@ccnz"(any)
      :
      : "xmm0", "memory");
  return any;
}

}  // namespace
#endif

CallResult guarded_call(CallEntry entry, void* plan, const AssayCall& call, AssayText& message) {
#ifdef __x86_64__
  constexpr std::array kNames = {"rbx",
                                 "rbp",
                                 "r12",
                                 "r13",
                                 "r14",
                                 "r15",
                                 "MXCSR",
                                 "the x87 control word",
                                 "the direction flag"};
  clear_upper_halves();
  const std::uint64_t both = assay_guarded_call(plan, &call, &message, entry);
  const bool left_upper_halves = clear_upper_halves();
  const auto status = static_cast<std::uint32_t>(both);
  CallResult result{status <= ASSAY_FAILED ? static_cast<AssayStatus>(status) : ASSAY_FAILED};
  result.left_upper_halves = left_upper_halves;
  for (std::size_t i = 0; i < kNames.size(); ++i) {
    if ((both >> (32 + i) & 1) == 0) continue;
    result.clobbered.append(result.clobbered.empty() ? "" : ", ").append(kNames[i]);
  }
#else
  const int rounding = std::fegetround();
  CallResult result{entry(plan, &call, &message)};
  if (std::fegetround() != rounding) result.clobbered = "the rounding mode";
  std::fesetround(rounding);
#endif
  return result;
}

}  // namespace assay::checking
