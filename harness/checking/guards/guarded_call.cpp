#include "harness/checking/guards/guarded_call.h"

#include <array>
#include <cstdint>

// Returns the status, and in the upper half one bit for each thing that was not restored.
extern "C" std::uint64_t assay_guarded_call(void* plan, const AssayCall* call, AssayText* message,
                                            assay::checking::CallEntry entry);

namespace assay::checking {
namespace {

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

#else

constexpr std::array kNames = {"x19", "x20", "x21", "x22", "x23", "x24", "x25",
                               "x26", "x27", "x28", "x29", "d8",  "d9",  "d10",
                               "d11", "d12", "d13", "d14", "d15", "FPCR"};

bool clear_upper_halves() { return false; }  // Nothing here is slowed by them.

#endif

}  // namespace

CallResult guarded_call(CallEntry entry, void* plan, const AssayCall& call, AssayText& message) {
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
  return result;
}

}  // namespace assay::checking
