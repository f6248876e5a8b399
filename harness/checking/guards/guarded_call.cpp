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
  const std::uint64_t both = assay_guarded_call(plan, &call, &message, entry);
  const auto status = static_cast<std::uint32_t>(both);
  CallResult result{status <= ASSAY_FAILED ? static_cast<AssayStatus>(status) : ASSAY_FAILED};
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
